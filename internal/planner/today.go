package planner

import (
	"cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// decide plans the object under today's policy. earlier is nil unless it is a workspace that exists.
func (t Target) decide(p *policy.Policy, earlier *storage.Caps) Result {
	r, err := t.applyRules(t.Object, p, earlier)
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
		own := t.reviewed(plan.New(t.Object))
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
func (t Target) applyRules(obj object.Node, p *policy.Policy, earlier *storage.Caps) (Result, error) {
	today := plan.New(obj)
	r := Result{Target: t, Plan: today, Today: today}
	root := object.Read(obj)
	subject := policy.Subject{Name: t.Name, Namespace: t.Namespace, Object: root}

	var warning string
	var drift *karpenter.Drift
	if t.IsWorkspace() {
		selection := p.Select(t.kind.Kind, subject)
		r.Profile, r.Skipped, r.Settings, warning = selection.Profile, selection.Skip, selection.Settings, selection.Warning
		r.Settings.Storage.Earlier = earlier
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

// reviewed returns the plan with the pod, the sizes and the findings that its values give.
func (t Target) reviewed(p *plan.Plan) *plan.Plan {
	checked := p.Fork()
	if t.kind.rules.Plan(checked, policy.Settings{}) != nil {
		checked.Unrunnable = true
	}
	return checked
}

// placesOffered returns the places that the policy fills in a workspace, or would if it did not
// skip it, and those that another policy could size.
func (r Result) placesOffered() []object.Path {
	offered := plan.New(r.Object)
	if r.Unreadable || r.kind.rules.Plan(offered, r.Settings) != nil {
		return nil
	}
	paths := offered.AddedPaths()
	for _, size := range offered.Sizes {
		if object.Absent(size.Path.Find(offered.Decorated())) {
			paths = append(paths, size.Path)
		}
	}
	return paths
}
