package audit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage/binpack"
)

// longestWait is how long a pod may wait for a node, which an autoscaler may be starting.
const longestWait = 10 * time.Minute

// noDisk matches the scheduler's words for a node that lacks disk, or that is tainted as full.
var noDisk = regexp.MustCompile(`Insufficient ephemeral-storage|node\.kubernetes\.io/disk-pressure`)

// reclaimAdvice gives a way out of a shortage of nodes, with its cost.
const reclaimAdvice = "Or set defaults.workspaceReclaimPolicy: Delete in the policy, so that each Stack frees its pod after an update that succeeds, and they take turns. " +
	"That costs a fresh install before every update, and one pulumi up for each Stack that gets it. Admission cannot set it, so put it in the spec of any Stack that only admission sizes."

// checkScheduling finds a pod that no node has disk for.
func (a *assessment) checkScheduling() {
	const addDisk = "Add a node, or relieve those at risk. If the request is more than it needs, audit --suggest gives a lower one."
	request := size(a.has.Request())
	if a.failedForDisk {
		a.report(plan.Unschedulable, addDisk+" Then start it again.", "failed to start, as no node had disk for its request of %s", request)
		return
	}
	if !a.waitsForDisk() {
		return
	}
	advice := addDisk
	if a.reclaimed() {
		advice += " A Stack keeps its pod while it is held or its update fails, so mend those too."
	} else if a.isPulumi() {
		advice += " " + reclaimAdvice
	}
	a.report(plan.Unschedulable, advice, "has waited for a node with disk since %s; its request is %s", clock(a.pod.unplaced.LastTransitionTime.Time), request)
}

func (a *assessment) waitsForDisk() bool {
	if a.pod == nil || a.pod.unplaced == nil || a.fleet.now.Sub(a.pod.unplaced.LastTransitionTime.Time) <= longestWait {
		return false
	}
	message := a.pod.unplaced.Message
	// Newer schedulers do not name the taint.
	unnamedTaint := strings.Contains(message, "untolerated taint(s)")
	return noDisk.MatchString(message) || unnamedTaint && slices.ContainsFunc(slices.Collect(maps.Values(a.fleet.nodes)), func(n *node) bool { return n.underPressure })
}

// fit says whether today's nodes hold the requests that a policy gives, by disk alone.
type fit struct {
	nodes                  int
	requested, allocatable int64
	// reclaimed counts the Stacks that take turns. They need room for only one at a time.
	reclaimed int
	// left has the requests that find no node. canReclaim says that Stacks which keep their pods take some of the room.
	left       []int64
	canReclaim bool
	// usualNode is the allocatable disk of the node that a workspace is most likely to be on.
	usualNode int64
}

// fit leaves each pod whose request does not grow where it is, and places the others, the largest first.
func (f *Fleet) fit(demands []demand) fit {
	hosts := map[string]int{}
	for _, d := range demands {
		hosts[d.node]++
	}
	var result fit
	var disks []int64
	room := map[string]int64{}
	for name, n := range f.nodes {
		// We don't see what pods tolerate, so a node that is set aside counts only if a workspace is there.
		if n.address != nil && (hosts[name] > 0 || !n.cordoned && !n.tainted) {
			room[name] = n.allocatable
			result.allocatable = plan.Sum(result.allocatable, n.allocatable)
			disks = append(disks, slices.Repeat([]int64{n.allocatable}, hosts[name])...)
		}
	}
	if len(room) == 0 {
		// An autoscaler makes the first node only once a pod waits, and its size is unknown.
		return result
	}
	if len(disks) == 0 {
		disks = slices.Collect(maps.Values(room))
	}
	result.nodes, result.usualNode = len(room), percentile(disks, 50)

	var moving []int64
	var turn int64
	for _, d := range demands {
		switch {
		case !d.wantsPod || d.policyRequest == 0:
			continue
		case d.reclaimed:
			result.reclaimed++
			turn = max(turn, d.policyRequest)
			continue
		case d.policyRequest <= d.request && d.policyRequest <= room[d.node]:
			room[d.node] -= d.policyRequest
		default:
			moving = append(moving, d.policyRequest)
		}
		result.requested = plan.Sum(result.requested, d.policyRequest)
		result.canReclaim = result.canReclaim || d.kin.isPulumi
	}
	if turn > 0 {
		moving = append(moving, turn)
		result.requested = plan.Sum(result.requested, turn)
	}
	result.left = placeOn(slices.Sorted(maps.Values(room)), moving)
	return result
}

// placeOn puts each request, the largest first, in the first room that holds it. It returns those that find none.
func placeOn(rooms, requests []int64) (left []int64) {
	slices.SortFunc(requests, func(a, b int64) int { return cmp.Compare(b, a) })
	for _, request := range requests {
		i := slices.IndexFunc(rooms, func(room int64) bool { return room >= request })
		if i < 0 {
			left = append(left, request)
		} else {
			rooms[i] -= request
		}
	}
	return left
}

// describe continues a sentence that starts with "The fleet".
func (f fit) describe() string {
	text := "would request " + amount(f.requested)
	if f.reclaimed > 0 {
		text += fmt.Sprintf(", with one turn for %s that the operator reclaims", report.Plural(f.reclaimed, "Stack"))
	}
	text += fmt.Sprintf(", of %s that is allocatable on %s", amount(f.allocatable), report.Plural(f.nodes, "node"))
	if len(f.left) == 0 {
		return text + ". That fits, by disk alone"
	}
	return text + fmt.Sprintf(". That does not fit: %s would wait for good", report.Plural(len(f.left), "workspace"))
}

// waysOut gives each way to make the fleet fit, with its cost.
func (f fit) waysOut() string {
	if f.allocatable == 0 {
		return "No node publishes allocatable ephemeral-storage, so no pod that requests it can be placed. " +
			"Turn on localStorageCapacityIsolation in the kubelet's configuration, or set the policy's request and limit to none."
	}
	// A request that is too large for the usual node needs a larger one.
	disk := max(f.usualNode, f.left[0])
	needed := binpack.Fit(f.left, disk).Needed
	advice := fmt.Sprintf("Add %s with %s of allocatable disk, or let an autoscaler do so.", report.Plural(needed, "more node"), amount(disk))
	if f.canReclaim && disk == f.usualNode {
		advice += " " + reclaimAdvice
	}
	return advice
}

// afterFit warns against a fix that rolls out the policy, for a fleet that would not fit under it.
func (f Finding) afterFit() Finding {
	if slices.Contains([]string{plan.NoRequest.Name, plan.Stale.Name, plan.Held.Name}, f.Code) || f.fix.raisesRequest {
		f.fix.advice = "First mend WouldNotFit, starting from audit --suggest, as this policy would leave workspaces without a node. " + f.fix.advice
		f.Fix = f.fix.String()
	}
	return f
}
