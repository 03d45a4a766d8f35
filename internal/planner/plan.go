package planner

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// Plan decides what the object gets. It is a pure function.
//
// history is nil if the host keeps none. Nothing is held then, and there is no record.
func (t Target) Plan(p *policy.Policy, history History) Result {
	if history == nil || !t.IsWorkspace() {
		return t.planAlone(p)
	}
	spec := t.Fingerprint()
	past := history(t, spec)
	own := withSizesByHand(past)
	today := planToday(own, p, past, spec)
	choice := choose(today, p, past)

	// A partial object gets nothing new. But if this very spec has a record, the object was
	// whole until its Object lost the right to create it, and it may have defaults to hold.
	if today.Partial && (past.spec != Unchanged || choice.Held == "") {
		return t.planAlone(p)
	}
	return finish(choice, past)
}

// planAlone plans an object as if it were new, and makes no record.
func (t Target) planAlone(p *policy.Policy) Result {
	r := t.decide(p)
	if t.IsWorkspace() {
		r.Plan = t.kind.rules.Complete(r.Plan, New(t, Crossplane).Workspace)
	}
	return r
}

// withSizesByHand returns the generator's object with the sizes that someone has set on
// the live one. The rules then work around those, as they do around the generator's own.
func withSizesByHand(past Past) Target {
	own := past.generated
	if len(past.SizesByHand) > 0 {
		draft := object.NewDraft(own.Object)
		for _, path := range past.SizesByHand {
			draft.Add(path, path.Find(past.Reported))
		}
		own.Object = draft
	}
	return own
}

// planToday returns what the policy gives the workspace now, with the record of that.
func planToday(own Target, p *policy.Policy, past Past, spec string) Result {
	r := own.decide(p)
	if !r.Skipped {
		r.Today = own.kind.rules.Adapt(r.Today, past.Workspace)
	}
	r.Plan = r.Today
	r.Record = newRecord(own, past, spec).of(r.Today)
	return r
}

// finish turns the chosen plan into one that the host can apply to the generator's object.
func finish(choice Result, past Past) Result {
	chosen := choice.Plan
	// The sizes that were set by hand must not be in what we apply, or we would own them.
	if len(past.SizesByHand) > 0 {
		chosen = chosen.On(past.generated.Object)
		chosen.Report(plan.SetByHand, "%s was set on the live object, and counts as its own; move it to the generator, or remove it", past.SizesByHand[0])
	}
	r := choice
	r.Target = past.generated
	r.Plan = r.kind.rules.Complete(chosen, past.Workspace)
	r.completions = slices.Clip(r.Decisions[len(chosen.Decisions):])

	r.Annotation = r.Record.Annotation(r.Decorated())
	if r.Annotation == "" {
		r.Plan = r.Fork()
		r.Report(plan.RecordTooLarge, "its annotations leave no room for our record, so a change of its spec cannot be seen; shorten them")
	}
	// Once the cluster shows this record, there is nothing left to withdraw.
	if !past.reportedRecord.says(r.Record) {
		r.Omit = past.Managers.Emptied(r.Decorated())
	}
	return r
}
