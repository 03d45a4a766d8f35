package audit

import (
	"fmt"
	"math"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// nearCap is the share of a cap above which use is reported.
const nearCap = 0.8

// checkDefaults compares the sizes that the workspace has with those that the policy gives.
func (a *assessment) checkDefaults() {
	optedOut := a.result.Skipped || !a.defaults.Request.Set
	unprotected := a.has.request() == 0 && !optedOut
	if unprotected {
		a.reportNoRequest()
	}

	has, wouldGet := a.has.describe(), a.wouldGet.describe()
	difference := fmt.Sprintf("has %s, and would get %s", has, wouldGet)
	if has == wouldGet {
		difference = "has " + has + ", which would stay, but other values would change"
	}
	if a.countsAsOwn() {
		difference += "; with no record, the sizes in its spec count as its own"
	}
	// The planner assumes that a host decorates the object. If there is no record, a pod
	// that admission sized, or that has no request, shows that none does.
	trustPlanner := a.result.HasRecord() || !a.sizedAtAdmission() && !unprotected
	switch {
	case trustPlanner && a.result.Held != "":
		a.report(plan.Held, a.howToUpdate(), "is held %s: it %s", a.result.Held, difference)
	case unprotected:
	case trustPlanner && a.result.Outdated, a.sizedAtAdmission() && has != wouldGet:
		a.report(plan.Stale, a.howToUpdate(), "%s", difference)
	}
}

// reportNoRequest also says if the policy would be no cure.
func (a *assessment) reportNoRequest() {
	message := "has a pod that reserves no disk"
	if a.pod == nil {
		message = "has no pod now, and its next will reserve no disk unless admission sizes it"
	}
	if a.wouldGet.request() > 0 {
		a.report(plan.NoRequest, a.howToUpdate(), "%s", message)
		return
	}
	message += "; the policy would not change that"
	for _, finding := range a.result.Today.Findings {
		message += ": " + finding.Message
	}
	a.report(plan.NoRequest, "Give it an ephemeral-storage request of its own, or mend what the message names.", "%s", message)
}

// checkUse compares the workspace's use with the sizes that it has, and with those that it would get.
func (a *assessment) checkUse() {
	if a.use == nil {
		return
	}
	offered := a.policyGauges()
	if len(offered) > 0 && offered[0].used > offered[0].size {
		g := offered[0]
		a.report(plan.WouldBeEvicted, a.raise(g.place, math.MaxInt64), "uses %s, above the %s of %s that the policy gives", amount(g.used), g.place, storage.Bytes(g.size))
	}
	caps := a.has.gauges(a.use)
	if len(caps) > 0 && caps[0].fill() > nearCap {
		g := caps[0]
		a.report(plan.NearCap, a.raise(g.place, g.size), "uses %s, %.0f%% of its %s of %s", amount(g.used), 100*g.fill(), g.place, storage.Bytes(g.size))
	}
	request := a.has.request()
	if request > 0 && a.use.Total > request {
		a.report(plan.OverRequest, a.raise(a.requestPlace(), a.use.Total), "uses %s, above its request of %s", amount(a.use.Total), storage.Bytes(request))
	}
}

// amount spells a measured size. A size that was set is spelled as in its spec, by storage.Size.
func amount(bytes int64) string {
	switch {
	case bytes == 0:
		return "0"
	case bytes < 1000<<20:
		return fmt.Sprintf("%.0f MiB", math.Ceil(float64(bytes)/(1<<20)))
	case bytes >= 1000<<30:
		return fmt.Sprintf("%.1f TiB", float64(bytes)/(1<<40))
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}
