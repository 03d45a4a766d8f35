//go:build e2e

package e2e

import (
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// create applies a new object and, if it is a Stack, makes the operator's write
// to it. It returns the object as stored.
func create(t *testing.T, c *cluster.Cluster, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	t.Helper()
	live, err := c.Apply(t.Context(), named(object))
	if err != nil || live.GetKind() != "Stack" {
		return live, err
	}
	live, err = operator.AddFinalizer(t.Context(), c, live)
	if err != nil {
		t.Fatalf("the operator cannot add its finalizer: %v", err)
	}
	return live, nil
}

// discard undoes create.
func discard(t *testing.T, c *cluster.Cluster, live *unstructured.Unstructured) {
	t.Helper()
	if live.GetKind() == "Stack" {
		if err := operator.RemoveFinalizer(t.Context(), c, live); err != nil {
			t.Fatal(err)
		}
	}
	c.MustDelete(t, live)
}

// settles applies an object over a live one, and reports whether that left the generation alone.
func settles(t *testing.T, c *cluster.Cluster, live, object *unstructured.Unstructured) bool {
	t.Helper()
	updated, err := c.Apply(t.Context(), named(object))
	if err != nil {
		t.Fatalf("cannot apply %s %s again: %v", object.GetKind(), object.GetName(), err)
	}
	return updated.GetGeneration() == live.GetGeneration()
}

// replaceSpec gives a live object another spec by JSON patch, as a person can with kubectl.
func replaceSpec(t *testing.T, c *cluster.Cluster, object *unstructured.Unstructured) {
	t.Helper()
	client, err := c.Resource(object)
	if err != nil {
		t.Fatal(err)
	}
	patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": object.Object["spec"]}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.Patch(t.Context(), object.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: "kubectl-patch"}); err != nil {
		t.Fatal(err)
	}
}
