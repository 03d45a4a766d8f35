package audit

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// Judge reports on the fleet under a policy.
func (f *Fleet) Judge(p *policy.Policy) *Report {
	r := &Report{Version: formatVersion, Namespace: f.namespace, Samples: f.samples, Workspaces: []Workspace{}, Findings: []Finding{}, Unknown: f.describeGaps()}
	if f.history != nil {
		r.History = f.history.Found
	}

	room := &clusterRoom{largestNode: f.largestNode(), growth: map[quotaEntry]int64{}}
	var demands []demand
	findings := map[Ref][]Finding{}
	evicted, evictors := map[Ref]bool{}, map[string]bool{}
	for _, w := range f.workspaces {
		a := f.assess(w, p)
		a.check(room)
		findings[w.Ref] = a.findings
		demands = append(demands, a.demand())
		r.Workspaces = append(r.Workspaces, a.describe())
		for _, e := range a.evictions {
			evicted[w.Ref], evictors[e.Node] = true, true
		}
	}

	r.Nodes = f.judgeNodes(demands, evictors)
	for _, n := range r.Nodes {
		if n.AtRisk {
			r.Findings = append(r.Findings, n.finding())
		}
	}
	r.fit = f.fit(demands)
	if len(r.fit.left) > 0 {
		advice := "Unless these are the sizes that audit --suggest gives, start from those. " + r.fit.waysOut()
		r.Findings = append(r.Findings, newFinding(plan.WouldNotFit, Ref{Kind: "Fleet"}, fix{advice: advice}, r.fit.describe()))
	}
	unsafe := f.unsafeNodes(r.Nodes)
	for i, w := range f.workspaces {
		if !evicted[w.Ref] {
			continue
		}
		// Planning it again is cheaper than keeping every decoded object of a fleet-wide incident.
		a := f.assess(w, p)
		a.findings = findings[w.Ref]
		a.checkEvictions(unsafe)
		findings[a.Ref] = a.findings
		for _, e := range a.evictions {
			r.Workspaces[i].Evictions = append(r.Workspaces[i].Evictions, e.Eviction)
		}
	}

	slices.SortStableFunc(r.Workspaces, func(a, b Workspace) int {
		return cmp.Or(cmp.Compare(b.fill(), a.fill()), cmp.Compare(orZero(b.UsedBytes), orZero(a.UsedBytes)))
	})
	// Within a code, warnings come before notes, and then the fullest come first.
	for _, w := range r.Workspaces {
		for _, finding := range findings[w.Ref] {
			if len(r.fit.left) > 0 {
				finding = finding.afterFit()
			}
			r.Findings = append(r.Findings, finding)
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank(a.Code), rank(b.Code)), cmp.Compare(a.Code, b.Code), cmp.Compare(b.Severity, a.Severity))
	})
	return r
}

// check makes every finding that does not depend on how the nodes fare.
func (a *assessment) check(room *clusterRoom) {
	if a.gone {
		a.checkUse()
		return
	}
	a.checkRefusal(room)
	a.checkUse()
	a.checkDefaults()
	a.checkPlan()
	a.checkScheduling()
	a.checkInstall()
	a.checkLock()
	a.checkUpdate()
	a.checkSync()
}

// describe gives the workspace's entry in the report.
func (a *assessment) describe() Workspace {
	w := Workspace{
		Ref:             a.Ref,
		Gone:            a.gone,
		Installed:       a.installed(),
		Unknown:         a.fleet.whyUnknown(a.workspace),
		Profile:         a.result.Profile,
		Skipped:         a.result.Skipped,
		HasRecord:       a.result.HasRecord() || a.sizedAtAdmission(),
		UnrecordedSizes: a.hasUnrecordedSizes(),
		Sizes:           sizesOf(a.has),
		Policy:          sizesOf(a.wouldGet),
	}
	if a.pod != nil {
		w.Pod = a.pod.name
		w.Node = a.pod.node
	}
	if a.use == nil {
		return w
	}
	w.VolumeUsedBytes = a.use.Volumes
	if !a.use.whole {
		return w
	}
	w.UsedBytes = &a.use.Total
	w.ContainerUsedBytes = a.use.Containers
	caps := gauges(a.has, a.use)
	uncapped := len(caps) == 0
	if uncapped {
		caps = a.policyGauges()
	}
	if len(caps) > 0 {
		w.Fullest = &Cap{Name: caps[0].String(), FromPolicy: uncapped, UsedBytes: caps[0].used, SizeBytes: caps[0].size}
	}
	return w
}

// largestNode returns the most allocatable disk that any node has.
func (f *Fleet) largestNode() int64 {
	var largest int64
	for _, n := range f.nodes {
		largest = max(largest, n.allocatable)
	}
	return largest
}
