package cluster

import (
	"context"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/workspace-defaults/function-workspace-defaults/test/upstream"
)

// upstreamCRDs reads the pinned CRDs whose file names match the globs.
func upstreamCRDs(tb testing.TB, globs []string) []*unstructured.Unstructured {
	tb.Helper()
	if len(globs) == 0 {
		globs = []string{"*.yaml"}
	}
	var crds []*unstructured.Unstructured
	for _, glob := range globs {
		for _, file := range upstream.Require(tb, "crds/"+glob) {
			crds = append(crds, ReadFile(tb, file)...)
		}
	}
	return crds
}

// InstallCRDs creates CRDs and waits until they are served. It drops their
// conversion webhooks, as nothing here could answer them.
func (c *Cluster) InstallCRDs(tb testing.TB, crds ...*unstructured.Unstructured) {
	tb.Helper()
	client := c.Dynamic.Resource(schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	})
	for _, crd := range crds {
		crd = crd.DeepCopy()
		unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
		if _, err := client.Create(tb.Context(), crd, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}); err != nil {
			tb.Fatalf("cannot create CRD %s: %v", crd.GetName(), err)
		}
	}
	for _, crd := range crds {
		var served schema.GroupKind
		served.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
		served.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
		err := wait.PollUntilContextTimeout(tb.Context(), 100*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
			_, err := c.mapper.RESTMapping(served)
			if err != nil {
				c.mapper.Reset()
			}
			return err == nil, nil
		})
		if err != nil {
			tb.Fatalf("CRD %s is not served: %v", crd.GetName(), err)
		}
	}
}
