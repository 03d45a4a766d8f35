//go:build e2e

package karpenter

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
)

// A label in the pool's template stands in for a machine image: changing it
// drifts the pool, and the stand-in kubelets behave as it says.
const (
	imageLabel = "example.com/image"

	firstImage = "v1"
	goodImage  = "v2"
	neverReady = "never-ready"
	noGPUs     = "no-gpus"
	breaksPods = "breaks-pods"
)

const gpu corev1.ResourceName = "nvidia.com/gpu"

// runKubelets reports on nodes, starts their pods and ends deleted ones. A request
// that fails, mostly on a conflict, is made again in the next round.
func runKubelets(ctx context.Context, client kubernetes.Interface) {
	caches := informers.NewSharedInformerFactory(client, 0)
	nodes, pods := caches.Core().V1().Nodes().Lister(), caches.Core().V1().Pods().Lister()
	caches.Start(ctx.Done())
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// Listing a cache cannot fail.
		allNodes, _ := nodes.List(labels.Everything())
		allPods, _ := pods.List(labels.Everything())
		for _, node := range allNodes {
			if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }) {
				_, _ = client.CoreV1().Nodes().UpdateStatus(ctx, booted(node.DeepCopy()), metav1.UpdateOptions{})
			}
		}
		for _, pod := range allPods {
			node, err := nodes.Get(pod.Spec.NodeName)
			switch {
			case pod.DeletionTimestamp != nil:
				_ = client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
			case err == nil && pod.Status.Phase == corev1.PodPending:
				_, _ = client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, started(pod.DeepCopy(), node), metav1.UpdateOptions{})
			}
		}
	}, 200*time.Millisecond)
}

func booted(node *corev1.Node) *corev1.Node {
	image := node.Labels[imageLabel]
	if image != noGPUs {
		node.Status.Allocatable[gpu] = resource.MustParse("1")
	}
	node.Status.Capacity = node.Status.Allocatable
	node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
		Type: corev1.NodeReady, Status: status(image != neverReady), LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
	})
	return node
}

func started(pod *corev1.Pod, node *corev1.Node) *corev1.Pod {
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, new(metav1.Now())
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodReady, Status: status(node.Labels[imageLabel] != breaksPods), LastTransitionTime: metav1.Now(),
	})
	return pod
}

func status(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}
