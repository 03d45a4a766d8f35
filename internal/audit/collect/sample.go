package collect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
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

// pod is a workspace's current pod.
type pod struct {
	model.Pod
	uid    string
	images []string
	// mounted names the emptyDirs on disk that a container uses. The kubelet measures no others.
	mounted []string
	// starting says that the kubelet may have no figures for it yet.
	starting bool
	// unknown says why the last sample has no figures for it, if it should have.
	unknown         string
	killedForMemory time.Time
}

// gap is the last sample that could not measure a workspace.
type gap struct{ node, reason string }

// node is one node of the cluster. One that has gone since an earlier sample stays, with what it showed.
type node struct {
	model.Node
	// listed has only what is needed to reach the kubelet and to judge its disk. It is nil if the node was never listed.
	listed *corev1.Node
	// thresholds is nil until the node has been asked for them.
	thresholds *thresholds
	// samples are those of the pods in Disk, by podOwner.
	samples map[model.Ref]podSample
}

// node returns the node of that name, which it adds if need be.
func (c *collector) node(name string) *node {
	if c.nodes[name] == nil {
		c.nodes[name] = &node{}
	}
	return c.nodes[name]
}

// sample reads the pods, their evictions and the nodes, and measures them once.
func (c *collector) sample(ctx context.Context) error {
	c.Progress("Listing pods")
	now := time.Now()
	pods, err := c.readPods(ctx)
	if err != nil {
		return err
	}
	events, nodes := c.query("events"), c.query("nodes")
	events.FieldSelector, nodes.Namespace = "reason=Evicted,involvedObject.kind=Pod", ""
	if err := eachIfAllowed(ctx, c, events, "past evictions", c.noteEvent); err != nil {
		return err
	}
	c.Progress("Listing nodes")
	if err := eachIfAllowed(ctx, c, nodes, theNodes, c.noteNode); err != nil {
		return err
	}
	if !c.SkipUse {
		c.readImagesInUse(ctx, pods)
		c.measure(ctx, pods)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	underPressure := slices.ContainsFunc(slices.Collect(maps.Values(c.nodes)), func(n *node) bool { return n.UnderPressure })
	for owner, p := range pods {
		if p.unknown != "" {
			c.gaps[owner] = gap{p.Node, p.unknown}
		}
		// Newer schedulers do not name the taint.
		if underPressure && p.Waiting != nil && strings.Contains(p.Waiting.Reason, "untolerated taint(s)") {
			p.Waiting.ForDisk = true
		}
	}
	c.pods, c.snapshot.Time = pods, now
	c.snapshot.Samples++
	return nil
}

// readPods returns each workspace's newest pod that has not ended.
func (c *collector) readPods(ctx context.Context) (map[model.Ref]*pod, error) {
	pods := map[model.Ref]*pod{}
	for kind, label := range podLabels {
		query := c.query("pods")
		query.LabelSelector = label
		err := cluster.Each(ctx, c.client, query, func(p *corev1.Pod) {
			// A DevWorkspace's cleanup Job has its labels.
			if controller := metav1.GetControllerOfNoCopy(p); controller != nil && controller.Kind == "Job" {
				return
			}
			owner := model.Ref{Kind: kind, Namespace: p.Namespace, Name: p.Labels[label]}
			c.noteIfEvicted(owner, p)
			if !hasEnded(p) && (pods[owner] == nil || p.CreationTimestamp.After(pods[owner].Created)) {
				pods[owner] = newPod(owner, p)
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
func newPod(owner model.Ref, p *corev1.Pod) *pod {
	read := &pod{uid: string(p.UID), images: imagesOf(p)}
	read.Pod = model.Pod{Name: p.Name, Node: p.Spec.NodeName, Created: p.CreationTimestamp.Time, Disk: readDisk(&p.Spec), Waiting: readWait(p)}
	read.Started = cmp.Or(p.Status.StartTime, &metav1.Time{}).Time
	read.starting = p.Status.Phase == corev1.PodPending || time.Since(read.Started) < statsDelay || p.DeletionTimestamp != nil
	// A DevWorkspace has no such sign, but its init containers do the cloning.
	read.Initialized = p.Annotations[initializedAnnotation] == "true" || !owner.IsPulumi() && !read.starting
	for _, c := range p.Spec.Containers {
		for _, mount := range c.VolumeMounts {
			if model.HasEmptyDir(read.Disk, mount.Name) {
				read.mounted = append(read.mounted, mount.Name)
			}
		}
	}
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); ended != nil && ended.Reason == "OOMKilled" {
			read.killedForMemory = later(read.killedForMemory, ended.FinishedAt.Time)
		}
	}
	if record, admitted := admission.ReadRecord(p.Annotations); admitted {
		read.Admitted = &record
	}
	return read
}

// readWait returns nil if the pod runs. A container's message may be secret, so it is only searched.
func readWait(p *corev1.Pod) *model.Wait {
	since := cmp.Or(p.Status.StartTime, &p.CreationTimestamp).Time
	for _, c := range p.Status.Conditions {
		switch {
		case c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && p.Spec.NodeName == "":
			return &model.Wait{Since: c.LastTransitionTime.Time, Reason: c.Message, ForDisk: noDisk.MatchString(c.Message)}
		case c.Type == corev1.ContainersReady:
			since = later(since, c.LastTransitionTime.Time)
		}
	}
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			ended := cmp.Or(c.LastTerminationState.Terminated, &corev1.ContainerStateTerminated{})
			reason := fmt.Sprintf("container %s is in %s", c.Name, waiting.Reason)
			return &model.Wait{Since: since, Reason: reason, ForDisk: findFullDisk(waiting.Message+" "+ended.Message) != ""}
		}
	}
	if p.Status.Phase == corev1.PodPending {
		return &model.Wait{Since: since, Reason: "it is still Pending"}
	}
	return nil
}

// readDisk reads the disk sizes of a pod's spec.
func readDisk(spec *corev1.PodSpec) (p plan.Pod) {
	for i, c := range slices.Concat(spec.Containers, spec.InitContainers) {
		read := plan.Container{Name: c.Name, Request: model.DiskIn(c.Resources.Requests), Limit: model.DiskIn(c.Resources.Limits)}
		switch {
		case i < len(spec.Containers):
		case c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways:
			read.Role = plan.Sidecar
		default:
			read.Role = plan.Init
		}
		p.Containers = append(p.Containers, read)
	}
	for _, v := range spec.Volumes {
		if v.EmptyDir == nil || v.EmptyDir.Medium != corev1.StorageMediumDefault {
			continue
		}
		dir := plan.EmptyDir{Name: v.Name}
		if v.EmptyDir.SizeLimit != nil {
			dir.SizeLimit = storage.Bytes(v.EmptyDir.SizeLimit.Value())
		}
		p.EmptyDirs = append(p.EmptyDirs, dir)
	}
	return p
}

// noteNode takes in a listed node.
func (c *collector) noteNode(listed *corev1.Node) {
	n := c.node(listed.Name)
	n.listed = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: listed.Name, Labels: listed.Labels}, Status: listed.Status}
	n.Listed, n.Created, n.Cordoned = true, listed.CreationTimestamp.Time, listed.Spec.Unschedulable
	n.Allocatable, n.MaxPods = model.DiskIn(listed.Status.Allocatable).Bytes, listed.Status.Allocatable.Pods().Value()
	n.Tainted = slices.ContainsFunc(listed.Spec.Taints, func(t corev1.Taint) bool {
		// Kubernetes' own taints mark a passing state, such as disk pressure.
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
	n.UnderPressure = n.UnderPressure || slices.ContainsFunc(listed.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeDiskPressure && c.Status == corev1.ConditionTrue
	})
}
