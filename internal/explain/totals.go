package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// sumUp fills in the parts of a report that depend on all of its objects.
func (r *Report) sumUp(req Request) {
	r.count()
	r.noteWhereHoldsApply(req.Policy)
	r.summarize(req.Policy.ProfileNames())
	r.Warnings = []string{}
	for _, f := range r.Findings {
		if f.Severity == plan.Warning {
			r.Warnings = append(r.Warnings, f.String())
		}
	}
	if req.Against != nil {
		r.Against = collectChanges(r.Objects, req.Policy.Rollout)
	}
	if req.NodeDisk.Set {
		r.Nodes = fit(r.Objects, req.NodeDisk.Bytes)
	}
}

// setAsideOwned empties the entry of each Workspace whose Stack is in the input.
// The two stand for one pod, and the operator copies the Stack's values.
func (r *Report) setAsideOwned() {
	type id struct{ namespace, name string }
	stacks := map[id]bool{}
	for _, obj := range r.Objects {
		if obj.Kind == policy.Stack.Name && obj.counts() {
			stacks[id{obj.Namespace, obj.Name}] = true
		}
	}
	for _, obj := range r.Objects {
		if obj.stack != "" && stacks[id{obj.Namespace, obj.stack}] {
			*obj = Object{Ref: obj.Ref, Outcome: Owned, stack: obj.stack, Values: []Value{}}
		}
	}
}

// count makes the totals. Those of the run would include the owned Workspaces.
func (r *Report) count() {
	var sum planner.Totals
	for _, obj := range r.Objects {
		if obj.Changed {
			r.Totals.Changed++
		}
		sum.Add(obj.totals)
	}
	r.Totals.Workspaces, r.Totals.NodePools = sum.Workspaces, sum.NodePools
	r.Totals.DiskRequestedBytes = sum.DiskRequest
	r.Totals.DiskRequested = storage.Bytes(sum.DiskRequest).String()
	r.Totals.phrase = sum.String()
}

// outcomeOrder puts what sets off work first.
var outcomeOrder = []Outcome{Changes, Released, Waits, StillWaits, Stale, Unknown, GetsValues, Unchanged, Skipped, Unreadable}

// summarize groups the objects by profile and outcome, and finds the profiles without any.
func (r *Report) summarize(profiles []string) {
	const mostExamples = 3
	type key struct {
		profile string
		outcome Outcome
	}
	groups := map[key]*Group{}
	matched := map[string]bool{}
	r.Summary = []*Group{}
	for _, obj := range r.Objects {
		// A NodePool that the policy doesn't opt in is not ours.
		if !obj.counts() || !obj.workspace && obj.Outcome == Skipped {
			continue
		}
		matched[obj.Profile] = true
		group := groups[key{obj.Profile, obj.Outcome}]
		if group == nil {
			group = &Group{Profile: obj.Profile, Outcome: obj.Outcome}
			groups[key{obj.Profile, obj.Outcome}] = group
			r.Summary = append(r.Summary, group)
		}
		group.Objects++
		group.DiskRequestBytes = storage.Sum(group.DiskRequestBytes, obj.DiskRequestBytes)
		group.formerDiskRequest = storage.Sum(group.formerDiskRequest, obj.formerDiskRequest)
		if len(group.examples) < mostExamples {
			group.examples = append(group.examples, strings.TrimPrefix(obj.subject.Title, obj.Kind+" "))
		}
	}
	slices.SortFunc(r.Summary, func(a, b *Group) int {
		byOutcome := cmp.Compare(slices.Index(outcomeOrder, a.Outcome), slices.Index(outcomeOrder, b.Outcome))
		return cmp.Or(cmp.Compare(a.Profile, b.Profile), byOutcome)
	})
	r.UnmatchedProfiles = slices.DeleteFunc(profiles, func(name string) bool { return matched[name] })
}

// collectChanges lists and counts the objects that change from the old policy.
func collectChanges(objects []*Object, rollout policy.Rollout) *Comparison {
	c := &Comparison{Changes: []Change{}}
	for _, obj := range objects {
		if obj.workspace && obj.counts() && obj.Live == nil && rollout == policy.OnChange {
			c.assumesHolds = true
		}
		if obj.Outcome == Unknown {
			c.Unknown++
		}
		if obj.change == nil {
			continue
		}
		c.Changes = append(c.Changes, *obj.change)
		switch obj.change.Outcome {
		case Released:
			c.Released++
		case Waits:
			c.Waiting++
		default:
			c.Now++
		}
	}
	return c
}
