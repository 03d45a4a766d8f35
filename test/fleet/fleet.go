// Package fleet builds the workspaces that tests of audit measure, and stands in
// for the kubelets and, where a test needs no real one, for the API server.
package fleet

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
)

// PolicyHeader starts every policy.
const PolicyHeader = "apiVersion: workspacedefaults.fn.crossplane.io/v1beta1\nkind: WorkspaceDefaults\n"

// Policy loads a policy from what follows its header.
func Policy(tb testing.TB, body string) *policy.Policy {
	tb.Helper()
	p, err := policy.Parse("test policy", []byte(PolicyHeader+body))
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// Stack returns a Stack. workspace is its Workspace's spec, as YAML in flow style, or "".
func Stack(tb testing.TB, namespace, name, workspace string) *unstructured.Unstructured {
	tb.Helper()
	if workspace != "" {
		workspace = ", workspaceTemplate: {spec: " + workspace + "}"
	}
	return named(tb, namespace, name, "{apiVersion: pulumi.com/v1, kind: Stack, spec: {stack: dev"+workspace+"}}")
}

// DevWorkspace returns a started DevWorkspace with one container, tools, and its sources in an emptyDir.
func DevWorkspace(tb testing.TB, namespace, name string) *unstructured.Unstructured {
	tb.Helper()
	return named(tb, namespace, name, `{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, spec: {started: true, template: {
		attributes: {controller.devfile.io/storage-type: ephemeral}, components: [{name: tools, container: {image: tools}}, {name: projects, volume: {}}]}}}`)
}

func named(tb testing.TB, namespace, name, manifest string) *unstructured.Unstructured {
	u := cluster.Parse(tb, []byte("---\n"+manifest))[0]
	u.SetNamespace(namespace)
	u.SetName(name)
	return u
}

// Decorated returns a new workspace as the Crossplane function leaves it, with its record.
func Decorated(u *unstructured.Unstructured, p *policy.Policy) *unstructured.Unstructured {
	result := planner.Find(object.FromGo(u.Object), planner.Scope{})[0].Plan(p, planner.Observed(nil))
	decorated := &unstructured.Unstructured{Object: object.ToGo(result.Decorated()).(map[string]any)}
	decorated.SetAnnotations(map[string]string{record.Annotation: result.Annotation})
	return decorated
}

// GiB converts to bytes.
func GiB(n float64) int64 { return int64(n * (1 << 30)) }

// Node returns a node with that much disk, and with room for any test's CPU and memory.
func Node(name string, capacity, allocatable int64) *corev1.Node {
	with := func(disk int64) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceCPU:              resource.MustParse("16"),
			corev1.ResourceMemory:           resource.MustParse("64Gi"),
			corev1.ResourcePods:             resource.MustParse("110"),
			corev1.ResourceEphemeralStorage: *resource.NewQuantity(disk, resource.BinarySI),
		}
	}
	return &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status:     corev1.NodeStatus{Capacity: with(capacity), Allocatable: with(allocatable)},
	}
}

// Use is what a pod has written: to its first volume, and to its first container's own files.
type Use struct{ Volume, Container int64 }

// Total is what the kubelet reports for the whole pod.
func (u Use) Total() int64 { return u.Volume + u.Container }

// PodStats returns what a kubelet reports of a pod.
func PodStats(pod *corev1.Pod, use Use) stats.PodStats {
	used := func(bytes int64) *stats.FsStats {
		return &stats.FsStats{Time: metav1.Now(), UsedBytes: new(uint64(bytes))}
	}
	var volumes []stats.VolumeStats
	for _, v := range pod.Spec.Volumes {
		volumes = append(volumes, stats.VolumeStats{Name: v.Name, FsStats: *used(0)})
	}
	volumes[0].FsStats = *used(use.Volume)
	return stats.PodStats{
		PodRef:           stats.PodReference{Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID)},
		Containers:       []stats.ContainerStats{{Name: pod.Spec.Containers[0].Name, Rootfs: used(use.Container), Logs: used(0)}},
		VolumeStats:      volumes,
		EphemeralStorage: used(use.Total()),
	}
}

// Summary returns what a kubelet reports of a node that has emptyFree bytes free before these pods write.
func Summary(emptyFree int64, pods []stats.PodStats) stats.Summary {
	for _, pod := range pods {
		emptyFree -= int64(*pod.EphemeralStorage.UsedBytes)
	}
	return stats.Summary{Node: stats.NodeStats{Fs: &stats.FsStats{AvailableBytes: new(uint64(max(0, emptyFree)))}}, Pods: pods}
}

// EvictionEvent returns the event with which a kubelet evicts a pod.
func EvictionEvent(pod *corev1.Pod, message string) *corev1.Event {
	return &corev1.Event{
		TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta:     metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name + ".evicted"},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning,
		Reason:         "Evicted",
		Message:        message,
		Source:         corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
		LastTimestamp:  metav1.Now(),
	}
}
