package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/suggest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

const insufficient = "0/1 nodes are available: 1 Insufficient ephemeral-storage."

func TestNodeAtRisk(t *testing.T) {
	// The node has 45 GiB allocatable, and by default evicts below 7.5 GiB free. Its workspace uses 2 GiB.
	tight := func(free float64, more ...func(scene)) func(scene) {
		return func(s scene) {
			s.AddNode(fleet.Node("tight", fleet.GiB(50), fleet.GiB(45)), fleet.GiB(free+2))
			s.run(s.decorated("a", ""), use(1, 1), on("tight"))
			for _, build := range more {
				build(s)
			}
		}
	}
	config := func(fields string) func(scene) { return func(s scene) { s.KubeletConfig = fields } }
	other := func(changes ...func(*corev1.Pod)) func(scene) {
		return func(s scene) { s.run(s.decorated("b", ""), use(0, 0), append(changes, installing)...) }
	}
	// Its limit of 8Gi is above all these rooms.
	const capped = "CapAboveRoom tight (note)"
	safe, atRisk := []string{capped}, []string{"NodeAtRisk tight", capped}
	crowded := []string{"NodeAtRisk tight", "OverShare a", capped}
	guessed := func(change func(*corev1.Node)) func(scene) {
		return func(s scene) {
			node := fleet.Node("tight", fleet.GiB(50), fleet.GiB(45))
			change(node)
			s.AddNode(node, fleet.GiB(7.4+2))
			s.KubeletConfig = ""
			s.run(s.decorated("a", ""), use(1, 1), on("tight"))
		}
	}
	tell(t, []story{
		{reason: "a request above use is protection, not risk", build: tight(8), want: safe, says: []string{"has room for 2.5 GiB in all, less than the limit of 8Gi for Stack team/a"}},
		{reason: "the last tenth of the room is the time to act", build: tight(7.6), want: crowded, says: []string{"systemReserved"}},
		{reason: "one disk evicts at 15%", build: tight(7.4), want: atRisk, says: []string{"evicts now: its disk has 7.4 GiB free, below the kubelet's threshold of 7.5 GiB"}},
		{reason: "so it does if the configuration cannot be read", build: tight(7.4, config("")), want: atRisk},
		{reason: "but not on EKS", build: guessed(func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = "v1.33.3-eks-3abbec1" }), want: safe},
		{reason: "or on AKS", build: guessed(func(n *corev1.Node) { n.Labels["kubernetes.azure.com/cluster"] = "group" }), want: safe},
		{reason: "a threshold that the node leaves out is off", build: tight(7.4, config(`"evictionHard":{"nodefs.available":"10%"}`)), want: safe},
		{reason: "and so is one of 100%", build: tight(1, config(`"evictionHard":{"nodefs.available":"100%"}`)), want: safe},
		{reason: "a soft one counts", build: tight(9, config(`"evictionHard":{},"evictionSoft":{"nodefs.available":"10Gi"}`)), want: atRisk},
		{reason: "one that installs will use what its peers do", build: tight(9, other(on("tight"))), want: atRisk, says: []string{"once workspaces use 3.5 GiB, and its 2 workspaces will use 4.0 GiB"}},
		{reason: "which fits here", build: tight(10, other(on("tight"))), want: safe},
		{reason: "so will one that waits", build: tight(9, other(waiting(time.Minute, insufficient))), want: crowded, says: []string{"and 1 more that the scheduler would place there"}},
		{reason: "and one that could move here", build: tight(9, other()), want: crowded},
		{
			reason: "the kubelet's own word counts, whatever is free", want: []string{"NodeAtRisk pressed"}, says: []string{"reports DiskPressure"},
			build: func(s scene) {
				node := fleet.Node("pressed", fleet.GiB(50), fleet.GiB(45))
				node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}}
				s.AddNode(node, fleet.GiB(40))
				s.run(s.decorated("a", ""), use(1, 1), on("pressed"))
			},
		},
	})
}

func TestUnmeasuredNodeHasNoRoomOfZero(t *testing.T) {
	s := newScene(t)
	node := fleet.Node("pressed", fleet.GiB(50), fleet.GiB(45))
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue}}
	s.Add(node)
	s.run(s.decorated("a", ""), use(1, 1), on("pressed"))
	r := s.read(collect.Options{Kubelet: func(context.Context, *corev1.Node, string) ([]byte, error) { return nil, context.DeadlineExceeded }}).Judge(policy.BuiltIn())
	if diff := cmp.Diff([]model.NodeRow{{Name: "pressed", Workspaces: 1, AllocatableBytes: fleet.GiB(45), Evicting: true, AtRisk: true}}, r.Nodes); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestImageDisk(t *testing.T) {
	for _, tc := range []struct {
		reason              string
		rootFree, imageFree float64
		layersOnRoot        bool
		// The pod has 1 GiB in its volume and 3 GiB in its container.
		room, inContainer float64
		says              string
	}{
		{"the root disk evicts at only 10%, and takes a quarter", 51, 90, false, 4 + 4, 0, ""},
		{"the image disk evicts at 15%, and takes the rest", 400, 18, false, 4 + 4, 0, ""},
		{"it is full", 400, 14, false, 3, 0, "its image disk has 14.0 GiB free, below the kubelet's threshold of 15.0 GiB"},
		{"one that holds only images takes nothing", 60, 16, true, 4 + 10, 3, ""},
		{"but can be full too", 60, 14, true, 3, 3, "its image disk has"},
	} {
		s := newScene(t)
		s.run(s.decorated("a", ""), use(1, 3))
		disk := func(free, capacity float64) *stats.FsStats {
			return &stats.FsStats{AvailableBytes: new(uint64(fleet.GiB(free))), CapacityBytes: new(uint64(fleet.GiB(capacity)))}
		}
		node := stats.NodeStats{Fs: disk(tc.rootFree, 500), Runtime: &stats.RuntimeStats{ImageFs: disk(tc.imageFree, 100)}}
		if tc.layersOnRoot {
			node.Runtime.ContainerFs = node.Fs
		}
		r := s.read(collect.Options{Kubelet: func(context.Context, *corev1.Node, string) ([]byte, error) {
			return json.Marshal(stats.Summary{Node: node, Pods: s.Pods["roomy"]})
		}}).Judge(policy.BuiltIn())
		got := []any{*r.Nodes[0].RoomBytes, r.Workspaces[0].ContainerUsedBytes["pulumi"], r.Nodes[0].AtRisk}
		if diff := cmp.Diff([]any{fleet.GiB(tc.room), fleet.GiB(tc.inContainer), tc.says != ""}, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", tc.reason, diff)
		}
		wantAll(t, tc.reason, strings.Join(strings.Fields(textOf(t, r)), " "), tc.says)
	}
}

// incident has 14 Stacks under a policy, on one node. As many are placed as fit, and the first have installed.
// At scale 1 it is a ninth of pulumi/pulumi-kubernetes-operator#1308.
func incident(t *testing.T, scale int64, p *policy.Policy, installed int) audited {
	const capacity, allocatable, free, install = 5890 << 20, 5300 << 20, 2590 << 20, 197 << 20
	s := scene{fleet.NewServer(t), t}
	s.AddNode(fleet.Node("node", scale*capacity, scale*allocatable), scale*free)
	var requested int64
	for i := range 14 {
		stack := s.bare(fmt.Sprint("app-", i), "")
		if p != nil {
			stack = fleet.Decorated(stack, p)
		}
		requested += model.DiskIn(fleet.PodOf(t, stack, "").Spec.Containers[0].Resources.Requests).Bytes
		switch {
		case requested > scale*allocatable:
			s.run(stack, fleet.Use{}, waiting(time.Minute, insufficient))
		case i < installed:
			s.run(stack, fleet.Use{Volume: scale * install}, on("node"))
		default:
			s.run(stack, fleet.Use{Volume: 1 << 20}, on("node"), installing)
		}
	}
	return s.read(collect.Options{})
}

func TestIncident(t *testing.T) {
	for scale, cost := range map[int64][]string{
		1: {"request: 768Mi", "8 workspaces would wait for good", "Add 2 more nodes"},
		9: {"request: 6.5Gi", "7 workspaces would wait for good", "Add 1 more node"},
	} {
		sizes := fleet.Policy(t, fmt.Sprintf("defaults: {storage: {request: %dMi, limit: %dMi, emptyDirSizeLimit: %dMi}}", 450*scale, 900*scale, 680*scale))
		suggestion := suggestFor(t, incident(t, scale, sizes, 3), sizes, suggest.Options{})
		wantAll(t, "the suggestion", said(suggestion), append(cost, "--reclaim", "a fresh install before every update")...)
		_, body, _ := strings.Cut(string(suggestion.Text), fleet.PolicyHeader)
		suggested := fleet.Policy(t, body)
		reclaiming := fleet.Policy(t, strings.Replace(body, "defaults:\n", "defaults:\n  workspaceReclaimPolicy: Delete\n", 1))
		for _, tc := range []struct {
			reason    string
			has, next *policy.Policy
			installed int
			want      []string
		}{
			{"bare, as the installs begin", nil, sizes, 0, []string{"NodeAtRisk", "WouldNotFit", "NoRequest"}},
			{"bare, once one has installed", nil, suggested, 1, []string{"NodeAtRisk", "WouldNotFit", "NoRequest"}},
			{"the built-in sizes", sizes, sizes, 1, []string{"NodeAtRisk", "WouldNotFit"}},
			{"the suggestion, as the installs begin", suggested, suggested, 0, []string{"WouldNotFit"}},
			{"and once they have ended", suggested, suggested, 14, []string{"WouldNotFit"}},
			{"the suggestion with Delete", reclaiming, reclaiming, 14, nil},
		} {
			var got []string
			for _, f := range incident(t, scale, tc.has, tc.installed).Judge(tc.next).Findings {
				if f.Code != model.CapAboveRoom {
					got = append(got, f.Code.Name)
				}
				if f.Code.Name == "NoRequest" {
					wantAll(t, "a policy that does not fit is no fix", f.Fix, "First mend WouldNotFit")
				}
			}
			if diff := cmp.Diff(tc.want, slices.Compact(got)); diff != "" {
				t.Errorf("%s, at scale %d: -want, +got:\n%s", tc.reason, scale, diff)
			}
		}
	}
}

// The node has room for 20 GiB. Each of its three workspaces has written 2 GiB, but only one has figures that say so.
func TestRoomAllowsForLateFigures(t *testing.T) {
	s := newScene(t)
	s.AddNode(fleet.Node("busy", fleet.GiB(100), fleet.GiB(75)), fleet.GiB(15+20-2-2))
	s.run(s.decorated("measured", ""), use(2, 0), on("busy"))
	s.run(s.decorated("installing", ""), use(0, 0), on("busy"), installing)
	late := s.decorated("late", "")
	s.Add(s.workspaceOf(late, "conditions: [{type: Ready, status: 'True', lastTransitionTime: '"+stamp(10*time.Second)+"'}]"))
	s.run(late, use(0, 0), on("busy"))
	s.Pods["busy"][2].VolumeStats[0].Time = ago(time.Minute)

	f := s.read(collect.Options{})
	n := f.Judge(policy.BuiltIn()).Nodes[0]
	if *n.RoomBytes != fleet.GiB(16) || n.UncertainBytes != fleet.GiB(4) {
		t.Errorf("want room for 16 GiB and perhaps 4 more, got %s and %s", words.Amount(*n.RoomBytes), words.Amount(n.UncertainBytes))
	}
	text := said(suggestFor(t, f, policy.BuiltIn(), suggest.Options{}))
	if !strings.Contains(text, "the room on busy is uncertain") || strings.Contains(text, "do not make up") {
		t.Errorf("want a warning that the room is uncertain, and none that it is too small, got:\n%s", text)
	}
}

func TestUnschedulable(t *testing.T) {
	with := func(d time.Duration, message string) func(scene) {
		return func(s scene) { s.run(s.decorated("a", ""), use(0, 0), waiting(d, message)) }
	}
	stuck := []string{"Unschedulable a"}
	tell(t, []story{
		{reason: "an autoscaler may be starting a node", build: with(9*time.Minute, insufficient)},
		{reason: "none has come", build: with(11*time.Minute, insufficient), want: stuck, says: []string{"its request is 4Gi", "workspaceReclaimPolicy: Delete"}},
		{reason: "the node is full", build: with(time.Hour, "1 node(s) had untolerated taint {node.kubernetes.io/disk-pressure: }."), want: stuck},
		{reason: "CPU is not disk", build: with(time.Hour, "0/1 nodes are available: 1 Insufficient cpu."), want: []string{"NotStarting a"}, says: []string{"Insufficient cpu", "cause other"}},
		{
			reason: "a DevWorkspace fails at once, and loses its pod", want: stuck,
			build: func(s scene) {
				s.Add(s.withStatus(fleet.Decorated(fleet.DevWorkspace(t, "team", "a"), policy.BuiltIn()), "phase: Failed, message: 'FailedScheduling: "+insufficient+"'"))
			},
		},
	})
}

func TestAdmissionCannotMakeStacksTakeTurns(t *testing.T) {
	three := func(spec map[string]any) func(scene) {
		return func(s scene) {
			s.Add(binding("workspace-defaults-stacks"))
			for _, name := range []string{"a", "b", "c"} {
				stack := s.bare(name, "")
				maps.Copy(stack.Object["spec"].(map[string]any), spec)
				s.Add(stack)
			}
		}
	}
	const roomForTwo = onChange + "defaults: {workspaceReclaimPolicy: Delete, storage: {request: 200Gi, limit: none, emptyDirSizeLimit: none}}"
	tell(t, []story{
		{reason: "their own spec can", policy: roomForTwo, build: three(map[string]any{"workspaceReclaimPolicy": "Delete"})},
		{reason: "so the script sets what the policy asks for", policy: roomForTwo, build: three(nil), want: []string{"WouldNotFit"}, says: []string{"reclaim team c"}},
		{
			reason: "and nothing that it does not", policy: strings.Replace(roomForTwo, "workspaceReclaimPolicy: Delete, ", "", 1), build: three(nil),
			want: []string{"WouldNotFit"}, says: []string{"--reclaim"}, never: "reclaim team",
		},
	})
}

func TestWouldNotFit(t *testing.T) {
	tainted := fleet.Node("gpu", fleet.GiB(100), fleet.GiB(90))
	tainted.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	node := func(name string, gib float64) *corev1.Node { return fleet.Node(name, fleet.GiB(gib), fleet.GiB(gib)) }
	for _, tc := range []struct {
		reason, policy string
		nodes          []*corev1.Node
		says           string
	}{
		{"three requests of 4Gi on nodes of two sizes", "", []*corev1.Node{node("a", 4), node("b", 8)}, ""},
		{"the total is enough, but no node holds two", "", []*corev1.Node{node("a", 7), node("b", 7)}, "Add 1 more node with 7.0 GiB"},
		{"a node that is set aside is no help", "", []*corev1.Node{node("a", 4), tainted}, "Add 2 more nodes"},
		{"Stacks that are reclaimed take turns", "defaults: {workspaceReclaimPolicy: Delete}", []*corev1.Node{node("a", 4)}, ""},
		{"but need one place", "defaults: {workspaceReclaimPolicy: Delete}", []*corev1.Node{node("a", 3)}, "Add 1 more node with 4.0 GiB"},
		{"nodes that publish no disk", "", []*corev1.Node{node("a", 0)}, "No node publishes allocatable ephemeral-storage"},
		{"hold workspaces that request none", "defaults: {storage: {request: none, limit: none}}", []*corev1.Node{node("a", 0)}, ""},
	} {
		s := scene{fleet.NewServer(t), t}
		for _, n := range tc.nodes {
			s.Add(n)
		}
		s.Add(s.bare("a", ""), s.bare("b", ""), s.bare("c", ""), fleet.DevWorkspace(t, "team", "stopped"))
		var got string
		for _, f := range s.read(collect.Options{}).Judge(fleet.Policy(t, tc.policy)).Findings {
			if f.Code.Name == "WouldNotFit" {
				got += f.Message + " " + f.Fix
			}
		}
		if !strings.Contains(got, tc.says) || tc.says == "" && got != "" {
			t.Errorf("%s: want %q, got %q", tc.reason, tc.says, got)
		}
	}
}

func TestUnusedImagesAreNotLostDisk(t *testing.T) {
	image := func(name string, gib float64) corev1.ContainerImage {
		return corev1.ContainerImage{Names: []string{name + "@sha256:1", name + ":v1"}, SizeBytes: fleet.GiB(gib)}
	}
	for _, tc := range []struct {
		reason string
		// onDisk is what all images take. Without any, the room is 4 GiB.
		onDisk, room float64
		refused      bool
	}{
		{"only the image that no pod uses counts", 60, 4 + 30, false},
		{"layers that it shares with the others do not", 40, 4 + 20, false},
		{"nor does any, if other pods cannot be listed", 60, 4, true},
	} {
		s := scene{fleet.NewServer(t), t}
		node := fleet.Node("old", fleet.GiB(100), fleet.GiB(90))
		node.Status.Images = []corev1.ContainerImage{image("pulumi", 5), image("database", 15), image("unused", 30)}
		s.Add(node, &corev1.Pod{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, Spec: corev1.PodSpec{NodeName: "old"},
			Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{ImageID: "docker-pullable://database@sha256:1"}}},
		})
		s.run(s.decorated("a", ""), use(1, 1), on("old"), func(p *corev1.Pod) { p.Spec.Containers[0].Image = "pulumi:v1" })
		s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			refused := tc.refused && strings.HasPrefix(r.URL.Query().Get("labelSelector"), "!")
			if refused {
				fleet.Refuse(w, http.StatusForbidden)
			}
			return refused
		}
		fs := &stats.FsStats{AvailableBytes: new(uint64(fleet.GiB(17))), CapacityBytes: new(uint64(fleet.GiB(100))), UsedBytes: new(uint64(fleet.GiB(tc.onDisk)))}
		r := s.read(collect.Options{Kubelet: func(context.Context, *corev1.Node, string) ([]byte, error) {
			return json.Marshal(stats.Summary{Node: stats.NodeStats{Fs: fs, Runtime: &stats.RuntimeStats{ImageFs: fs}}, Pods: s.Pods["old"]})
		}}).Judge(nil)
		if got := *r.Nodes[0].RoomBytes; got != fleet.GiB(tc.room) {
			t.Errorf("%s: want room for %v GiB, got %s", tc.reason, tc.room, words.Amount(got))
		}
		wantAll(t, "thresholds that are a guess", textOf(t, r), "thresholds of old are a guess")
	}
}
