package audit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// workspaceResources has Stacks first, so that each Workspace finds its Stack.
var workspaceResources = []schema.GroupVersionResource{
	{Group: "pulumi.com", Version: "v1", Resource: "stacks"},
	{Group: "auto.pulumi.com", Version: "v1alpha1", Resource: "workspaces"},
	{Group: "workspace.devfile.io", Version: "v1alpha2", Resource: "devworkspaces"},
}

var updatesResource = schema.GroupVersionResource{Group: "auto.pulumi.com", Version: "v1alpha1", Resource: "updates"}

// readObjects reads the workspaces, their updates, and the rules of their namespaces.
// A workspace that has gone since an earlier call stays, as its use still tells something.
func (r *reader) readObjects(ctx context.Context) error {
	byOwner, err := r.readWorkspaces(ctx)
	if err != nil {
		return err
	}
	r.readUpdates(ctx, byOwner)
	rules, err := r.readRules(ctx)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	for _, w := range r.fleet.workspaces {
		if byOwner[w.podOwner()] == nil {
			w.gone = true
			byOwner[w.podOwner()] = w
		}
	}
	r.fleet.workspaces = slices.SortedFunc(maps.Values(byOwner), func(a, b *workspace) int { return a.compare(b.Ref) })
	r.fleet.rules = rules
	return nil
}

// readWorkspaces returns them by Ref.podOwner. A Stack's Workspace is folded into the Stack.
func (r *reader) readWorkspaces(ctx context.Context) (map[Ref]*workspace, error) {
	byOwner := map[Ref]*workspace{}
	var refusal error
	listed := false
	for _, resource := range workspaceResources {
		err := cluster.Each(ctx, r.client, cluster.Query{Resource: resource, Namespace: r.Namespace, Retry: true}, func(u *unstructured.Unstructured) {
			stack := byOwner[refOf(u)]
			if stack != nil {
				stack.readWorkspace(object.FromGo(u.Object))
				return
			}
			byOwner[refOf(u).podOwner()] = newWorkspace(u)
		})
		switch {
		case err == nil:
			listed = true
		case apierrors.IsForbidden(err) && r.Namespace != "":
			refusal = cmp.Or(refusal, err)
			r.noteUnread("the "+resource.Resource, err)
		case !errors.Is(err, cluster.ErrNotServed):
			return nil, err
		}
	}
	if !listed && refusal != nil {
		return nil, refusal
	}
	return byOwner, nil
}

func refOf(u *unstructured.Unstructured) Ref {
	return Ref{Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
}

// newWorkspace keeps what is needed of an object, which includes the finalizers and
// managedFields that the planner reads. It changes u.
func newWorkspace(u *unstructured.Unstructured) *workspace {
	obj := object.FromGo(u.Object)
	w := &workspace{Ref: refOf(u), podStem: u.GetName() + pulumiPodSuffix, changed: lastWrite(obj, "")}
	switch w.Kind {
	case policy.Stack.Name:
		w.readStack(obj)
	case policy.Workspace.Name:
		w.readWorkspace(obj)
	default:
		w.podStem = object.StringAt(obj, "status", "devworkspaceId")
		w.readDevWorkspace(obj)
	}
	delete(u.Object, "status")
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	w.manifest, _ = u.MarshalJSON() // It was decoded from JSON.
	return w
}

// readUpdates asks for each Stack's current Update by name. Finished ones are kept
// for a day with all their output, so the whole list can be very large.
func (r *reader) readUpdates(ctx context.Context, workspaces map[Ref]*workspace) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxInFlight)
	for _, w := range workspaces {
		if w.current == nil {
			continue
		}
		group.Go(func() error {
			byName := fields.OneTermEqualSelector("metadata.name", w.current.name).String()
			query := cluster.Query{Resource: updatesResource, Namespace: w.Namespace, FieldSelector: byName, Retry: true}
			found, err := cluster.List[unstructured.Unstructured](groupCtx, r.client, query)
			if err != nil {
				return err
			}
			w.current.state = updateMissing
			for _, u := range found {
				if u.GetName() == w.current.name {
					w.current.read(object.FromGo(u.Object))
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil && ctx.Err() == nil {
		r.noteUnread("the states of current updates", err)
	}
}

// readRules returns the LimitRanges and ResourceQuotas by namespace.
func (r *reader) readRules(ctx context.Context) (map[string]namespaceRules, error) {
	rules := map[string]namespaceRules{}
	err := eachIfAllowed(ctx, r, r.query("limitranges"), "the LimitRanges", func(l *corev1.LimitRange) {
		in := rules[l.Namespace]
		in.limitRanges = append(in.limitRanges, l)
		rules[l.Namespace] = in
	})
	if err != nil {
		return nil, err
	}
	err = eachIfAllowed(ctx, r, r.query("resourcequotas"), "the ResourceQuotas", func(q *corev1.ResourceQuota) {
		in := rules[q.Namespace]
		in.quotas = append(in.quotas, q)
		rules[q.Namespace] = in
	})
	return rules, err
}
