package collect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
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

// workspace is one as it was listed.
type workspace struct {
	model.Workspace
	// podStem is the part of a name that all its pods share.
	podStem string
}

// podOwner returns the name that a workspace's pod goes by. A Stack's pod is
// labelled only with its Workspace, which has the Stack's name.
func podOwner(ref model.Ref) model.Ref {
	if ref.Kind == policy.Stack.Name {
		ref.Kind = policy.Workspace.Name
	}
	return ref
}

// readObjects reads the workspaces, their updates, and the rules of their namespaces.
// A workspace that has gone since an earlier call stays, as its use still tells something.
func (c *collector) readObjects(ctx context.Context) error {
	workspaces, err := c.readWorkspaces(ctx)
	if err != nil {
		return err
	}
	c.readUpdates(ctx, workspaces)
	limitRanges, rangeErr := byNamespace[corev1.LimitRange](ctx, c, "limitranges", "the LimitRanges")
	quotas, quotaErr := byNamespace[corev1.ResourceQuota](ctx, c, "resourcequotas", "the ResourceQuotas")
	if err := cmp.Or(rangeErr, quotaErr, ctx.Err()); err != nil {
		return err
	}
	for owner, w := range c.workspaces {
		if workspaces[owner] == nil {
			w.Gone, workspaces[owner] = true, w
		}
	}
	c.workspaces, c.snapshot.LimitRanges, c.snapshot.Quotas = workspaces, limitRanges, quotas
	return nil
}

// byNamespace lists a core resource.
func byNamespace[T any](ctx context.Context, c *collector, resource, part string) (map[string][]*T, error) {
	all := map[string][]*T{}
	return all, eachIfAllowed(ctx, c, c.query(resource), part, func(item *T) {
		namespace := any(item).(metav1.Object).GetNamespace()
		all[namespace] = append(all[namespace], item)
	})
}

// readWorkspaces folds each Stack's Workspace into the Stack.
func (c *collector) readWorkspaces(ctx context.Context) (map[model.Ref]*workspace, error) {
	byOwner := map[model.Ref]*workspace{}
	var refusal error
	listed := false
	for _, resource := range workspaceResources {
		err := cluster.Each(ctx, c.client, cluster.Query{Resource: resource, Namespace: c.Namespace, Retry: true}, func(u *unstructured.Unstructured) {
			ref := model.Ref{Kind: u.GetKind(), Namespace: u.GetNamespace(), Name: u.GetName()}
			if stack := byOwner[ref]; stack != nil {
				stack.readWorkspace(object.FromGo(u.Object))
			} else {
				byOwner[podOwner(ref)] = newWorkspace(ref, u)
			}
		})
		switch {
		case err == nil:
			listed = true
		case apierrors.IsForbidden(err) && c.Namespace != "":
			refusal = cmp.Or(refusal, err)
			c.noteUnread("the "+resource.Resource, err)
		case !errors.Is(err, cluster.ErrNotServed):
			return nil, err
		}
	}
	if !listed && refusal != nil {
		return nil, refusal
	}
	return byOwner, nil
}

// newWorkspace keeps what is needed of an object, which includes the finalizers and
// managedFields that the planner reads. It changes u.
func newWorkspace(ref model.Ref, u *unstructured.Unstructured) *workspace {
	obj := object.FromGo(u.Object)
	w := &workspace{podStem: ref.Name + model.PodSuffix}
	w.Ref, w.Created, w.Deleting = ref, u.GetCreationTimestamp().Time, u.GetDeletionTimestamp() != nil
	w.Changed, w.Sized = lastWrite(obj, writes("")), lastWrite(obj, ownsSizes)
	switch w.Kind {
	case policy.Stack.Name:
		w.readStack(obj)
	case policy.Workspace.Name:
		w.readWorkspace(obj)
	default:
		// The operator removes the pod of a DevWorkspace that fails to start.
		w.podStem = object.StringAt(obj, "status", "devworkspaceId")
		w.FailedForDisk = strings.HasPrefix(object.StringAt(obj, "status", "phase"), "Fail") && noDisk.MatchString(object.StringAt(obj, "status", "message"))
	}
	delete(u.Object, "status")
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	w.Manifest, _ = u.MarshalJSON() // It was decoded from JSON.
	return w
}

// readUpdates asks for each Stack's current Update by name. Finished ones are kept
// for a day with all their output, so the whole list can be very large.
func (c *collector) readUpdates(ctx context.Context, workspaces map[model.Ref]*workspace) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxInFlight)
	for _, w := range workspaces {
		if w.Current == nil {
			continue
		}
		group.Go(func() error {
			byName := fields.OneTermEqualSelector("metadata.name", w.Current.Name).String()
			query := cluster.Query{Resource: updatesResource, Namespace: w.Namespace, FieldSelector: byName, Retry: true}
			found := model.Update{Name: w.Current.Name, State: model.UpdateMissing}
			err := cluster.Each(groupCtx, c.client, query, func(u *unstructured.Unstructured) {
				if u.GetName() == found.Name {
					found.State, found.Since = readUpdate(object.FromGo(u.Object))
				}
			})
			if err == nil {
				w.Current = &found
			}
			return err
		})
	}
	if err := group.Wait(); err != nil && ctx.Err() == nil {
		c.noteUnread("the states of current updates", err)
	}
}

// readAdmission finds the kinds whose pods admission sizes. A tenant may not read its bindings, and goes by the pods.
func (c *collector) readAdmission(ctx context.Context) {
	list := func(version, resource string) (map[string]time.Time, error) {
		written := map[string]time.Time{}
		query := cluster.Query{Resource: schema.GroupVersionResource{Group: "admissionregistration.k8s.io", Version: version, Resource: resource}, Retry: true}
		return written, cluster.Each(ctx, c.client, query, func(u *unstructured.Unstructured) {
			written[admission.KindOf(u.GetName())] = lastWrite(object.FromGo(u.Object), writes(""))
		})
	}
	for _, version := range []string{"v1", "v1beta1"} {
		bound, err := list(version, "mutatingadmissionpolicybindings")
		if err != nil {
			continue
		}
		policies, _ := list(version, "mutatingadmissionpolicies") // Without them, the bindings' times stand.
		for kind := range bound {
			bound[kind] = later(bound[kind], policies[kind])
		}
		c.snapshot.Admission = bound
		return
	}
	c.snapshot.Admission = map[string]time.Time{}
	for owner, w := range c.workspaces {
		if p := c.pods[owner]; p != nil && p.Admitted != nil {
			c.snapshot.Admission[w.Kind] = time.Time{}
		}
	}
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
