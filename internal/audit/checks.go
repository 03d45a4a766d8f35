package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// nearCap is the share of a cap above which use is reported.
const nearCap = 0.8

// checkDefaults compares the sizes that the workspace has with those that the policy gives.
func (a *assessment) checkDefaults() {
	if a.awaitsAdmission() {
		return
	}
	optedOut := a.result.Skipped || !a.defaults.Request.Set
	unprotected := a.has.Request() == 0 && !optedOut
	if unprotected {
		a.reportNoRequest()
	}

	has, wouldGet := sizesOf(a.has), sizesOf(a.wouldGet)
	difference := fmt.Sprintf("has %s, and would get %s", has.describe(), wouldGet.describe())
	if has.equal(wouldGet) {
		difference = "has " + has.describe() + ", which would stay, but other values would change"
	}
	if a.hasUnrecordedSizes() {
		difference += "; with no record, the sizes in its spec count as its own"
	}
	// The planner assumes that a host decorates the object. If there is no record, a pod
	// that admission sized, or that has no request, shows that none does.
	trustPlanner := a.result.HasRecord() || !a.sizedAtAdmission() && !unprotected
	switch {
	case trustPlanner && a.result.Held != "":
		a.report(plan.Held, a.howToUpdate(), "is held %s: it %s", a.result.Held, difference)
	case unprotected:
	case trustPlanner && a.result.Outdated, a.sizedAtAdmission() && !has.equal(wouldGet):
		a.report(plan.Stale, a.howToUpdate(), "%s", difference)
	}
}

// reportNoRequest also says if the policy would be no cure.
func (a *assessment) reportNoRequest() {
	message := "has a pod that reserves no disk"
	if a.pod == nil {
		message = "has no pod now, and its next will reserve no disk unless admission sizes it"
	}
	if a.wouldGet.Request() > 0 {
		a.report(plan.NoRequest, a.howToUpdate(), "%s", message)
		return
	}
	message += "; the policy would not change that"
	for _, finding := range a.result.Today.Findings {
		message += ": " + finding.Message
	}
	a.report(plan.NoRequest, "Give it an ephemeral-storage request of its own, or mend what the message names.", "%s", message)
}

// checkPlan passes on the planner's warnings, one finding for each code. They say what
// is wrong, and after a semicolon what to do.
func (a *assessment) checkPlan() {
	var found []plan.Code
	faults, remedies := map[plan.Code][]string{}, map[plan.Code][]string{}
	for _, f := range a.result.Findings {
		if f.Code.Severity != plan.Warning {
			continue
		}
		fault, remedy, _ := strings.Cut(f.Message, "; ")
		remedy = cmp.Or(remedy, "mend what the message names")
		if faults[f.Code] == nil {
			found = append(found, f.Code)
		}
		faults[f.Code] = append(faults[f.Code], fault)
		remedies[f.Code] = append(remedies[f.Code], strings.ToUpper(remedy[:1])+remedy[1:]+".")
	}
	for _, code := range found {
		a.report(code, strings.Join(slices.Compact(remedies[code]), " "), "gets a warning: %s", strings.Join(faults[code], ", and "))
	}
}

// checkUse compares the workspace's use with the sizes that it has, and with those that it would get.
func (a *assessment) checkUse() {
	if a.use == nil {
		return
	}
	offered := a.policyGauges()
	if len(offered) > 0 && offered[0].used > offered[0].size {
		g := offered[0]
		a.report(plan.WouldBeEvicted, a.raise(g.place, math.MaxInt64), "uses %s, above the %s of %s that the policy gives", amount(g.used), g.place, size(g.size))
	}
	caps := gauges(a.has, a.use)
	if len(caps) > 0 && caps[0].fill() > nearCap {
		g := caps[0]
		a.report(plan.NearCap, a.raise(g.place, g.size), "uses %s, %.0f%% of its %s of %s", amount(g.used), 100*g.fill(), g.place, size(g.size))
	}
	request := a.has.Request()
	if request > 0 && a.use.Total > request {
		a.report(plan.OverRequest, a.raise(a.requestPlace(), a.use.Total), "uses %s, above its request of %s", amount(a.use.Total), size(request))
	}
}
