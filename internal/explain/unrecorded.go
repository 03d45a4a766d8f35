package explain

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// An object without a record does not say which of its sizes we added. A preview takes
// them for its own, and so would see no change where there may be one.

// cannotTell reports whether the object has sizes without a record that may well be ours.
func (c comparison) cannotTell() bool {
	if !c.mayHideChange() {
		return false
	}
	if c.live != nil {
		return true
	}
	// A file may be a generator's output, or ours. We take it for ours if the old policy
	// gives one of the very sizes that it has.
	places := c.given.UnrecordedPlaces()
	bare := c.given.Target
	bare.Object = object.Without(bare.Object, places)
	old := bare.Plan(c.Against, nil).Decorated()
	return slices.ContainsFunc(places, func(path object.Path) bool { return object.Equal(path.Find(old), path.Find(c.given.Object)) })
}

// mayHideChange reports whether this is a preview of another policy, for a workspace that
// has sizes without a record.
func (c comparison) mayHideChange() bool {
	previews := c.live != nil
	if c.Against != nil {
		previews = !object.Equal(c.Policy.Document, c.Against.Document)
	}
	return previews && c.given.UnrecordedSizes()
}

// reportUnrecorded gives such a workspace a finding. Under --against, one that we cannot
// judge fails the check.
func (c comparison) reportUnrecorded(obj *Object) {
	const advice = "explain its generator's output instead, or ship it with a record: the function and the Kratix step write one, and so does decorate --record"
	switch {
	case c.Against != nil && c.cannotTell():
		obj.findings = append(obj.findings, plan.Finding{Code: plan.UnrecordedSizes, Message: "it has sizes but no record of who set them, so we cannot tell whether the policy changes them; " + advice})
	case c.mayHideChange():
		obj.findings = append(obj.findings, plan.Finding{Code: plan.NoRecord, Message: "it has sizes but no record, so they count as its own; if we added them, we cannot tell whether the policy changes them"})
	}
}

// noteWhereHoldsApply adds a note if the report counts on holds for a workspace whose host
// is unknown. A record names the host.
func (r *Report) noteWhereHoldsApply(p *policy.Policy) {
	countsOnHold := func(obj *Object) bool {
		unrecorded := obj.workspace && obj.counts() && (obj.Live == nil || !obj.Live.Recorded)
		return unrecorded && (p.AsksForHolds() || obj.Outcome == Waits || obj.Outcome == StillWaits)
	}
	if slices.ContainsFunc(r.Objects, countsOnHold) {
		r.Findings = append(r.Findings, newFinding(plan.Finding{
			Code:    plan.NoRecord,
			Message: "rollout OnChange holds a workspace only in the Crossplane function and the Kratix step; decorate and the Go API change it at once",
		}))
	}
}
