package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Options say what to read.
type Options struct {
	// Namespace is empty for all.
	Namespace string
	// For is how long to keep sampling, and Interval the pause between samples.
	// Without For, there is one sample.
	For, Interval time.Duration
	// NodeTimeout is how long a node has to answer.
	NodeTimeout time.Duration
	// Kubectl is the command, with its flags, that fixes tell people to run.
	Kubectl []string
	// Progress, if set, is told what is being read, by one goroutine at a time.
	Progress func(status string)
	// Summary, if set, fetches a node's /stats/summary in place of the API server's proxy. The
	// node has only its name, addresses and daemon endpoints. It is called for many nodes at once.
	// Nodes are then judged by the kubelet's default thresholds.
	Summary func(ctx context.Context, node *corev1.Node) ([]byte, error)
	// History, if set, gives the peaks and earlier evictions. No node is asked then.
	History *History
}

// reader fills a Fleet.
type reader struct {
	Options
	client *cluster.Client
	fleet  *Fleet
}

// Read reads a cluster with GET alone. Once it has a first sample, neither a later
// failure nor the end of ctx loses it.
func Read(ctx context.Context, client *cluster.Client, o Options) (*Fleet, error) {
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	r := &reader{Options: o, client: client, fleet: newFleet(o.Namespace, o.Kubectl)}
	// The two fill different fields, so the long lists are read while the nodes answer.
	var objects errgroup.Group
	objects.Go(func() error { return r.readObjects(ctx) })
	sampleErr := r.sample(ctx)
	r.Progress("Listing workspaces")
	err := cmp.Or(objects.Wait(), sampleErr)
	transport, unreachable := errors.AsType[*url.Error](err)
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("interrupted before the first sample was whole")
	case unreachable:
		return nil, fmt.Errorf("cannot reach the cluster; check --kubeconfig and --context: %w", transport)
	case err != nil:
		return nil, err
	}
	if o.History != nil {
		r.fleet.history = o.History
		r.fleet.samples = o.History.Samples
		for ref, peak := range o.History.Peaks {
			r.fleet.peaks[ref.podOwner()] = &peak
		}
	}
	if o.For > 0 {
		r.keepSampling(ctx)
	}
	return r.fleet, nil
}

// keepSampling reads the workspaces only once more, at the end, as those lists are the costly ones.
func (r *reader) keepSampling(ctx context.Context) {
	note := func(err error) {
		if err != nil && ctx.Err() == nil {
			r.fleet.missed = append(r.fleet.missed, err.Error())
		}
	}
	end := time.Now().Add(r.For)
	for left := r.For; left > 0; left = time.Until(end) {
		r.Progress(fmt.Sprintf("%s taken, %s to go; Ctrl-C reports now", report.Plural(r.fleet.samples, "sample"), left.Round(time.Second)))
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(r.Interval, left)):
		}
		note(r.sample(ctx))
	}
	r.Progress("Listing workspaces")
	note(r.readObjects(ctx))
}

// readObjects reads the workspaces, and the rules of their namespaces.
func (r *reader) readObjects(ctx context.Context) error {
	workspaces, err := r.readWorkspaces(ctx)
	if err != nil {
		return err
	}
	rules := map[string]namespaceRules{}
	err = cluster.Each(ctx, r.client, r.query("limitranges"), func(l *corev1.LimitRange) {
		in := rules[l.Namespace]
		in.limitRanges = append(in.limitRanges, l)
		rules[l.Namespace] = in
	})
	if err != nil {
		return err
	}
	err = cluster.Each(ctx, r.client, r.query("resourcequotas"), func(q *corev1.ResourceQuota) {
		in := rules[q.Namespace]
		in.quotas = append(in.quotas, q)
		rules[q.Namespace] = in
	})
	if err != nil {
		return err
	}
	r.fleet.workspaces = workspaces
	r.fleet.rules = rules
	return nil
}

// query selects a core resource in the namespace being read.
func (r *reader) query(resource string) cluster.Query {
	return cluster.Query{Resource: corev1.SchemeGroupVersion.WithResource(resource), Namespace: r.Namespace}
}

// workspaceResources has Stacks first, so that each Workspace finds its Stack.
var workspaceResources = []schema.GroupVersionResource{
	{Group: "pulumi.com", Version: "v1", Resource: "stacks"},
	{Group: "auto.pulumi.com", Version: "v1alpha1", Resource: "workspaces"},
	{Group: "workspace.devfile.io", Version: "v1alpha2", Resource: "devworkspaces"},
}

// readWorkspaces returns them in order of name. A Stack's Workspace is folded into the Stack.
func (r *reader) readWorkspaces(ctx context.Context) ([]*workspace, error) {
	var all []*workspace
	byPodOwner := map[Ref]*workspace{}
	for _, resource := range workspaceResources {
		err := cluster.Each(ctx, r.client, cluster.Query{Resource: resource, Namespace: r.Namespace}, func(u *unstructured.Unstructured) {
			stack := byPodOwner[refOf(u)]
			if stack == nil {
				w := newWorkspace(u)
				all = append(all, w)
				byPodOwner[w.podOwner()] = w
			} else if stack.failure == nil {
				stack.failure = readFailure(object.FromGo(u.Object["status"]))
			}
		})
		if err != nil && !errors.Is(err, cluster.ErrNotServed) {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b *workspace) int { return a.compare(b.Ref) })
	return all, nil
}

func refOf(u *unstructured.Unstructured) Ref {
	return Ref{Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
}

// newWorkspace keeps what is needed of an object, which includes the finalizers and
// managedFields that the planner reads. It changes u.
func newWorkspace(u *unstructured.Unstructured) *workspace {
	status := object.FromGo(u.Object["status"])
	w := &workspace{
		Ref:      refOf(u),
		podStem:  u.GetName() + pulumiPodSuffix,
		failure:  readFailure(status),
		updating: !object.Absent(object.Lookup(status, "currentUpdate")),
	}
	if !w.isPulumi() {
		w.podStem = object.StringAt(status, "devworkspaceId")
	}
	delete(u.Object, "status")
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	w.manifest, _ = u.MarshalJSON() // It was decoded from JSON.
	return w
}
