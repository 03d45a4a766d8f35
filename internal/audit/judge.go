package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Judge reports on the fleet under a policy.
func (f *Fleet) Judge(p *policy.Policy) *Report {
	r := &Report{
		Version:    formatVersion,
		Namespace:  f.namespace,
		Samples:    f.samples,
		Workspaces: []Workspace{},
		Nodes:      []Node{},
		Findings:   []Finding{},
		Unknown:    f.describeGaps(),
	}
	if f.history != nil {
		r.History = f.history.Found
		r.Unknown = append(r.Unknown, f.history.Unknown...)
	}
	g := &clusterRoom{largestNode: f.largestNode(), growth: map[quotaEntry]int64{}}
	// Admission leaves no mark on a workspace, so one that has no pod can't show it.
	admissionInUse := slices.ContainsFunc(slices.Collect(maps.Values(f.pods)), func(p *pod) bool { return p.admitted != nil })
	// expected is how much disk each workspace may take.
	expected := map[Ref]int64{}
	findings := map[Ref][]Finding{}
	for _, w := range f.workspaces {
		a := f.assess(w, p)
		a.checkRefusal(g)
		a.checkUse()
		if a.pod != nil || a.result.HasRecord() || !admissionInUse {
			a.checkDefaults()
		}
		a.checkEviction()
		a.checkInstall()
		r.Workspaces = append(r.Workspaces, a.describe())
		findings[w.Ref] = a.findings
		// A pod with no request has no bound, so the policy's request stands in.
		expected[w.podOwner()] = cmp.Or(a.has.request(), a.wouldGet.request())
	}
	f.judgeNodes(r, expected)
	slices.SortStableFunc(r.Workspaces, func(a, b Workspace) int {
		return cmp.Or(cmp.Compare(b.fill(), a.fill()), cmp.Compare(orZero(b.UsedBytes), orZero(a.UsedBytes)))
	})
	// Within a code, the fullest come first.
	for _, w := range r.Workspaces {
		r.Findings = append(r.Findings, findings[w.Ref]...)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(rank(a.Code), rank(b.Code)) })
	return r
}

// describe gives the workspace's entry in the report.
func (a *assessment) describe() Workspace {
	w := Workspace{
		Ref:         a.Ref,
		Profile:     a.result.Profile,
		Skipped:     a.result.Skipped,
		HasRecord:   a.result.HasRecord() || a.sizedAtAdmission(),
		Sizes:       a.has.sizes(),
		Policy:      a.wouldGet.sizes(),
		countsAsOwn: a.countsAsOwn(),
	}
	if a.pod != nil {
		w.Pod = a.pod.name
		w.Node = a.pod.node
		w.Unknown = a.pod.unknown
	}
	if a.use == nil {
		return w
	}
	w.UsedBytes = &a.use.Total
	w.VolumeUsedBytes, w.ContainerUsedBytes = a.use.Volumes, a.use.Containers
	caps := a.has.gauges(a.use)
	uncapped := len(caps) == 0
	if uncapped {
		caps = a.policyGauges()
	}
	if len(caps) > 0 {
		w.Fullest = &Cap{Name: caps[0].String(), FromPolicy: uncapped, UsedBytes: caps[0].used, SizeBytes: caps[0].size}
	}
	return w
}

// sizes gives the pod's sizes as the report has them.
func (l *layout) sizes() Sizes {
	s := Sizes{RequestBytes: l.request(), LimitBytes: l.limit(), SizeLimitBytes: map[string]int64{}}
	for _, dir := range l.emptyDirs {
		s.SizeLimitBytes[dir.name] = dir.sizeLimit.Bytes
	}
	return s
}

// judgeNodes reports on each node that runs a workspace, or did in some sample.
func (f *Fleet) judgeNodes(r *Report, expected map[Ref]int64) {
	running := map[string]int{}
	for _, w := range r.Workspaces {
		running[w.Node]++
	}
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		disk := f.nodes[name].disk
		n := Node{Name: name, Workspaces: running[name], AllocatableBytes: f.nodes[name].allocatable}
		if disk == nil {
			if n.Workspaces > 0 {
				r.Nodes = append(r.Nodes, n)
			}
			continue
		}
		var mayTake int64
		for owner, used := range disk.used {
			mayTake = storage.Sum(mayTake, max(0, expected[owner]-used))
		}
		n.Workspaces = len(disk.used)
		n.FreeBytes = &disk.free
		n.UsedBytes = &disk.workspaceBytes
		n.MayTakeBytes = &mayTake
		n.AtRisk = disk.free < mayTake
		r.Nodes = append(r.Nodes, n)
	}
	slices.SortStableFunc(r.Nodes, func(a, b Node) int { return cmp.Compare(b.shortfall(), a.shortfall()) })
	for _, n := range r.Nodes {
		if n.AtRisk {
			r.Findings = append(r.Findings, Finding{
				Code:     plan.NodeAtRisk.Name,
				Severity: plan.Warning,
				Ref:      Ref{Kind: "Node", Name: n.Name},
				Message:  fmt.Sprintf("has %s free, and its %s may still take %s", amount(*n.FreeBytes), report.Plural(n.Workspaces, "workspace"), amount(*n.MayTakeBytes)),
				Fix: "Place fewer workspaces there: audit --suggest gives a request that allows for the disk that images take. " +
					"To make the scheduler's count true, reserve that disk under systemReserved.ephemeral-storage in the kubelet's configuration.",
			})
		}
	}
}

// describeGaps says what could not be measured, with one sentence for each reason.
func (f *Fleet) describeGaps() []string {
	nodes := map[string][]string{}
	for _, w := range f.workspaces {
		p := f.pods[w.podOwner()]
		if p != nil && p.unknown != "" {
			nodes[p.unknown] = append(nodes[p.unknown], p.node)
		}
	}
	gaps := []string{}
	for _, reason := range slices.Sorted(maps.Keys(nodes)) {
		names := slices.Compact(slices.Sorted(slices.Values(nodes[reason])))
		gaps = append(gaps, fmt.Sprintf("the use of %s on %s is unknown: %s", report.Plural(len(nodes[reason]), "workspace"), someOf(names), reason))
	}
	if len(f.missed) > 0 {
		gaps = append(gaps, fmt.Sprintf("%s failed, so peaks may be higher: %s", report.Plural(len(f.missed), "sample"), f.missed[0]))
	}
	return gaps
}

// someOf lists the first few names.
func someOf(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// largestNode returns the most allocatable disk that any node has.
func (f *Fleet) largestNode() int64 {
	var largest int64
	for _, n := range f.nodes {
		largest = max(largest, n.allocatable)
	}
	return largest
}
