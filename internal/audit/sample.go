package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

const (
	// maxInFlight bounds the requests that the API server proxies for us at once.
	maxInFlight = 32
	// statsDelay is how long the kubelet may take to measure a new pod.
	statsDelay = 2 * time.Minute
)

// podLabels has, for each kind, the pod label that holds its name.
var podLabels = map[string]string{
	policy.Workspace.Name:    "auto.pulumi.com/workspace-name",
	policy.DevWorkspace.Name: "controller.devfile.io/devworkspace_name",
}

// sample reads the pods, their evictions and the nodes, and measures them once.
func (r *reader) sample(ctx context.Context) error {
	r.Progress("Listing pods")
	pods, err := r.readPods(ctx)
	if err != nil {
		return err
	}
	events := r.query("events")
	events.FieldSelector = "reason=Evicted,involvedObject.kind=Pod"
	if err := cluster.Each(ctx, r.client, events, r.fleet.noteEvent); err != nil {
		return err
	}
	r.Progress("Listing nodes")
	if err := r.readNodes(ctx); err != nil {
		return err
	}
	if r.History == nil {
		r.measure(ctx, pods)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r.fleet.pods = pods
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
			owner := Ref{Kind: kind, Namespace: p.Namespace, Name: p.Labels[label]}
			controller := metav1.GetControllerOfNoCopy(p)
			switch {
			case controller != nil && controller.Kind == "Job":
				// A DevWorkspace's cleanup Job has its labels.
			case p.Status.Phase == corev1.PodFailed || p.Status.Phase == corev1.PodSucceeded:
				r.fleet.noteEndedPod(owner, p)
			case pods[owner] == nil || p.CreationTimestamp.After(pods[owner].created):
				pods[owner] = newPod(p)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return pods, nil
}

// newPod keeps what is needed of a pod.
func newPod(p *corev1.Pod) *pod {
	justStarted := p.Status.StartTime != nil && time.Since(p.Status.StartTime.Time) < statsDelay
	read := &pod{
		name:          p.Name,
		uid:           string(p.UID),
		node:          p.Spec.NodeName,
		created:       p.CreationTimestamp.Time,
		priorityClass: p.Spec.PriorityClassName,
		layout:        readLayout(&p.Spec),
		starting:      p.Status.Phase == corev1.PodPending || justStarted || p.DeletionTimestamp != nil,
	}
	record, admitted := admission.ReadRecord(p.Annotations)
	if admitted {
		read.admitted = &record
	}
	return read
}

// readNodes keeps a node that has gone since an earlier sample, with what it showed.
func (r *reader) readNodes(ctx context.Context) error {
	query := cluster.Query{Resource: corev1.SchemeGroupVersion.WithResource("nodes")}
	return cluster.Each(ctx, r.client, query, func(n *corev1.Node) {
		known := r.fleet.node(n.Name)
		known.object = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}, Status: corev1.NodeStatus{Addresses: n.Status.Addresses, DaemonEndpoints: n.Status.DaemonEndpoints}}
		known.capacity = diskIn(n.Status.Capacity).Bytes
		known.allocatable = diskIn(n.Status.Allocatable).Bytes
	})
}

// node returns the node of that name, which it adds if need be.
func (f *Fleet) node(name string) *node {
	if f.nodes[name] == nil {
		f.nodes[name] = &node{}
	}
	return f.nodes[name]
}

// measure asks each node that runs one of the pods for its statistics.
func (r *reader) measure(ctx context.Context, pods map[Ref]*pod) {
	byNode := map[string]map[Ref]*pod{}
	for owner, p := range pods {
		if p.node == "" {
			continue
		}
		if byNode[p.node] == nil {
			byNode[p.node] = map[Ref]*pod{}
		}
		byNode[p.node][owner] = p
	}

	objects := map[string]*corev1.Node{}
	for name, n := range r.fleet.nodes {
		objects[name] = n.object
	}
	var group errgroup.Group
	group.SetLimit(maxInFlight)
	var mu sync.Mutex
	done := 0
	for name, podsThere := range byNode {
		listed := objects[name]
		group.Go(func() error {
			stats, err := r.readSummary(ctx, name, listed)
			mu.Lock()
			defer mu.Unlock()
			done++
			r.Progress(fmt.Sprintf("Measuring nodes: %d of %d", done, len(byNode)))
			if err == nil {
				r.fleet.noteSummary(name, stats, podsThere)
				return nil
			}
			for _, p := range podsThere {
				p.unknown = err.Error()
			}
			return nil
		})
	}
	_ = group.Wait() // A node's failure is noted on its pods.
}

// readSummary words the usual errors without the node's name, so that the report can group them.
func (r *reader) readSummary(ctx context.Context, node string, listed *corev1.Node) (*summary, error) {
	ctx, cancel := context.WithTimeout(ctx, r.NodeTimeout)
	defer cancel()
	var body []byte
	var err error
	switch {
	case r.Summary == nil:
		body, err = r.client.GetRaw(ctx, "/api/v1/nodes/"+node+"/proxy/stats/summary")
	case listed == nil:
		err = errors.New("the node is not in the list of nodes")
	default:
		body, err = r.Summary(ctx, listed)
	}
	switch {
	case err != nil && r.Summary != nil && ctx.Err() == nil:
		return nil, err
	case apierrors.IsForbidden(err):
		return nil, errors.New(`reading node statistics is forbidden; grant "get" on "nodes/proxy"`)
	case err != nil && ctx.Err() != nil:
		return nil, fmt.Errorf("the node did not answer within %s", r.NodeTimeout)
	case err != nil:
		return nil, fmt.Errorf("cannot read the node's statistics: %w", err)
	}
	var stats summary
	if err := json.Unmarshal(body, &stats); err != nil {
		return nil, fmt.Errorf("cannot decode the node's statistics: %w", err)
	}
	if stats.Node.Fs.AvailableBytes == nil {
		return nil, errors.New("the node's statistics have no disk figures")
	}
	return &stats, nil
}
