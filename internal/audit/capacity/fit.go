package capacity

import (
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage/binpack"
)

// Fit says whether today's nodes hold the requests that a policy gives, by disk alone.
type Fit struct {
	Nodes                  int
	Requested, Allocatable int64
	// Left has the requests that find no node, the largest first.
	Left []int64
	// MoreNodes, each with NodeDisk of allocatable disk, would hold those.
	MoreNodes int
	NodeDisk  int64
	// CanReclaim says that Stacks which keep their pods take some of the room.
	CanReclaim bool
}

// FitOf leaves each pod whose request does not grow where it is, and places the others, the largest first.
// Stacks that the operator reclaims take turns, so they need one place between them.
func FitOf(s *model.Snapshot, previews []preview.Preview) (fit Fit) {
	hosts := map[string]int{}
	for _, v := range previews {
		hosts[v.Node()]++
	}
	var disks []int64
	rooms := map[string]int64{}
	for name, n := range s.Nodes {
		// We don't see what pods tolerate, so a node that is set aside counts only if a workspace is there.
		if n.Listed && (hosts[name] > 0 || !n.Cordoned && !n.Tainted) {
			rooms[name], fit.Allocatable = n.Allocatable, plan.Sum(fit.Allocatable, n.Allocatable)
			disks = append(disks, slices.Repeat([]int64{n.Allocatable}, 1+hosts[name])...)
		}
	}
	if fit.Nodes = len(rooms); fit.Nodes == 0 {
		// An autoscaler makes the first node only once a pod waits, and its size is unknown.
		return fit
	}

	var moving []int64
	var turn int64
	for _, v := range previews {
		request := v.WouldGet.Request()
		switch {
		case !v.WantsPod() || request == 0:
			continue
		case v.Reclaimed:
			turn = max(turn, request)
			continue
		case request <= v.NextPod().Request() && request <= rooms[v.Node()]:
			rooms[v.Node()] -= request
		default:
			moving = append(moving, request)
		}
		fit.Requested, fit.CanReclaim = plan.Sum(fit.Requested, request), fit.CanReclaim || v.IsPulumi()
	}
	fit.Requested = plan.Sum(fit.Requested, turn)

	free := slices.Sorted(maps.Values(rooms))
	for _, request := range slices.Backward(slices.Sorted(slices.Values(append(moving, turn)))) {
		if i := slices.IndexFunc(free, func(room int64) bool { return room >= request }); i >= 0 {
			free[i] -= request
		} else {
			fit.Left = append(fit.Left, request)
		}
	}
	if len(fit.Left) > 0 {
		// A request that is too large for the usual node needs a larger one.
		fit.NodeDisk = max(Percentile(disks, 50), fit.Left[0])
		fit.MoreNodes = binpack.Fit(fit.Left, fit.NodeDisk).Needed
	}
	return fit
}
