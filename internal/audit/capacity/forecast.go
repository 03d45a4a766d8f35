package capacity

import (
	"cmp"
	"math"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

const (
	// UsableRoom is the part of a node's room that workspaces can count on. The rest is the time to act.
	UsableRoom = 0.9
	// filling is the part of its room from which a node's workspaces are held to their shares.
	filling = 0.75
)

// Forecast is how one node will fare.
type Forecast struct {
	model.NodeRow
	// Shares has the part of the usable room that each workspace's request stands for. The scheduler counts
	// disk that isn't there, so it can be far less than the request. It is empty unless the node is filling.
	Shares map[model.Ref]int64
}

// demand is what one workspace asks of a node.
type demand struct {
	model.Ref
	// request is what the scheduler counts, and use what the workspace will come to use.
	request, use int64
	installed    bool
}

// Forecasts has each node that runs a workspace or did in some sample, and each that has evicted
// one and is still short. Those most at risk come first.
func Forecasts(s *model.Snapshot, previews []preview.Preview) []Forecast {
	medians := Medians(previews)
	demands, running, evictors := map[model.Ref]demand{}, map[string]map[model.Ref]model.PodSample{}, map[string]bool{}
	var waiting, placed []demand
	for _, v := range previews {
		d := demand{v.Ref, v.NextPod().Request(), v.Peak(), v.Installed()}
		// A request that a pod has is no guess at its use, as it may be high in order to protect the node.
		if median, known := medians[PeersOf(v)]; known && !d.installed {
			d.use = max(d.use, median)
		} else if d.request == 0 && !d.installed {
			d.use = max(d.use, v.WouldGet.Request())
		}
		demands[v.Ref] = d
		if running[v.Node()] == nil {
			running[v.Node()] = map[model.Ref]model.PodSample{}
		}
		running[v.Node()][v.Ref] = model.PodSample{}
		for _, e := range v.Evictions {
			evictors[e.Node] = true
		}
		if v.Node() == "" && v.WantsPod() {
			waiting = append(waiting, d)
		} else if d.request = cmp.Or(d.request, v.WouldGet.Request()); v.Node() != "" && d.request > 0 {
			// With no request to stop them, the bare pods of a large fleet would put every node at risk.
			placed = append(placed, d)
		}
	}

	// Those that wait for a node get one before any other moves.
	queue := slices.Concat(waiting, placed)
	var all []Forecast
	for name, n := range s.Nodes {
		// A node that was not measured is known to hold only the pods that name it.
		disk := cmp.Or(n.Disk, &model.Disk{Pods: running[name]})
		if len(disk.Pods) > 0 || n.UnderPressure && evictors[name] {
			all = append(all, forecast(name, n, disk, demands, queue))
		}
	}
	slices.SortFunc(all, func(a, b Forecast) int { return cmp.Or(cmp.Compare(b.fill(), a.fill()), cmp.Compare(a.Name, b.Name)) })
	return all
}

// fill returns the part of its room that a node's workspaces will use.
func (f Forecast) fill() float64 {
	switch {
	case f.Evicting:
		return math.Inf(1)
	case f.RoomBytes == nil:
		return 0
	}
	return float64(*f.ExpectedBytes) / float64(max(*f.RoomBytes, 1))
}

// forecast works out what a node's workspaces will use, with those of the queue that the scheduler would still place there.
func forecast(name string, n model.Node, disk *model.Disk, demands map[model.Ref]demand, queue []demand) Forecast {
	f := Forecast{NodeRow: model.NodeRow{Name: name, Workspaces: len(disk.Pods), AllocatableBytes: n.Allocatable, Evicting: n.Evicting(), AtRisk: n.Evicting()}}
	if !n.Room.Set {
		return f
	}
	expected, requested := disk.Foreign, disk.Foreign
	var mayTake, unmeasured int64
	for ref, there := range disk.Pods {
		d := demands[ref]
		use := max(there.Used, d.use)
		if !there.Settled {
			// A node's free disk is fresh, but its pods' figures are late, so a new install looks like disk that is lost.
			unmeasured = plan.Sum(unmeasured, use-there.Used)
		}
		if there.Initialized && !there.Settled {
			// It has written all of that already.
			use = there.Used
		}
		expected, requested = plan.Sum(expected, use), plan.Sum(requested, d.request)
		mayTake = plan.Sum(mayTake, max(0, d.request-there.Used))
	}
	for _, d := range queue {
		if n.Cordoned || int64(f.Workspaces+f.MoreWorkspaces) >= n.MaxPods {
			break
		}
		if _, isHere := disk.Pods[d.Ref]; !isHere && d.request <= max(0, n.Allocatable-requested) {
			f.MoreWorkspaces++
			expected, requested = plan.Sum(expected, d.use), requested+d.request
		}
	}
	f.RoomBytes, f.ExpectedBytes, f.UncertainBytes = &n.Room.Bytes, &expected, min(unmeasured, disk.Unexplained)
	if n.Disk != nil {
		f.FreeBytes, f.UsedBytes, f.MayTakeBytes = &disk.Free, &disk.Used, &mayTake
		f.ThresholdBytes, f.DefaultThresholds = &disk.Tightest.Threshold, disk.GuessedThresholds
	}
	f.AtRisk = f.fill() > UsableRoom

	if f.fill() > filling && !f.Evicting {
		f.Shares = map[model.Ref]int64{}
		scale := UsableRoom * float64(n.Room.Bytes+f.UncertainBytes) / float64(max(requested, 1))
		for ref := range disk.Pods {
			if request := demands[ref].request; request > 0 {
				f.Shares[ref] = int64(scale * float64(request))
			}
		}
	}
	return f
}

// LargestNode returns the most allocatable disk that any node has.
func LargestNode(s *model.Snapshot) (largest int64) {
	for _, n := range s.Nodes {
		largest = max(largest, n.Allocatable)
	}
	return largest
}
