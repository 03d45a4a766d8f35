package explain

import (
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
)

// comparison sets what the policy gives one object beside what it has in the
// cluster, and beside what the old policy gives.
type comparison struct {
	Request
	// given is the plan for the object as it is written, with all its values as its own.
	given planner.Result
	// live is the plan that a host would make for it, if it is a workspace from a cluster.
	live *planner.Result
}

// newComparison also plans the object as a live one, if it was read from a cluster.
func newComparison(doc manifest.Document, given planner.Result, req Request) comparison {
	c := comparison{Request: req, given: given}
	// A ResourceList brings its own policy, and no KRM function holds anything.
	if given.IsWorkspace() && !planner.IsResourceList(doc.Root) && isLive(doc.Root, given.Target) {
		live := given.Target.Plan(req.Policy, planner.AsLive)
		if !live.Partial {
			c.live, c.given.Partial = &live, false
		}
	}
	return c
}

// isLive reports whether a workspace has our record, or was read from a cluster,
// by itself or in a provider-kubernetes Object.
func isLive(doc object.Node, t planner.Target) bool {
	for i := range len(t.Path) + 1 {
		metadata := object.Lookup(t.Path[:i].Find(doc), "metadata")
		if object.StringAt(metadata, "uid") != "" {
			return true
		}
	}
	return t.HasRecord()
}

// recorded reports whether the object's record tells our values from its own.
func (c comparison) recorded() bool { return c.live != nil && c.given.HasRecord() }

// lacksValues reports whether the policy would add to the object as it is written.
func (c comparison) lacksValues() bool {
	if c.live == nil {
		return c.given.Changes()
	}
	return slices.ContainsFunc(c.live.Today.AddedPaths(), func(path object.Path) bool { return object.Absent(path.Find(c.given.Object)) })
}

// explained returns the result to show. For a live workspace, that is the plan for what
// its generator wrote.
func (c comparison) explained() planner.Result {
	if c.live == nil {
		return c.given
	}
	result := *c.live
	// The planner reports a damaged record only in a hold, but it spoils any comparison.
	for _, f := range result.Current.Findings {
		if f.Code == plan.UnreadableRecord && !result.Findings.Has(f.Code) {
			result.Plan = result.Fork()
			result.Report(f.Code, "%s", f.Message)
		}
	}
	return result
}

// setOutcome says what becomes of the object.
func (c comparison) setOutcome(obj *Object) {
	var old *plan.Plan
	if c.Against != nil && !c.given.Partial {
		old = c.compareWithOld(obj)
	}
	c.reportUnrecorded(obj)
	outdated := c.live != nil && c.live.Outdated
	if c.live != nil {
		obj.Live = &Live{Recorded: c.recorded(), Held: c.live.Held, Differences: []Difference{}}
	}
	if outdated {
		obj.Live.Differences = differences(c.live.Current, c.live.Today, old)
	}
	if outdated && obj.change == nil {
		obj.formerDiskRequest = c.live.Current.Pod.Request()
	}

	switch {
	case c.given.Partial:
		obj.Outcome = Partial
	case obj.change != nil:
		obj.Outcome = obj.change.Outcome
	case outdated && c.Against == nil:
		obj.Outcome = pace(*c.live)
	case outdated && c.live.Held != "":
		obj.Outcome = StillWaits
	case outdated:
		obj.Outcome = Stale
	case c.cannotTell():
		obj.Outcome = Unknown
	case obj.unreadable:
		obj.Outcome = Unreadable
	case obj.Skipped:
		obj.Outcome = Skipped
	case obj.Changed && c.live == nil && c.Against == nil:
		obj.Outcome = GetsValues
	default:
		obj.Outcome = Unchanged
	}
}

// compareWithOld records a change if the new policy gives the object another
// spec than the old one, or ends a hold. It returns what the old policy gives.
func (c comparison) compareWithOld(obj *Object) *plan.Plan {
	// A live workspace is compared as one that exists, which gains no built-in cap.
	today, history := c.given.Plan, planner.History(nil)
	if c.live != nil {
		today, history = c.live.Today, planner.AsLive
	}
	old := c.given.Target.Plan(c.Against, history).Today
	policiesDiffer := !sameSpec(old, today)

	var from, to *plan.Plan
	switch {
	case policiesDiffer && !c.recorded():
		from, to = old, today
	case c.live == nil || !c.live.Outdated || sameSpec(c.live.Current, c.live.Today):
		return old
	case policiesDiffer || c.endsHold():
		from, to = c.live.Current, c.live.Today
	default:
		return old
	}
	inSpec := slices.DeleteFunc(differences(from, to, old), func(d Difference) bool { return !strings.HasPrefix(d.Path, "spec.") })
	obj.change = &Change{Ref: obj.Ref, Outcome: pace(c.next(old)), Effect: c.given.Effect(), Differences: inSpec}
	obj.formerDiskRequest = from.Pod.Request()
	return old
}

// sameSpec leaves out metadata, whose change sets off no work.
func sameSpec(a, b *plan.Plan) bool {
	return object.Equal(a.Decorated().Get("spec"), b.Decorated().Get("spec"))
}

// endsHold reports whether the old policy holds a live workspace and the new one doesn't.
func (c comparison) endsHold() bool {
	return c.live.Held == "" && c.given.Target.Plan(c.Against, planner.AsLive).Held != ""
}

// next returns the result of the object's next run. If we cannot see that it lacks the
// policy's defaults, it is taken to have what the old policy gives.
func (c comparison) next(old *plan.Plan) planner.Result {
	if c.live != nil && c.live.Outdated {
		return *c.live
	}
	return c.given.Target.Plan(c.Policy, planner.Assuming(old))
}

// pace says when an object that has other defaults than the policy gives takes the policy's.
func pace(next planner.Result) Outcome {
	switch {
	case next.Kept:
		return Waits
	case next.Released:
		return Released
	}
	return Changes
}

// hidden stands for a live value that may be a secret.
const hidden = "(hidden)"

// differences lists the added values in which two plans differ. old is what the
// old policy gives, or nil.
func differences(from, to, old *plan.Plan) []Difference {
	found := []Difference{}
	seen := map[string]bool{}
	for _, d := range slices.Concat(to.Additions(), from.Additions()) {
		path := d.Path.String()
		before, after := d.Path.Find(from.Decorated()), d.Path.Find(to.Decorated())
		if seen[path] || object.Equal(before, after) {
			continue
		}
		seen[path] = true
		difference := Difference{Path: path, Old: object.ToGo(before), New: object.ToGo(after)}
		// A record can name any place, and a person can edit what we added. So a
		// value is shown only if it is a size, or the old policy's.
		isSize := slices.ContainsFunc(from.Sizes, func(s plan.Size) bool { return s.Bytes > 0 && s.Path.String() == path })
		isOldDefault := old != nil && object.Equal(before, d.Path.Find(old.Decorated()))
		if before != nil && !isSize && !isOldDefault {
			difference.Old = hidden
		}
		found = append(found, difference)
	}
	return found
}
