package audit

import (
	"errors"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// measurement is what sizing needs of one workspace.
type measurement struct {
	*workspace
	profile  string
	defaults storage.Defaults
	// nameable says that a profile can match it by name.
	nameable bool
	// plannedNamespace is the namespace that a profile sees. It is empty if the workspace gets one only after our step.
	plannedNamespace string
	// installed says that total is the peak of a whole install.
	installed bool
	total     int64
	// getsRequest says that the policy gives its request. mayGetRequest says that it has one of unknown origin.
	getsRequest, mayGetRequest bool
	// peaks has, for each cap that it gets from the policy, the most that the cap has had to hold.
	peaks map[plan.Field]int64
	// evicted says that one of those caps has evicted it, and outgrown that the policy has not raised that cap enough.
	evicted, outgrown bool
}

// measurement returns the figures to size by.
func (a *assessment) measurement() measurement {
	// The function never sees a name that Crossplane generates.
	generated := object.StringAt(a.result.Object, "metadata", "generateName") != "" && !a.result.HasRecord() && !a.sizedAtAdmission()
	m := measurement{
		workspace:        a.workspace,
		profile:          a.result.Profile,
		defaults:         a.defaults,
		nameable:         a.result.Name != "" && !generated,
		plannedNamespace: a.result.Namespace,
		installed:        a.installed(),
		getsRequest:      a.given[a.requestPlace()],
		mayGetRequest:    a.isUnrecorded(a.requestPlace()) && a.defaults.Request.Set,
		peaks:            map[plan.Field]int64{},
	}
	var use Usage
	if a.use != nil {
		use = a.use.Usage
	}
	m.total = use.Total
	note := func(at place, bytes int64) {
		if a.takesFromPolicy(at) && bytes > 0 {
			m.peaks[at.field] = max(m.peaks[at.field], bytes)
		}
	}
	limit := a.placeToRaise(podLimit)
	note(limit, use.Total)
	for _, dir := range a.wouldGet.EmptyDirs {
		used, known := use.Volumes[dir.Name]
		if !known {
			used = use.Total
		}
		note(place{plan.SizeLimit, dir.Name}, used)
	}
	// An evicted pod took more than its cap, whatever its successor shows so far.
	for _, e := range a.evictions {
		at := a.placeToRaise(e.place())
		if !e.isForCap() || !a.takesFromPolicy(at) {
			continue
		}
		m.evicted = true
		m.outgrown = m.outgrown || defaultFor(a.defaults, at.field).Bytes/capFactor < e.CapBytes
		note(at, e.CapBytes)
		if e.Cause == VolumeSizeLimit {
			note(limit, plan.Sum(e.CapBytes, max(0, use.Total-use.Volumes[e.Name])))
		}
	}
	return m
}

// takesFromPolicy reports whether a cap follows the policy's value, or may. A size
// limit follows the pod's limit instead, if that is the workspace's own.
func (a *assessment) takesFromPolicy(at place) bool {
	gets := func(at place) bool {
		return defaultFor(a.defaults, at.field).Set && (a.given[at] || a.isUnrecorded(at))
	}
	limit := a.placeToRaise(podLimit)
	ownLimit := limit.bytesIn(a.wouldGet) > 0 && !gets(limit)
	return gets(at) && (at.field != plan.SizeLimit || !ownLimit)
}

// requestBasis returns the workspaces whose use sizes a request: those that get it, once
// they have installed. If there are none, it returns those that may have got it unrecorded.
func requestBasis(group []measurement) []measurement {
	basis := slices.DeleteFunc(slices.Clone(group), func(m measurement) bool { return !m.installed || !m.getsRequest })
	if len(basis) > 0 {
		return basis
	}
	return slices.DeleteFunc(slices.Clone(group), func(m measurement) bool { return !m.installed || !m.mayGetRequest })
}

func totalsOf(group []measurement) []int64 {
	totals := make([]int64, len(group))
	for i, m := range group {
		totals[i] = m.total
	}
	return totals
}

// Suggest returns the text of a policy that is the given one, sized for the fleet.
// Given its own result, it returns that unchanged.
func (f *Fleet) Suggest(given *policy.Policy) ([]byte, error) {
	s := &sizer{fleet: f, draft: newDraft(given), policy: given, scarcity: f.scarcity(), sizes: map[setting]int64{}}
	installed, evicted := 0, false
	for _, w := range f.workspaces {
		a := f.assess(w, given)
		if a.result.Skipped {
			continue
		}
		m := a.measurement()
		s.measured = append(s.measured, m)
		evicted = evicted || m.evicted
		if m.installed {
			installed++
		}
	}
	if installed == 0 && !evicted {
		return nil, errors.New("cannot suggest a policy, as nothing was measured: " + f.whyNothingMeasured(len(s.measured)))
	}
	if err := s.addProfiles(); err != nil {
		return nil, err
	}
	s.resize()
	s.keepValid()
	s.holdChanges(given)

	suggested, err := s.draft.load()
	if err != nil {
		return nil, err
	}
	header := comment(f.describeOutcome(f.Judge(suggested), installed, s.scarcity)...)
	return append([]byte(header+"\n"), s.draft.encode()...), nil
}

// holdChanges keeps the new sizes from running every Stack at once, unless the given policy asks for that.
func (s *sizer) holdChanges(given *policy.Policy) {
	note := "A changed size runs pulumi up, so in Crossplane and Kratix existing Stacks keep theirs until their spec changes, or release names them. " +
		"To give all of them the new sizes now, add release: [{percent: 100}]."
	rollout := policy.OnChange
	switch {
	case object.StringAt(given.Document, "rollout") == string(policy.Immediate):
		rollout = policy.Immediate
		note = "Each Stack whose size changes runs pulumi up at once. With OnChange, it would wait until its spec changes."
	case !object.Absent(object.Lookup(given.Document, "release")):
		note += " Those that this policy's release list already matches get the new sizes at once."
	}
	s.draft.set("rollout", text(string(rollout))).HeadComment = comment(note)
}

// whyNothingMeasured gives the first cause that an owner could act on.
func (f *Fleet) whyNothingMeasured(notSkipped int) string {
	gaps := f.describeGaps()
	switch {
	case len(gaps) > 0:
		return gaps[0]
	case len(f.workspaces) == 0:
		return "found no Stacks, Workspaces or DevWorkspaces; check --context and --namespace"
	case notSkipped == 0:
		return "the policy skips every workspace"
	case len(f.pods) > 0:
		return "no workspace has been measured since it installed, which can take the kubelet two minutes; try again, or add --for"
	}
	return "no workspace has a running pod; use --for to sample while updates run"
}
