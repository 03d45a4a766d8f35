package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

const (
	// statsDelay is how long the kubelet may take to measure a new pod.
	statsDelay = 2 * time.Minute
	// theNodes names the list of nodes among the parts that could not be read.
	theNodes = "the nodes"
	// initializedAnnotation is what the Pulumi operator puts on a pod once it has installed.
	initializedAnnotation = "auto.pulumi.com/initialized"
)

// podLabels has, for each kind, the pod label that holds its name.
var podLabels = map[string]string{
	policy.Workspace.Name:    "auto.pulumi.com/workspace-name",
	policy.DevWorkspace.Name: "controller.devfile.io/devworkspace_name",
}

// sample reads the pods, their evictions and the nodes, and measures them once.
func (r *reader) sample(ctx context.Context) error {
	r.Progress("Listing pods")
	now := time.Now()
	pods, err := r.readPods(ctx)
	if err != nil {
		return err
	}
	events := r.query("events")
	events.FieldSelector = "reason=Evicted,involvedObject.kind=Pod"
	if err := eachIfAllowed(ctx, r, events, "past evictions", r.fleet.noteEvent); err != nil {
		return err
	}
	r.Progress("Listing nodes")
	nodes := r.query("nodes")
	nodes.Namespace = ""
	if err := eachIfAllowed(ctx, r, nodes, theNodes, r.fleet.noteNode); err != nil {
		return err
	}
	if r.History == nil {
		r.measure(ctx, pods)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for owner, p := range pods {
		r.fleet.admissionInUse = r.fleet.admissionInUse || p.admitted != nil
		if p.unknown != "" {
			r.fleet.gaps[owner] = gap{p.node, p.unknown, r.fleet.gaps[owner].samples + 1}
		}
	}
	r.fleet.pods = pods
	r.fleet.now = now
	r.fleet.samples++
	return nil
}

// readPods returns each workspace's newest pod that has not ended.
func (r *reader) readPods(ctx context.Context) (map[Ref]*pod, error) {
	pods := map[Ref]*pod{}
	for kind, label := range podLabels {
		query := r.query("pods")
		query.LabelSelector = label
		err := cluster.Each(ctx, r.client, query, func(p *corev1.Pod) {
			controller := metav1.GetControllerOfNoCopy(p)
			if controller != nil && controller.Kind == "Job" {
				// A DevWorkspace's cleanup Job has its labels.
				return
			}
			owner := Ref{Kind: kind, Namespace: p.Namespace, Name: p.Labels[label]}
			r.fleet.noteIfEvicted(owner, p)
			if !hasEnded(p) && (pods[owner] == nil || p.CreationTimestamp.After(pods[owner].created)) {
				pods[owner] = newPod(kind, p)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return pods, nil
}

func hasEnded(p *corev1.Pod) bool {
	return p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded
}

// newPod keeps what is needed of the pod of a Workspace or a DevWorkspace.
func newPod(kind string, p *corev1.Pod) *pod {
	read := &pod{name: p.Name, uid: string(p.UID), node: p.Spec.NodeName, created: p.CreationTimestamp.Time, disk: readDisk(&p.Spec)}
	if p.Status.StartTime != nil {
		read.started = p.Status.StartTime.Time
	}
	read.starting = p.Status.Phase == corev1.PodPending || time.Since(read.started) < statsDelay || p.DeletionTimestamp != nil
	read.initialized = p.Annotations[initializedAnnotation] == "true"
	if kind == policy.DevWorkspace.Name {
		// It has no such sign, but its init containers do the cloning.
		read.initialized = !read.starting
	}
	for _, c := range p.Spec.Containers {
		for _, mount := range c.VolumeMounts {
			if hasEmptyDir(read.disk, mount.Name) {
				read.mounted = append(read.mounted, mount.Name)
			}
		}
	}
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && read.node == "" {
			read.unplaced = &c
		}
	}
	record, admitted := admission.ReadRecord(p.Annotations)
	if admitted {
		read.admitted = &record
	}
	return read
}

// noteNode takes in a listed node. One that has gone since an earlier sample stays, with what it showed.
func (f *Fleet) noteNode(listed *corev1.Node) {
	n := f.node(listed.Name)
	n.address = &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: listed.Name},
		Status:     corev1.NodeStatus{Addresses: listed.Status.Addresses, DaemonEndpoints: listed.Status.DaemonEndpoints},
	}
	n.capacity = diskIn(listed.Status.Capacity).Bytes
	n.allocatable = diskIn(listed.Status.Allocatable).Bytes
	n.maxPods = listed.Status.Allocatable.Pods().Value()
	n.cordoned = listed.Spec.Unschedulable
	n.tainted = slices.ContainsFunc(listed.Spec.Taints, func(t corev1.Taint) bool {
		// Kubernetes' own taints mark a passing state, such as disk pressure.
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
	for _, c := range listed.Status.Conditions {
		if c.Type == corev1.NodeDiskPressure && c.Status == corev1.ConditionTrue {
			n.underPressure = true
		}
	}
}
