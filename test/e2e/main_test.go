//go:build e2e

// Package e2e shows that real programs accept what the product makes: the API
// server, the scheduler, a registry and go install.
package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func TestMain(m *testing.M) {
	// The Crossplane command line would otherwise reach for the network.
	os.Exit(tools.RunIsolated(m, "crane", "crossplane", "etcd"))
}

// TestControlPlane runs its parts in turn on one cluster, as a start costs more than most of them.
func TestControlPlane(t *testing.T) {
	t.Parallel()
	t.Log("The operators are a stand-in: see test/operator.")
	// Rendered objects name owners that don't exist here, and no kubelet keeps a node Ready.
	c := cluster.Start(t, cluster.Options{ControllerManagerFlags: []string{"--controllers=*,-garbage-collector-controller,-node-lifecycle-controller"}})
	t.Run("EnforcesRBAC", func(t *testing.T) { checkRBAC(t, c) })
	t.Run("ExamplesAreAccepted", func(t *testing.T) { checkExamples(t, c) })
	t.Run("DecoratedObjectsAreAccepted", func(t *testing.T) { checkCases(t, c) })
	t.Run("TemplateNeverStopsAPod", func(t *testing.T) { checkTemplates(t, c) })
	t.Run("NoEditWedgesAStack", func(t *testing.T) { checkEdits(t, c) })
	t.Run("WithdrawalIsOneChange", func(t *testing.T) { checkWithdrawals(t, c) })
	t.Run("BackOut", func(t *testing.T) { checkBackOut(t, c) })
	t.Run("BareRemovalNeedsANewWorkspace", func(t *testing.T) { checkWorkspaceWithdrawal(t, c) })
	t.Run("PodKeepsItsOwnPlacement", func(t *testing.T) { checkPlacement(t, c) })
}

// Tests of least-privilege roles would prove nothing on a cluster that let everyone do everything.
func checkRBAC(t *testing.T, c *cluster.Cluster) {
	config, err := clientcmd.BuildConfigFromFlags("", c.KubeconfigFor(t, "default", "default"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	if !errors.IsForbidden(err) {
		t.Errorf("listing nodes as a service account: want Forbidden, got %v", err)
	}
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
