// Package preview sets the sizes that a workspace has beside those that a policy would give it.
package preview

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Preview is one workspace under a policy. It holds no decoded object, so that a whole fleet's are small.
type Preview struct {
	model.Workspace
	// Has is the pod as it is or, if there is none, as it would be made now. WouldGet is the pod that the policy gives.
	Has, WouldGet plan.Pod
	// Primary is the container that gets the request and the limit.
	Primary string
	// Places says who sizes each place.
	Places map[model.Place]Origin

	Profile  string
	Defaults storage.Defaults
	// MatchName and MatchNamespace are what a profile sees. Each is empty if the workspace gets it only after our step.
	MatchName, MatchNamespace string
	Labels                    map[string]string

	Skipped, HasRecord, Outdated bool
	// Held says until when it keeps older defaults, if it does, and Effect what changing them sets off.
	Held, Effect string
	// Admitted says that admission sized its pod, and Admittable that admission will size its next.
	Admitted, Admittable bool
	// Reclaimed says that, under the policy, the operator removes its pod after each update.
	// NeedsReclaim says that the policy asks for that, but cannot reach its spec.
	Reclaimed, NeedsReclaim bool
	// Patched says that someone has set sizes on the live Stack, where Kratix cannot see them.
	Patched bool
	// Warnings are the planner's.
	Warnings plan.Findings
}

// Origin is where a size comes from.
type Origin struct {
	// Path is its field in the object, if it has one.
	Path string
	// FromPolicy says that the policy gives it, and Unrecorded that the object has a
	// size there, and nothing says whose it is.
	FromPolicy, Unrecorded bool
}

// All previews every workspace.
func All(s *model.Snapshot, p *policy.Policy) []Preview {
	previews := make([]Preview, len(s.Workspaces))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, w := range s.Workspaces {
		group.Go(func() error {
			previews[i] = Of(s, w, p)
			return nil
		})
	}
	_ = group.Wait() // None fails.
	return previews
}

// Of previews a workspace. If p is nil, the workspace would get what it has.
func Of(s *model.Snapshot, w model.Workspace, p *policy.Policy) Preview {
	var live unstructured.Unstructured
	_ = live.UnmarshalJSON(w.Manifest) // It was encoded from one.
	obj := object.FromGo(live.Object)
	v := Preview{Workspace: w, Labels: live.GetLabels(), Admitted: w.Pod != nil && w.Pod.Admitted != nil}
	if patched := patchedSizes(obj); len(patched) > 0 {
		obj, v.Patched = object.Without(obj, patched), true
	}
	_, v.Admittable = s.Admission[w.Kind]

	r := planner.Find(obj, planner.Scope{})[0].Plan(cmp.Or(p, policy.BuiltIn()), planner.AsLive)
	v.Profile, v.Defaults, v.Skipped, v.HasRecord = r.Profile, r.Settings.Storage, r.Skipped, r.HasRecord()
	v.MatchName, v.MatchNamespace = r.Name, r.Namespace
	if live.GetGenerateName() != "" && !v.HasRecord && !v.Admitted {
		// The function never sees a name that Crossplane generates.
		v.MatchName = ""
	}
	v.size(r, s.LimitRanges[w.Namespace])
	v.Evictions = slices.DeleteFunc(slices.Clone(w.Evictions), func(e model.Eviction) bool { return e.FromEvent && e.IsForMemory(v.Has) })

	v.Reclaimed = reclaims(obj)
	warnings := r.Current.Findings
	if p == nil {
		v.WouldGet = v.Has
	} else {
		v.Outdated, v.Held, v.Effect, warnings = r.Outdated, r.Held, r.Effect(), r.Findings
		if onlyAdmission := !v.HasRecord && (v.Admitted || v.Admittable); onlyAdmission {
			v.NeedsReclaim = !v.Reclaimed && reclaims(r.Today.Decorated())
		} else {
			v.Reclaimed = reclaims(r.Today.Decorated())
		}
	}
	v.Warnings = slices.DeleteFunc(slices.Clone(warnings), func(f plan.Finding) bool { return f.Code.Severity != plan.Warning })
	return v
}

func reclaims(stack object.Node) bool {
	return object.StringAt(stack, "spec", "workspaceReclaimPolicy") == "Delete"
}

// patchedSizes returns the sizes in the resources of a Stack from Kratix that ours override. The step
// adds no size beside one that it can see, so those were set on the live Stack.
func patchedSizes(stack object.Node) (paths []object.Path) {
	for _, side := range []string{"requests", "limits"} {
		own, ours := pulumi.Stack.SpecPath().Key("resources", side, storage.Resource), pulumi.Stack.ContainerPath().Key("resources", side, storage.Resource)
		if object.Absent(own.Find(stack)) || object.Equal(own.Find(stack), ours.Find(stack)) {
			continue
		}
		if r := record.Read(stack); r.HasPaths() && r.By == record.Kratix && r.Lists(ours) {
			paths = append(paths, own)
		}
	}
	return paths
}

// AwaitsAdmission reports whether the workspace has no pod, and only admission will size its next.
func (v Preview) AwaitsAdmission() bool { return v.Pod == nil && !v.HasRecord && v.Admittable }

// NextPod returns the pod that the workspace has, or is about to have.
func (v Preview) NextPod() plan.Pod {
	if v.AwaitsAdmission() {
		return v.WouldGet
	}
	return v.Has
}

// WantsPod is false for a DevWorkspace that is stopped.
func (v Preview) WantsPod() bool { return !v.Gone && (v.IsPulumi() || v.Pod != nil || v.FailedForDisk) }

// Resolve returns the place whose size bounds another. A pod's totals are set on its primary container.
func (v Preview) Resolve(at model.Place) model.Place {
	return model.Place{Field: at.Field, Name: cmp.Or(at.Name, v.Primary)}
}

// Origin returns who sizes the pod's request or limit.
func (v Preview) Origin(field plan.Field) Origin {
	return v.Places[model.Place{Field: field, Name: v.Primary}]
}

// HasUnrecordedSizes reports whether we cannot tell how another policy would change the workspace.
func (v Preview) HasUnrecordedSizes() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(v.Places)), func(o Origin) bool { return o.Unrecorded })
}

// PolicyGauges returns the caps that the policy would give, the fullest first.
func (v Preview) PolicyGauges() []model.Gauge {
	gives := func(at model.Place) bool {
		return v.Places[v.Resolve(at)].FromPolicy && v.Resolve(at).In(v.WouldGet) > 0
	}
	limit := v.WouldGet.Limit()
	return slices.DeleteFunc(model.Gauges(v.WouldGet, v.Use), func(g model.Gauge) bool {
		// A size limit that only repeats the pod's own limit evicts nothing sooner.
		return !gives(g.Place) || !gives(model.PodTotal) && limit > 0 && g.Size >= limit
	})
}

// Setting is one size of one layer of a policy.
type Setting struct {
	Layer plan.Layer
	Field plan.Field
}

// Key returns the size's name under a policy's storage.
func (s Setting) Key() string {
	return map[plan.Field]string{plan.Request: "request", plan.Limit: "limit", plan.SizeLimit: "emptyDirSizeLimit"}[s.Field]
}

// Lookup returns one of a policy's sizes, and the setting that changes it.
func Lookup(d storage.Defaults, field plan.Field) (storage.Default, Setting) {
	size := map[plan.Field]storage.Default{plan.Request: d.Request, plan.Limit: d.Limit, plan.SizeLimit: d.EmptyDirSizeLimit}[field]
	if size.Layer == plan.BuiltIn {
		return size, Setting{plan.Defaults, field}
	}
	return size, Setting{size.Layer, field}
}
