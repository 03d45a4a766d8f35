package planner

import (
	"cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// decide plans the object under today's policy, whatever it has had before.
func (t Target) decide(p *policy.Policy) Result {
	r, err := t.applyRules(t.Object, p)
	switch {
	case t.partial != "":
		r = Result{Target: t, Settings: r.Settings, Partial: true}
		return r.withNothing(plan.PartialObject, "nothing is added, as it describes only part of an object: "+t.partial)
	case t.fault != nil:
		return Result{Target: t, Settings: r.Settings}.unreadable(plan.Unreadable, t.fault.Error())
	}
	for _, patch := range t.patches {
		if t.dependsOn(patch, p, err) {
			field := cmp.Or(patch.String(), "the whole manifest")
			return r.unreadable(plan.PatchedByReference, "the references of its Object patch "+field+" after this step; set that field in the manifest instead")
		}
	}
	if err != nil {
		return r.unreadable(plan.Unreadable, err.Error())
	}
	if r.Skipped && t.IsWorkspace() {
		// A skipped workspace still takes the disk that it requests itself.
		own := plan.New(t.Object)
		t.review(own)
		r.Sizes, r.Pod, r.Volumes, r.NeedsClaim = own.Sizes, own.Pod, own.Volumes, own.NeedsClaim
	}
	return r
}

// unreadable returns the result for an object that passes unchanged, with a warning.
func (r Result) unreadable(code plan.Code, why string) Result {
	r.Unreadable = true
	return r.withNothing(code, "left unchanged: "+why)
}

// withNothing returns the result with a plan that adds nothing, and says why.
func (r Result) withNothing(code plan.Code, why string) Result {
	r.Plan = plan.New(r.Object)
	r.Report(code, "%s", why)
	r.Today = r.Plan
	return r
}

// applyRules matches obj to a profile or nodePools entry, and runs its kind's rules. obj
// is the target's object, or a view of it with a tripwire.
func (t Target) applyRules(obj object.Node, p *policy.Policy) (Result, error) {
	today := plan.New(obj)
	r := Result{Target: t, Plan: today, Today: today}
	root := object.Read(obj)
	subject := policy.Subject{Name: t.Name, Namespace: t.Namespace, Object: root}

	var warning string
	var drift *karpenter.Drift
	if t.IsWorkspace() {
		selection := p.Select(t.kind.Kind, subject)
		r.Profile, r.Skipped, r.Settings, warning = selection.Profile, selection.Skip, selection.Settings, selection.Warning
	} else {
		drift, warning = p.SelectDrift(subject)
		r.Skipped = drift == nil
	}
	if drift != nil {
		r.Profile = string(drift.Layer)
	}
	if warning != "" {
		today.Report(plan.UnknownName, "%s", warning)
	}

	switch {
	case root.Err() != nil:
		return r, root.Err()
	case r.Skipped:
		return r, nil
	case t.kind.version != "" && t.version != t.kind.version:
		return r, &object.FieldError{Path: object.NewPath("apiVersion"), Problem: "is not supported; use " + t.kind.group + "/" + t.kind.version}
	case drift != nil:
		return r, karpenter.Plan(today, *drift)
	}
	return r, t.kind.rules.Plan(today, r.Settings)
}

// review runs the rules over p with no defaults to add. That fills in p's pod, sizes and
// findings. It reports whether the workspace can run.
func (t Target) review(p *plan.Plan) bool {
	return t.kind.rules.Plan(p, policy.Settings{}) == nil && !p.Unrunnable
}

// offered returns what the policy has for a workspace, also if it is skipped or partial.
func (r Result) offered() *plan.Plan {
	if !r.Skipped && !r.Partial {
		return r.Today
	}
	offered := plan.New(r.Object)
	if r.kind.rules.Plan(offered, r.Settings) != nil {
		return r.Today
	}
	return offered
}
