package planner

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/apply"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Plan decides what the object gets. It is a pure function.
//
// history is nil if the host keeps none. Nothing is held then, and there is no record.
func (t Target) Plan(p *policy.Policy, history History) Result {
	if !t.IsWorkspace() {
		return t.decide(p, nil)
	}
	previous := record.Previous{Stateless: true}
	if history != nil {
		t, previous = history(t)
	}
	// An Object that we have decorated stays whole when it loses the right to create.
	if t.cannotCreate && previous.Record.HasSpec() {
		t.partial = ""
	}
	if t.partial != "" {
		return t.decide(p, nil)
	}
	g := t.asGenerated(p, previous)
	w := apply.Workspace{Previous: previous}
	w.Kind, _ = t.kind.rules.(*pulumi.Kind)
	if previous.Live != nil {
		w.SizesByHand = previous.SetByHand(t.kind.rules.SizePaths(previous.Live), g.Object, g.record.Spec)
	}

	r := planToday(g.Target, p, w)
	w.Changed = hasChanged(r, previous, g.record.Spec)
	if !w.Changed {
		r = rollout(r, p, previous, len(w.SizesByHand) > 0)
	}
	if r.Kept {
		r.Plan = withPlaceholders(r, w)
	}
	if history == nil {
		return complete(r, g, w)
	}
	return withRecord(r, g, w, t.Object)
}

// planToday returns what the policy gives a workspace now. The rules work around the sizes
// that were set by hand, as they do around the generator's own.
func planToday(t Target, p *policy.Policy, w apply.Workspace) Result {
	if len(w.SizesByHand) > 0 {
		draft := object.NewDraft(t.Object)
		for _, path := range w.SizesByHand {
			draft.Add(path, path.Find(w.Live))
		}
		t.Object = draft
	}
	var earlier *storage.Caps
	if w.Exists() && w.Kind != nil {
		earlier = w.Kind.Caps(w.Previous, w.SizesByHand)
	}
	r := t.decide(p, earlier)
	r.Plan = withPlaceholders(r, w)
	r.Today = r.Plan
	return r
}

// withPlaceholders returns the result's plan with the values that keep a map from being emptied.
// An unreadable workspace gets those only if it is known to need them.
func withPlaceholders(r Result, w apply.Workspace) *plan.Plan {
	if w.Kind == nil || r.Unreadable && w.Stateless {
		return r.Plan
	}
	return w.WithPlaceholders(r.Plan, r.Skipped)
}

// complete turns the chosen plan into one that the host can apply to the generator's object.
func complete(r Result, g generated, w apply.Workspace) Result {
	r.Target = g.Target
	// The sizes that were set by hand must not be in what we apply, or we would own them.
	if len(w.SizesByHand) > 0 {
		r.Plan = r.On(g.Object)
		r.Report(plan.SetByHand, "%s was set on the live object, and counts as its own; move it to the generator, or remove it", w.SizesByHand[0])
	}
	if w.Kind != nil {
		r.Plan = w.Complete(r.Plan)
	}
	return r
}

// withRecord completes the chosen plan for a host that keeps records. given is the
// workspace as that host has it.
func withRecord(chosen Result, g generated, w apply.Workspace, given object.Node) Result {
	if w.Kind != nil && w.MustStayUntouched(chosen.Plan, g.Object) {
		chosen.Target, chosen.Plan = g.Target, chosen.On(g.Object)
		return chosen
	}
	r := complete(chosen, g, w)
	added := chosen.AddedPaths()
	isNew := func(path object.Path) bool { return !slices.ContainsFunc(added, path.Equal) }
	g.record.Added = append(filter(g.record.Added, isNew), added...)
	r.Annotation = g.record.Encode(r.Decorated())
	if r.Annotation == "" {
		r.Plan = r.Fork()
		r.Report(plan.RecordTooLarge, "its annotations leave no room for our record, so a change of its spec may not be seen; shorten them")
	}
	var emptied []object.Path
	if w.Kind != nil {
		emptied = w.Emptied(r.Plan)
	}
	if g.stripped || len(emptied) > 0 {
		r.rewrite = &rewrite{from: given.Get("spec"), to: object.Without(r.Decorated(), emptied).Get("spec")}
	}
	return r
}
