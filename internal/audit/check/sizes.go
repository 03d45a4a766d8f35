package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/stuck"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// nearCap is the share of a cap above which use is reported.
const nearCap = 0.8

var requestPlace = model.Place{Field: plan.Request}

// use compares a workspace's use with the sizes that it has, and with those that it would get.
func (f *fleet) use(v preview.Preview) (found []model.Finding) {
	add := func(code plan.Code, fix, format string, args ...any) {
		found = append(found, model.NewFinding(code, v.Ref, fix, format, args...))
	}
	if g := f.passedCap(v); g != nil {
		add(model.WouldBeEvicted, f.raise(v, g.Place, math.MaxInt64), "uses %s, above the %s of %s that the policy gives", words.Amount(g.Used), g.Place, words.Size(g.Size))
		found[0].ByPolicy = true
	}
	if caps := model.Gauges(v.Has, v.Use); len(caps) > 0 && caps[0].Fill() > nearCap {
		g := caps[0]
		add(model.NearCap, f.raise(v, g.Place, g.Size), "uses %s, %.0f%% of its %s of %s", words.Amount(g.Used), 100*g.Fill(), g.Place, words.Size(g.Size))
	}
	request := v.Has.Request()
	if request > 0 && v.Peak() > request {
		add(model.OverRequest, f.raise(v, requestPlace, v.Peak()), "uses %s, above its request of %s", words.Amount(v.Peak()), words.Size(request))
	}
	if share, bounded := f.shares[v.Ref]; bounded && v.Peak() > share {
		add(model.OverShare, f.raise(v, requestPlace, request)+" "+lastingCure,
			"uses %s, but its request of %s stands for %s of real room on node %s", words.Amount(v.Peak()), words.Size(request), words.Amount(share), v.Node())
	}
	return found
}

// passedCap returns the cap of the policy that would evict a workspace, or nil.
func (f *fleet) passedCap(v preview.Preview) *model.Gauge {
	if caps := v.PolicyGauges(); f.hasPolicy && len(caps) > 0 && caps[0].Fill() > 1 {
		return &caps[0]
	}
	return nil
}

// refused finds a workspace that would get no pod. As the fleet is, that is so only of one that has none.
func (f *fleet) refused(v preview.Preview) []model.Finding {
	r := f.refusals[v.Ref]
	switch {
	case r == nil || !f.hasPolicy && (v.Pod != nil || v.AwaitsAdmission()):
		return nil
	case r.Present:
		return one(model.WouldBeRefused, v.Ref, "The policy's sizes would pass. "+wayToUpdate(v), "gets no pod with the sizes that it has: %s", r.Reason)
	}
	field := ownField(v, model.Place{Field: r.Field})
	if v.Origin(r.Field).FromPolicy {
		field = f.policyField(v, r.Field)
	}
	found := one(model.WouldBeRefused, v.Ref, fmt.Sprintf("Change %s, or %s.", field, r.Remedy), "would get no pod: %s", r.Reason)
	found[0].ByPolicy = v.Origin(r.Field).FromPolicy || v.Origin(plan.Request).FromPolicy
	return found
}

// defaults compares the sizes that a workspace has with those that the policy gives.
func (f *fleet) defaults(v preview.Preview) (found []model.Finding) {
	if v.AwaitsAdmission() {
		return nil
	}
	unprotected := v.Has.Request() == 0 && !v.Skipped && v.Defaults.Request.Set
	if unprotected {
		found = append(found, f.noRequest(v))
	}
	has, wouldGet := model.SizesOf(v.Has), model.SizesOf(v.WouldGet)
	difference := fmt.Sprintf("has %s, and would get %s", has.Describe(), wouldGet.Describe())
	if has.Equal(wouldGet) {
		difference = "has " + has.Describe() + ", which would stay, but other values would change"
	}
	if v.HasUnrecordedSizes() {
		difference += "; with no record, the sizes in its spec count as its own"
	}
	// The planner assumes that a host decorates the object. If there is no record, a pod
	// that admission sized, or that has no request, shows that none does.
	isDecorated := v.HasRecord || !v.Admitted && !unprotected
	switch {
	case v.Deleting:
	case isDecorated && v.Held != "":
		found = append(found, model.NewFinding(model.Held, v.Ref, f.howToUpdate(v), "is held %s: it %s", v.Held, difference))
	case unprotected:
	case isDecorated && v.Outdated, v.Admitted && !has.Equal(wouldGet):
		stale := model.NewFinding(model.Stale, v.Ref, f.howToUpdate(v), "%s", difference)
		// A pod from after admission's last change shows that admission has another policy, so a new one would be no better.
		if v.Admitted && v.Pod.Created.Before(f.Admission[v.Kind].Add(admissionDelay)) {
			stale = f.withNewPod(v, stale)
		}
		found = append(found, stale)
	}
	return found
}

// admissionDelay is how long the API server may take to act on a changed admission policy.
const admissionDelay = 10 * time.Second

// noRequest also says if the policy would be no cure.
func (f *fleet) noRequest(v preview.Preview) model.Finding {
	message := "has a pod that reserves no disk"
	if v.Pod == nil {
		message = "has no pod now, and its next will reserve no disk unless admission sizes it"
	}
	switch {
	case v.Deleting:
		return model.NewFinding(model.NoRequest, v.Ref, f.raise(v, requestPlace, 0), "%s", message)
	case !v.Origin(plan.Request).FromPolicy && v.WouldGet.Request() == 0:
		return model.NewFinding(model.NoRequest, v.Ref, "Give it an ephemeral-storage request of its own, or mend what its other findings name.", "%s; a policy would not change that", message)
	}
	return f.withNewPod(v, model.NewFinding(model.NoRequest, v.Ref, f.howToUpdate(v), "%s", message))
}

// withNewPod adds the command that has admission size a Stack's pod. If the Stack has
// our record, a release replaces the pod anyway.
func (f *fleet) withNewPod(v preview.Preview, finding model.Finding) model.Finding {
	if v.Kind != policy.Stack.Name || v.Pod == nil || !v.Admittable || v.HasRecord || v.Current != nil || f.obstacle(v) != "" {
		return finding
	}
	return finding.Run(stuck.ReplacePod)
}

// warnings passes on the planner's, with one finding for each code.
func warnings(v preview.Preview) (found []model.Finding) {
	if v.Patched {
		const fix = "Put them in what the request generates, or give the Stack a profile in the policy and release it. Then take the patch out."
		found = one(plan.ShadowedSize, v.Ref, fix, "has sizes in its resources that Kratix cannot see, so ours override them")
	}
	for _, warning := range v.Warnings {
		warning = warning.WithFix()
		next := model.NewFinding(warning.Code, v.Ref, cmp.Or(warning.Fix, "Mend what the message names."), "%s", warning.Message)
		if i := slices.IndexFunc(found, func(known model.Finding) bool { return known.Code == next.Code }); i >= 0 {
			found[i].Message += ", and " + next.Message
			found[i].Fix = strings.TrimSuffix(found[i].Fix, next.Fix) + next.Fix
		} else {
			next.Message = "gets a warning: " + next.Message
			found = append(found, next)
		}
	}
	return found
}

// down says why a workspace is down. It leaves to a person any update that another eviction would cut off.
func (f *fleet) down(v preview.Preview) []model.Finding {
	found := stuck.Diagnose(v.Workspace, f.Nodes[v.Node()], f.Time)
	exposed := f.Nodes[v.Node()].Evicting() || slices.ContainsFunc(f.evictions(v), func(e model.Eviction) bool {
		return !e.Mended && (e.IsForCap() || v.NextPod().Request() == 0)
	})
	for i, finding := range found {
		if exposed && slices.ContainsFunc(finding.Commands, func(c model.Command) bool { return c.Updates }) {
			found[i].Fix, found[i].ByHand = "First mend its eviction or its node, or the update may be evicted again. "+finding.Fix, true
		}
	}
	return found
}
