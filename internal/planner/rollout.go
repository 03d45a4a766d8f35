package planner

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// previousDefaults returns the values that we added when a workspace was last shipped, as
// a plan for the object of today's result.
func previousDefaults(today Result, previous record.Previous) *plan.Plan {
	p := plan.New(today.Object)
	var paths []object.Path
	if previous.Record.HasPaths() {
		paths = previous.Record.Added
	} else {
		// Those of an earlier tool or release are in the same places as today's would be.
		paths = today.placesOffered()
	}
	shipped := object.NewDraft(previous.Shipped)
	for _, path := range paths {
		value := shipped.Find(path)
		if value != nil {
			p.Carry(path, value)
		}
	}
	if previous.Record != nil && previous.Record.Damaged {
		p.Report(plan.UnreadableRecord, "its %s annotation cannot be read, so its live values count as its defaults; check them, and release it if they are wrong", record.Annotation)
	}
	return p
}

// hasChanged reports whether a workspace is new, or its generator has changed its spec. Either
// way it is about to run, so nothing needs holding. In doubt, nothing has changed.
func hasChanged(today Result, previous record.Previous, spec string) bool {
	switch {
	case previous.Shipped == nil:
		return true
	case previous.Record.HasSpec():
		return previous.Record.Spec != spec
	case previous.Verbatim:
		tracked := today.kind.rules.Tracked()
		only := func(obj object.Node) object.Node {
			bare := object.NewDraft(object.NewMap())
			if part := tracked.Find(obj); part != nil {
				bare.Add(tracked, part)
			}
			return bare
		}
		return !today.kind.rules.Equivalent(only(previousDefaults(today, previous).Decorated()), only(previous.Shipped))
	}
	return false
}

// isUpToDate reports whether a workspace was last shipped with exactly today's values.
func isUpToDate(today Result, previous record.Previous) bool {
	shipped := object.NewDraft(previous.Shipped)
	return previous.Record.HasPaths() && slices.EqualFunc(previous.Record.Added, today.Additions(), func(path object.Path, d plan.Decision) bool {
		return path.Equal(d.Path) && object.Equal(d.Value, shipped.Find(d.Path))
	})
}

// rollout returns today's result for a workspace whose spec has not changed, or one that keeps
// its previous defaults. This is the one rule for holds, in every host and in every preview.
func rollout(today Result, p *policy.Policy, previous record.Previous, hasSizesByHand bool) Result {
	r := today
	if isUpToDate(today, previous) {
		r.Current = today.Plan
		return r
	}
	r.Current = r.reviewed(previousDefaults(today, previous))
	r.Outdated = !r.kind.rules.Equivalent(r.Current.Decorated(), today.Decorated())
	until, released := waitsUntil(today, p, previous)
	r.Released = r.Outdated && released
	if until == "" || released || doesHarm(r.Current, today, hasSizesByHand) {
		return r
	}
	// Even values that mean the same are kept as they are spelled, or the spec would change.
	r.Kept = true
	r.Plan = r.Current.Fork()
	r.Findings = findingsOfHold(r.Current, today)
	if r.Outdated {
		r.Held = until
	}
	return r
}

// untilChanged is how long the policy holds a workspace that it does not release.
const untilChanged = "until its spec changes"

// waitsUntil says until when an unchanged workspace keeps its defaults. It returns "" if
// the workspace takes today's. released says that the policy's owner has ended the wait.
func waitsUntil(today Result, p *policy.Policy, previous record.Previous) (until string, released bool) {
	if previous.Stateless {
		return "", false
	}
	until, kindDecides := today.kind.rules.Waits(today.Object, previous)
	if kindDecides || p.Rollout != policy.OnChange {
		return until, false
	}
	// An owner releases a workspace by the name that the cluster shows.
	subject := policy.Subject{
		Name:      cmp.Or(object.StringAt(previous.Live, "metadata", "name"), today.Name),
		Namespace: cmp.Or(object.StringAt(previous.Live, "metadata", "namespace"), today.Namespace),
		Object:    object.Read(today.Object),
	}
	return untilChanged, p.Releases(today.kind.Kind, subject)
}

// doesHarm reports whether the kept defaults would do harm that today's would not. For
// example, a request above a kept limit makes the operator delete the pod for good.
func doesHarm(kept *plan.Plan, today Result, hasSizesByHand bool) bool {
	if today.Unreadable || today.Unrunnable {
		return false
	}
	onlyKept := func(code plan.Code) bool { return kept.Findings.Has(code) && !today.Findings.Has(code) }
	if hasSizesByHand && (kept.Unrunnable || onlyKept(plan.ShadowedSize) || onlyKept(plan.SizeLimitAboveLimit)) {
		return true
	}
	// Today's plan did not check a skipped workspace, so check that it runs without defaults.
	return kept.Unrunnable && (!today.Skipped || !today.reviewed(plan.New(today.Object)).Unrunnable)
}

// findingsOfHold returns today's findings, and then those about the kept values that have
// another code. A skipped or unreadable workspace hears only of those about its record.
func findingsOfHold(kept *plan.Plan, today Result) plan.Findings {
	findings := slices.Clone(today.Findings)
	for _, f := range kept.Findings {
		if !today.Findings.Has(f.Code) && (f.Code == plan.UnreadableRecord || !today.Skipped && !today.Unreadable) {
			findings = append(findings, f)
		}
	}
	return findings
}
