package planner

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// choose returns today's result, or one that keeps the defaults that the workspace has.
// This is the one rule for holds, in every host and in every preview.
func choose(today Result, p *policy.Policy, past Past) Result {
	if past.spec == Changed {
		return today
	}
	until, released := waitsUntil(today, p, past)
	if until == "" && !past.preview {
		return today
	}
	r := today
	r.Current = past.given.recall(today)
	if r.Current == today.Plan {
		return r
	}
	runs := r.review(r.Current)
	r.Outdated = !r.kind.rules.Equivalent(r.Current.Decorated(), today.Decorated())
	r.Released = r.Outdated && released
	if until == "" || released {
		return r
	}
	kept, waits := r.Current, r.Outdated
	if past.preview && past.host == Kratix {
		// Kratix keeps less than the workspace has, and so it may have nothing left to wait for.
		kept = keptByKratix(r.Current, today)
		waits = !r.kind.rules.Equivalent(kept.Decorated(), today.Decorated())
	}
	if doesHarm(kept, runs, today, past) {
		return r
	}

	// Even values that mean the same are kept as they are spelled, or the spec would change.
	r.Kept = true
	r.Plan = kept.Fork()
	r.Findings = findingsOfHold(kept, today)
	r.Record = today.Record.of(kept)
	if waits {
		r.Held = until
	}
	return r
}

// waitsUntil says until when an unchanged workspace keeps its defaults. It returns "" if
// the workspace takes today's. released says that the policy's owner has ended the wait.
func waitsUntil(today Result, p *policy.Policy, past Past) (until string, released bool) {
	if past.host != Crossplane && past.host != Kratix {
		return "", false
	}
	until, kindDecides := today.kind.rules.Waits(today.Object, past.Workspace)
	if kindDecides || p.Rollout != policy.OnChange {
		return until, false
	}
	// An owner releases a workspace by the name that the cluster shows.
	subject := policy.Subject{
		Name:      cmp.Or(object.StringAt(past.Reported, "metadata", "name"), today.Name),
		Namespace: cmp.Or(object.StringAt(past.Reported, "metadata", "namespace"), today.Namespace),
		Object:    object.Read(today.Object),
	}
	return "until its spec changes", p.Releases(today.kind.Kind, subject)
}

// doesHarm reports whether the kept defaults would do harm that today's would not. For
// example, a request above a kept limit makes the operator delete the pod for good.
// runs says whether the pod can run with the kept defaults.
func doesHarm(kept *plan.Plan, runs bool, today Result, past Past) bool {
	if today.Unreadable || today.Unrunnable {
		return false
	}
	onlyKept := func(code plan.Code) bool { return kept.Findings.Has(code) && !today.Findings.Has(code) }
	if len(past.SizesByHand) > 0 && (!runs || onlyKept(plan.ShadowedSize) || onlyKept(plan.SizeLimitAboveLimit)) {
		return true
	}
	// Today's plan did not check a skipped workspace, so check that it runs without defaults.
	return !runs && (!today.Skipped || today.review(plan.New(today.Object)))
}

// findingsOfHold returns today's findings, and then those about the kept values that have
// another code. A skipped or unreadable workspace hears only of those about its record.
func findingsOfHold(kept *plan.Plan, today Result) plan.Findings {
	findings := slices.Clone(today.Findings)
	for _, f := range kept.Findings {
		aboutRecord := f.Code == plan.UnreadableRecord || f.Code == plan.TemplateChanged
		if !today.Findings.Has(f.Code) && (aboutRecord || !today.Skipped && !today.Unreadable) {
			findings = append(findings, f)
		}
	}
	return findings
}
