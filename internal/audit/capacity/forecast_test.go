package capacity

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

const gib = 1 << 30

// fleet is a snapshot with the previews of its workspaces, which keep the sizes that they have.
type fleet struct {
	model.Snapshot
	previews []preview.Preview
}

// addNode adds a node on which all disk in use is unexplained until a workspace is added.
func (f *fleet) addNode(name string, allocatable, room int64) {
	if f.Nodes == nil {
		f.Nodes = map[string]model.Node{}
	}
	disk := &model.Disk{Headroom: room, Unexplained: allocatable - room, Pods: map[model.Ref]model.PodSample{}}
	f.Nodes[name] = model.Node{Listed: true, Allocatable: allocatable, MaxPods: 110, Room: storage.Bytes(room), Disk: disk}
}

func (f *fleet) add(node string, request, use int64, installed bool) model.Ref {
	ref := model.Ref{Kind: "Stack", Namespace: "team", Name: fmt.Sprint(len(f.previews))}
	pod := plan.Pod{Containers: []plan.Container{{Name: "pulumi", Request: storage.Bytes(request)}}}
	w := model.Workspace{Ref: ref, Pod: &model.Pod{Node: node, Disk: pod}, Use: &model.Use{Total: use, Whole: true, Installed: installed}}
	f.previews = append(f.previews, preview.Preview{Workspace: w, Has: pod, WouldGet: pod})
	disk := f.Nodes[node].Disk
	disk.Pods[ref] = model.PodSample{Used: use, Initialized: installed, Settled: installed}
	disk.Used, disk.Headroom = disk.Used+use, disk.Headroom-use
	return ref
}

func (f *fleet) forecast(t *testing.T, node string) Forecast {
	for _, forecast := range Forecasts(&f.Snapshot, f.previews) {
		if forecast.Name == node {
			return forecast
		}
	}
	t.Fatalf("there is no forecast for %s", node)
	return Forecast{}
}

func TestSharesAreOfRealRoom(t *testing.T) {
	for _, tc := range []struct {
		reason string
		// The node has 90 GiB allocatable, and room for 30. It has three workspaces.
		request, use, wantShare int64
	}{
		{"a node with room to spare holds nobody to a share", 30 * gib, 5 * gib, 0},
		{"on one that fills, an inflated request stands for less", 30 * gib, 8 * gib, 9 * gib},
		{"and a small one for more", 2 * gib, 8 * gib, 9 * gib},
		{"one that evicts is past warning", 30 * gib, 11 * gib, 0},
	} {
		var f fleet
		f.addNode("node", 90*gib, 30*gib)
		ref := f.add("node", tc.request, tc.use, true)
		f.add("node", tc.request, tc.use, true)
		f.add("node", tc.request, tc.use, true)
		if got := f.forecast(t, "node").Shares[ref]; got < tc.wantShare-1 || got > tc.wantShare {
			t.Errorf("%s: want a share of %d, got %d", tc.reason, tc.wantShare, got)
		}
	}
}

func TestSomeWorkspacePassesItsShareBeforeTheNodeEvicts(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 28))
		weights, total := make([]float64, 1+random.IntN(10)), 0.0
		for i := range weights {
			weights[i] = random.Float64()
			total += weights[i]
		}
		var f fleet
		room := (10 + random.Int64N(80)) * gib
		f.addNode("node", 90*gib, room)
		for _, weight := range weights {
			f.add("node", (1+random.Int64N(9))*gib, int64(0.91*float64(room)*weight/total), true)
		}
		forecast, over := f.forecast(t, "node"), false
		for _, v := range f.previews {
			share, bounded := forecast.Shares[v.Ref]
			over = over || bounded && v.Peak() > share
		}
		if !over || !forecast.AtRisk || forecast.Evicting {
			t.Errorf("seed %d: at 91%% of its room, want a node at risk and a workspace above its share, got %+v", seed, forecast)
		}
	}
}

func TestLargePeersGiveANodeNoRoom(t *testing.T) {
	var f fleet
	f.addNode("small", 18*gib, 5*gib)
	f.addNode("large", 198*gib, 150*gib)
	for range 3 {
		f.add("large", 0, 10*gib, true)
	}
	for range 8 {
		f.add("small", 0, gib/4, false)
	}
	got := f.forecast(t, "small")
	if *got.RoomBytes != 5*gib || *got.RoomBytes+got.UncertainBytes > 18*gib || !got.AtRisk {
		t.Errorf("want room for 5 GiB, never more than its disk, and a risk; got %d and %+v", *got.RoomBytes, got)
	}
}

func TestPeersShareARequest(t *testing.T) {
	var f fleet
	f.addNode("node", 900*gib, 900*gib)
	for _, use := range []int64{1, 2, 9} {
		f.add("node", 4*gib, use*gib, true)
	}
	f.add("node", 4*gib, 0, false)
	f.add("node", 50*gib, 40*gib, true)
	medians := Medians(f.previews)
	if usual, large := medians[PeersOf(f.previews[3])], medians[PeersOf(f.previews[4])]; usual != 2*gib || large != 40*gib {
		t.Errorf("want the medians of those that have installed, 2 and 40 GiB, got %d and %d bytes", usual, large)
	}
}
