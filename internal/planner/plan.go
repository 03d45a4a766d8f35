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
	if t.partial != "" {
		r := Result{Target: t, Plan: plan.New(t.Object), Partial: true}
		r.Report(plan.PartialObject, "nothing is added, as it describes only part of an object: %s", t.partial)
		return r
	}
	if t.fault != nil {
		return t.unchanged(Result{}, plan.Unreadable, t.fault.Error())
	}
	result, err := t.plan(t.Object, p)
	for _, patch := range t.patches {
		if t.dependsOn(patch, p, err) {
			field := cmp.Or(patch.String(), "the whole manifest")
			return t.unchanged(result, plan.PatchedByReference, "the references of its Object patch "+field+" after this step; set that field in the manifest instead")
		}
	}
	if err != nil {
		return t.unchanged(result, plan.Unreadable, err.Error())
	}
	if result.Skipped && t.IsWorkspace() {
		// It still takes the disk that it requests itself.
		own := plan.New(t.Object)
		t.review(own)
		result.Sizes, result.Pod, result.Volumes, result.NeedsClaim = own.Sizes, own.Pod, own.Volumes, own.NeedsClaim
	}
	return result
}

// unchanged replaces r's plan with one that adds nothing, and says why.
func (t Target) unchanged(r Result, code plan.Code, why string) Result {
	r.Target, r.Plan, r.Unreadable = t, plan.New(t.Object), true
	r.Report(code, "left unchanged: %s", why)
	return r
}

// plan matches obj to a profile or nodePools entry, and runs its kind's rules. obj is the
// target's object, or a view of it with a tripwire.
func (t Target) plan(obj object.Node, p *policy.Policy) (Result, error) {
	r := Result{Target: t, Plan: plan.New(obj)}
	root := object.Read(obj)
	subject := t.subject(root)

	var warning string
	var decide func() error
	if t.IsWorkspace() {
		selection := p.Select(t.kind.Kind, subject)
		r.Profile, r.Skipped, warning = selection.Profile, selection.Skip, selection.Warning
		decide = func() error { return t.kind.rules.Plan(r.Plan, selection.Settings) }
	} else {
		var drift *karpenter.Drift
		drift, warning = p.SelectDrift(subject)
		if drift != nil {
			r.Profile = string(drift.Layer)
		}
		r.Skipped = drift == nil
		decide = func() error { return karpenter.Plan(r.Plan, *drift) }
	}
	if warning != "" {
		r.Report(plan.UnknownName, "%s", warning)
	}

	switch {
	case root.Err() != nil:
		return r, root.Err()
	case r.Skipped:
		return r, nil
	case t.kind.version != "" && t.version != t.kind.version:
		return r, &object.FieldError{Path: object.NewPath("apiVersion"), Problem: "is not supported; use " + t.kind.group + "/" + t.kind.version}
	}
	return r, decide()
}

// subject returns what a policy's match sees of the object.
func (t Target) subject(obj *object.Cursor) policy.Subject {
	return policy.Subject{Name: t.Name, Namespace: t.Namespace, Object: obj}
}

// review runs the rules over p with no defaults to add. That fills in p's sizes and
// findings. It reports whether the workspace can run.
func (t Target) review(p *plan.Plan) bool {
	return t.kind.rules.Plan(p, policy.Settings{}) == nil && !p.Unrunnable
}
