//go:build e2e

package e2e

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// A template's node selector must not contradict the Stack's own affinity.
func checkPlacement(t *testing.T, c *cluster.Cluster) {
	addNode(t, c)
	stack := cluster.Parse(t, []byte(`{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: app}, spec: {workspaceTemplate: {spec: {podTemplate: {spec: {
		containers: [], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
		nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: DoesNotExist}]}]}}}}}}}}}`))[0]
	policy := cases.Policy("defaults: {workspaceTemplate: {spec: {podTemplate: {spec: {nodeSelector: {pool: shared}}}}}}")
	pod, err := podOf(decorate(t, policy, stack))
	if err != nil {
		t.Fatal(err)
	}
	pod.Namespace = "default"
	pods := c.Client.CoreV1().Pods(pod.Namespace)
	if _, err := pods.Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	tools.Eventually(t, "the scheduler to place the pod", func(ctx context.Context) (bool, error) {
		live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		return err == nil && live.Spec.NodeName != "", err
	})
}

// addNode adds a node that has no kubelet and no labels.
func addNode(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	room := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("8"),
		corev1.ResourceMemory:           resource.MustParse("32Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
		corev1.ResourceEphemeralStorage: resource.MustParse("90Gi"),
	}
	nodes := c.Client.CoreV1().Nodes()
	node, err := nodes.Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "node"},
		Status:     corev1.NodeStatus{Capacity: room, Allocatable: room},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	// Admission taints a new node as not ready.
	if _, err := nodes.Patch(t.Context(), node.Name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
}
