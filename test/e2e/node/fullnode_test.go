//go:build e2e

package node_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// TestFullNode checks that the examples' function and monitor stay on a node that is short of disk, and start on one.
func TestFullNode(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		startCrossplane(t, n)
		tools.Output(t, n.Kubectl(t, "apply", "-f", tools.InCheckout(t, "example/crossplane-runtime")))
		tools.Output(t, n.Kubectl(t, "apply", "-k", tools.InCheckout(t, "example/audit")))
		// The kubelet ranks a pod that is within its request last, so by this one's eviction it has passed over ours.
		tn := newTenant(t, n, "last", sizes("500Mi", "none", "none"))
		tn.create(stack("app", "/share=1"))
		tn.await("the install", func(c census) bool { return c.Installed == 1 })
		before := awaitOurPods(t, n, nil)

		fillDisk(t, 200*mebibyte)
		tn.awaitEviction()
		if after := awaitOurPods(t, n, nil); !slices.Equal(before, after) {
			t.Fatalf("the pods %v have become %v", before, after)
		}

		for _, namespace := range []string{auditNamespace, crossplaneNamespace} {
			tools.Output(t, n.Kubectl(t, "delete", "pods", "--all", "--namespace", namespace))
		}
		awaitOurPods(t, n, before)
		if err := n.Schedulable(t.Context()); err == nil || !strings.Contains(err.Error(), corev1.TaintNodeDiskPressure) {
			t.Errorf("want a node that is still short of disk, got %v", err)
		}
	})
}

// awaitOurPods waits until the monitor and both replicas of the function are ready, in pods other than the old ones.
func awaitOurPods(t *testing.T, n *node.Node, old []types.UID) (ready []types.UID) {
	t.Helper()
	tools.Eventually(t, "the monitor and the function to be ready", func(ctx context.Context) (bool, error) {
		ready = nil
		for _, namespace := range []string{auditNamespace, crossplaneNamespace} {
			pods, err := n.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
			if err != nil {
				return false, err
			}
			for _, pod := range pods.Items {
				if isReady(&pod) && !slices.Contains(old, pod.UID) {
					ready = append(ready, pod.UID)
				}
			}
		}
		return len(ready) == 3, nil
	})
	return ready
}

// fillDisk makes a file that leaves the node so much short of the 15% that the kubelet keeps free.
func fillDisk(t *testing.T, short int64) (path string) {
	t.Helper()
	table := strings.Fields(string(tools.Output(t, exec.Command("df", "--block-size=1", "--output=size", node.Disk))))
	size, err := strconv.ParseInt(table[len(table)-1], 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	path = node.Disk + "/taken"
	tools.Output(t, exec.Command("fallocate", "--length", fmt.Sprint(freeBytes(t)-size*15/100+short), path))
	return path
}
