//go:build e2e

// Package e2e shows that real programs accept what the product makes: the API
// server, the scheduler, Crossplane, a registry and go install.
package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func TestMain(m *testing.M) {
	// Crossplane and other projects' functions listen on every interface.
	os.Exit(tools.RunIsolated(m, "crane", "crossplane", "crossplane-core", "crossplane-crds", "etcd", "function-go-templating"))
}

// decorate passes an object through the binary. An empty policy is the built-in one.
func decorate(t *testing.T, policy string, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	in, err := object.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(tools.Product(t), "decorate")
	if policy != "" {
		cmd.Args = append(cmd.Args, "--policy-inline", policy)
	}
	cmd.Stdin = bytes.NewReader(in)
	return cluster.Parse(t, tools.Output(t, cmd))[0]
}

func example(t *testing.T, path string) []*unstructured.Unstructured {
	t.Helper()
	return cluster.ReadFile(t, tools.InCheckout(t, "example", path))
}

func ensureNamespace(t *testing.T, c *cluster.Cluster, name string) {
	t.Helper()
	if name == "" {
		return
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := c.Client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{}); err != nil && !errors.IsAlreadyExists(err) {
		t.Fatal(err)
	}
}

// remove deletes an object, so that the next of the same name is judged afresh.
func remove(t *testing.T, c *cluster.Cluster, object *unstructured.Unstructured) {
	t.Helper()
	client, err := c.Resource(object)
	if err != nil {
		t.Fatal(err)
	}
	background := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	if err := client.Delete(t.Context(), object.GetName(), background); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done wait.ConditionWithContextFunc) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 3*time.Minute, true, done); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func skipUnlessCI(t *testing.T, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("cannot run in CI: %s", why)
	}
	t.Skipf("skipped: %s", why)
}
