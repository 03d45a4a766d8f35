package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// demand is what one workspace asks of the nodes.
type demand struct {
	owner Ref
	// node is empty unless it has a pod there.
	node string
	// request is what its pod has or would have now, and policyRequest what the policy gives it.
	request, policyRequest int64
	// use is its peak so far. expect raises it to what it will be.
	use       int64
	installed bool
	kin       kin
	// wantsPod is false for a DevWorkspace that is stopped. reclaimed says that it has a pod only while it updates.
	wantsPod, reclaimed bool
}

// kin is what workspaces have in common that are likely to use as much as each other.
type kin struct {
	isPulumi      bool
	profile       string
	policyRequest int64
}

// demand returns what the workspace asks of the nodes.
func (a *assessment) demand() demand {
	d := demand{
		owner:         a.podOwner(),
		request:       a.nextPod().Request(),
		policyRequest: a.wouldGet.Request(),
		installed:     a.installed(),
		kin:           kin{a.isPulumi(), a.result.Profile, a.wouldGet.Request()},
		wantsPod:      !a.gone && (a.isPulumi() || a.pod != nil || a.failedForDisk),
		reclaimed:     a.reclaimed(),
	}
	if a.pod != nil {
		d.node = a.pod.node
	}
	if a.use != nil {
		d.use = a.use.Total
	}
	return d
}

// expect gives each workspace that has not installed the median use of its kin that have.
// If none has, a pod without a request is taken to need what the policy would give it.
// A request that a pod has is no such guess, as it may be high in order to protect the node.
func expect(demands []demand) {
	uses := map[kin][]int64{}
	for _, d := range demands {
		if d.installed {
			uses[d.kin] = append(uses[d.kin], d.use)
		}
	}
	medians := map[kin]int64{}
	for k := range uses {
		medians[k] = percentile(uses[k], 50)
	}
	for i, d := range demands {
		median, known := medians[d.kin]
		switch {
		case d.installed:
		case known:
			demands[i].use = max(d.use, median)
		case d.request == 0:
			demands[i].use = max(d.use, d.policyRequest)
		}
	}
}

// judgeNodes reports on each node that runs a workspace, did in some sample, or has evicted one and is still short.
func (f *Fleet) judgeNodes(demands []demand, evictors map[string]bool) []Node {
	expect(demands)
	byOwner := map[Ref]demand{}
	running := map[string]map[Ref]podSample{}
	for _, d := range demands {
		byOwner[d.owner] = d
		if running[d.node] == nil {
			running[d.node] = map[Ref]podSample{}
		}
		running[d.node][d.owner] = podSample{}
	}
	// Those that wait for a node get one before any other moves.
	waiting := slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return !d.wantsPod || d.node != "" })
	placed := slices.DeleteFunc(slices.Clone(demands), func(d demand) bool { return d.node == "" })
	for i, d := range placed {
		// With no request to stop them, the bare pods of a large fleet would put every node at risk.
		placed[i].request = cmp.Or(d.request, d.policyRequest)
	}
	queue := slices.Concat(waiting, slices.DeleteFunc(placed, func(d demand) bool { return d.request == 0 }))

	nodes := []Node{}
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		n := f.nodes[name]
		// A node that was not measured is known to hold only the pods that name it.
		disk := cmp.Or(n.disk, &nodeDisk{pods: running[name]})
		if len(disk.pods) == 0 && (!n.underPressure || !evictors[name]) {
			continue
		}
		judged := n.describe(name, len(disk.pods))
		room, uncertain, known := f.roomOn(name)
		if known {
			judged.RoomBytes, judged.UncertainBytes = &room, uncertain
			judged.forecast(n, disk, byOwner, queue)
		}
		judged.AtRisk = judged.Evicting || judged.shortfall() > 0
		nodes = append(nodes, judged)
	}
	slices.SortStableFunc(nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(b.urgency(), a.urgency()), cmp.Compare(b.shortfall(), a.shortfall()))
	})
	return nodes
}

// describe gives what was measured of a node.
func (n *node) describe(name string, workspaces int) Node {
	described := Node{Name: name, Workspaces: workspaces, AllocatableBytes: n.allocatable, Evicting: n.underPressure}
	if n.disk != nil {
		described.FreeBytes = &n.disk.rootFree
		described.UsedBytes = &n.disk.workspaceBytes
		described.ThresholdBytes = &n.disk.tightest.threshold
		described.DefaultThresholds = n.thresholds == defaultThresholds
		described.Evicting = n.underPressure || n.disk.headroom < 0
		described.tightest = n.disk.tightest
	}
	return described
}

// forecast works out what a node's workspaces will use, with those of the queue that the scheduler would still place there.
func (n *Node) forecast(listed *node, disk *nodeDisk, byOwner map[Ref]demand, queue []demand) {
	expected, requested := disk.foreignBytes, disk.foreignBytes
	var mayTake int64
	for owner, there := range disk.pods {
		d := byOwner[owner]
		expected = plan.Sum(expected, max(there.used, d.use))
		requested = plan.Sum(requested, d.request)
		mayTake = plan.Sum(mayTake, max(0, cmp.Or(d.request, d.policyRequest)-there.used))
	}
	for _, d := range queue {
		if listed.cordoned || int64(n.Workspaces+n.MoreWorkspaces) >= listed.maxPods {
			break
		}
		_, isHere := disk.pods[d.owner]
		if isHere || d.request > max(0, listed.allocatable-requested) {
			continue
		}
		n.MoreWorkspaces++
		requested += d.request
		expected = plan.Sum(expected, d.use)
	}
	n.ExpectedBytes = &expected
	if n.UsedBytes != nil {
		n.MayTakeBytes = &mayTake
	}
}

// finding words the risk of a node that is at risk.
func (n Node) finding() Finding {
	advice := "Roll out the policy that audit --suggest prints: its request lets no more workspaces land than there is room for. " +
		"If that is not enough, free or add disk there, or make the scheduler's count true with systemReserved.ephemeral-storage in the kubelet's configuration."
	var message string
	switch {
	case n.tightest.free < n.tightest.threshold:
		message = fmt.Sprintf("evicts now: its %s has %s free, below the kubelet's threshold of %s", n.tightest.name, amount(n.tightest.free), amount(n.tightest.threshold))
	case n.Evicting:
		message = "reports DiskPressure, which by default lasts until five minutes after it last ran short of disk or inodes"
	default:
		who := "its " + report.Plural(n.Workspaces, "workspace")
		if n.MoreWorkspaces > 0 {
			who += fmt.Sprintf(", and %d more that the scheduler would place there,", n.MoreWorkspaces)
		}
		message = fmt.Sprintf("evicts once workspaces use %s, and %s will use %s", amount(*n.RoomBytes), who, amount(*n.ExpectedBytes))
		if n.UncertainBytes > 0 {
			message += fmt.Sprintf("; installs are in progress, so there may be room for up to %s more", amount(n.UncertainBytes))
		}
	}
	return newFinding(plan.NodeAtRisk, Ref{Kind: "Node", Name: n.Name}, fix{advice: advice}, message)
}

// unsafeNodes returns the nodes that are at risk, and those of which that is unknown.
func (f *Fleet) unsafeNodes(judged []Node) map[string]bool {
	unsafe := map[string]bool{}
	_, unlisted := f.unread[theNodes]
	for name := range f.nodes {
		unsafe[name] = unlisted
	}
	for _, n := range judged {
		unsafe[n.Name] = n.AtRisk || n.RoomBytes == nil
	}
	return unsafe
}
