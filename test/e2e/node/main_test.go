//go:build e2e

// These tests run on a real kubelet and containerd. The operators are a stand-in (see
// test/operator), whose pods run a program that takes disk as an install does.
package node_test

import (
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	mebibyte = 1 << 20

	// The examples name our image like this, on a registry of the reader's.
	productVersion = "v0.1.0"
	productImage   = "platform/" + tools.ProductName + ":" + productVersion
	packageDir     = "_output/test"
)

// Kubernetes 1.34 needs these for the output of the admission command.
var admissionFlags = []string{"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true"}

var prepared sync.Once

// onNode runs a test on a node of its own, whose registry has our image and those of Pulumi workspaces.
func onNode(t *testing.T, test func(*testing.T, *node.Node)) {
	if !node.Inside() {
		node.Require(t)
		prepared.Do(func() { prepare(t) })
	}
	options := cluster.Options{CRDs: []string{"*pulumi.com_*.yaml", "*devworkspaces*.yaml"}, APIServerFlags: admissionFlags}
	node.Run(t, options, func(t *testing.T, n *node.Node) {
		node.Alias(t, operator.AgentImage)
		node.Alias(t, operator.WorkspaceImage, "-stay")
		xpkg := tools.InCheckout(t, packageDir, "xpkg", tools.ProductName+"-"+runtime.GOARCH+".xpkg")
		pushPackage(t, xpkg, node.Registry+"/"+productImage)
		test(t, n)
	})
}

// prepare does what may need the network, which a node lacks.
func prepare(t *testing.T) {
	for _, name := range []string{"busybox", "crossplane-core", "crossplane-crds", "function-go-templating", "prometheus", "yq"} {
		tools.Path(t, name)
	}
	tools.Product(t)
	tools.Output(t, exec.Command("make", "-C", tools.InCheckout(t), "xpkg", "ARCHES="+runtime.GOARCH, "VERSION="+productVersion, "OUT="+packageDir))
}

func pushPackage(t *testing.T, xpkg, reference string) {
	t.Helper()
	tools.Output(t, exec.Command(tools.Path(t, "crossplane"), "xpkg", "push", "--package-files", xpkg, reference))
}

func example(t *testing.T, path string) []*unstructured.Unstructured {
	t.Helper()
	return cluster.ReadFile(t, tools.InCheckout(t, "example", path))
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
