package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// The Pulumi operator applies a Stack's Workspace server-side, and always sends the
// pulumi container's resources. If those had values and now have none, the API
// server refuses the Workspace. The pod keeps its old sizes, and the Stack stops
// updating until someone deletes the Workspace.

// keepResources repeats the Stack's own request on a container that would lose its
// last value. That changes no size. A skipped Stack gets nothing, not even this.
func (r Result) keepResources(past *Past) {
	if r.Skipped || !r.losesResources(past) {
		return
	}
	request, limit := r.size(plan.Request), r.size(plan.Limit)
	own := cmp.Or(request.Bytes, limit.Bytes)
	if own > 0 {
		r.AddSize(request.Path, storage.Bytes(own).Node(), plan.Own, "the operator cannot take the container's last value away")
	}
}

// warnOfLostResources covers the Stacks that keepResources cannot help.
func (r Result) warnOfLostResources(past *Past) {
	if r.losesResources(past) {
		r.Report(plan.StuckWorkspace, "its container loses its last resources, which the operator cannot apply; delete its Workspace once no update runs, and the operator makes a new one")
	}
}

// losesResources reports whether a Stack's container had resources, and would have none.
func (r Result) losesResources(past *Past) bool {
	resources := pulumi.Stack.Resources()
	return r.kind.Kind == policy.Stack && countValues(resources.Find(r.Decorated())) == 0 && past.hadValuesIn(resources)
}

// size returns the plan's first size of that field, or the zero Size.
func (r Result) size(field plan.Field) plan.Size {
	for _, size := range r.Sizes {
		if size.Field == field {
			return size
		}
	}
	return plan.Size{}
}

// hadValuesIn reports whether the operator may have seen values under path.
func (p *Past) hadValuesIn(path object.Path) bool {
	if p.Stored != nil {
		prefix := path.String() + "."
		return slices.ContainsFunc(p.Stored.Added, func(v StoredValue) bool { return strings.HasPrefix(v.Path, prefix) })
	}
	// The operator adds its finalizer before it makes a Workspace.
	finalizers := object.Read(p.live).Field("metadata", "finalizers").Items()
	return len(finalizers) > 0 && countValues(path.Find(p.applied)) > 0
}
