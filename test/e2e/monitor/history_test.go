//go:build e2e

package monitor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/history"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const day = 24 * time.Hour

// past holds series as an earlier audit --listen left them. They are stored data,
// so every later release must read these names and labels.
type past struct {
	now  time.Time
	text strings.Builder
}

// add adds one point, that long ago.
func (p *past) add(ago time.Duration, series string, value int64) {
	fmt.Fprintf(&p.text, "function_workspace_defaults_%s %d %d\n", series, value, p.unix(ago))
}

func (p *past) unix(ago time.Duration) int64 { return p.now.Add(-ago).Unix() }

// sample adds a sample every five minutes, from one of the audit's pods.
func (p *past) sample(instance string, from, to time.Duration) {
	for ago := from; ago > to; ago -= 5 * time.Minute {
		p.add(ago, fmt.Sprintf("audit_unknown_reasons{instance=%q}", instance), 0)
		p.add(ago, fmt.Sprintf("audit_last_success_timestamp_seconds{instance=%q}", instance), p.unix(ago))
	}
}

// use adds a Stack's use, with 1 GiB outside its volume.
func (p *past) use(ago time.Duration, labels string, volume float64, installed int64) {
	p.add(ago, `workspace_used_bytes{kind="Stack",`+labels+`}`, fleet.GiB(volume+1))
	p.add(ago, `workspace_installed{kind="Stack",`+labels+`}`, installed)
	p.add(ago, `volume_used_bytes{kind="Stack",volume="share",`+labels+`}`, fleet.GiB(volume))
	p.add(ago, `container_used_bytes{kind="Stack",container="pulumi",`+labels+`}`, fleet.GiB(1))
}

// serve loads the points into a new Prometheus, and returns its URL.
func (p *past) serve(t *testing.T) string {
	dir := t.TempDir()
	points, config, data := filepath.Join(dir, "points"), filepath.Join(dir, "config"), filepath.Join(dir, "data")
	tools.WriteFile(t, points, []byte(p.text.String()+"# EOF\n"))
	tools.WriteFile(t, config, nil)
	tools.Output(t, exec.Command(tools.Path(t, "promtool"), "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=200h", points, data))
	return startPrometheus(t, config, data).url
}

// watch adds a Stack's request every five minutes, as each sample has it.
func (p *past) watch(labels string, from, to time.Duration) {
	for ago := from; ago > to; ago -= 5 * time.Minute {
		p.add(ago, `workspace_request_bytes{kind="Stack",`+labels+`}`, 0)
	}
}

func stack(namespace, name string) model.Workspace {
	return model.Workspace{Ref: model.Ref{Kind: "Stack", Namespace: namespace, Name: name}}
}

func withHistory(t *testing.T, address string, s model.Snapshot, span time.Duration) *model.Snapshot {
	parsed, err := url.Parse(address)
	check(t, err)
	p, err := history.NewPrometheus(history.Options{URL: parsed})
	check(t, err)
	s.Time = time.Now()
	if s.Nodes == nil {
		s.Nodes = map[string]model.Node{}
	}
	result, err := p.Add(t.Context(), s, span)
	check(t, err)
	return result
}

func TestHistory(t *testing.T) {
	const orders, site = `namespace="shop",name="orders"`, `namespace="workspace-audit",exported_namespace="web",name="site"`
	p := &past{now: time.Now()}
	// Nothing was sampled for a day and a half.
	p.sample("old", 10*day, 6*day+12*time.Hour)
	p.sample("new", 5*day, 0)
	for _, labels := range []string{orders, site} {
		p.watch(labels, 10*day, 0)
	}
	p.use(20*day, orders+`,instance="old"`, 30, 1)
	p.use(8*day, orders+`,instance="old"`, 9, 1)
	p.use(day, orders+`,instance="new"`, 2, 1)
	// The scrape of this one forced its own namespace, as OpenShift's does.
	p.use(day, site, 1, 0)
	const evicted = `workspace_eviction_timestamp_seconds{kind="Stack",` + site + `,cause="sizeLimit",cap_of="share",cap_bytes="1024",node="node"}`
	p.add(8*day, strings.Replace(evicted, `"node"`, `"other"`, 1), p.unix(8*day))
	p.add(4*day, evicted, p.unix(4*day))
	p.add(3*day, evicted, p.unix(3*day))
	// The event has expired, and the pod that is left tells of an earlier time.
	p.add(2*day, evicted, p.unix(3*day)-2)
	for ago := 9 * day; ago > 8*day; ago -= 5 * time.Minute {
		p.add(ago, `node_room_bytes{node="node",instance="old"}`, fleet.GiB(80))
		p.add(ago, `node_room_bytes{node="gone",instance="old"}`, fleet.GiB(30))
		p.add(ago, `node_room_bytes{node="small",instance="old"}`, fleet.GiB(10))
		p.add(ago, `node_allocatable_bytes{node="small",instance="old"}`, fleet.GiB(20))
	}
	// A monitor that ran for ten minutes saw a dip.
	p.add(day, `node_room_bytes{node="node",instance="brief"}`, fleet.GiB(5))
	p.add(day-5*time.Minute, `node_room_bytes{node="node",instance="brief"}`, fleet.GiB(5))
	address := p.serve(t)

	snapshot := model.Snapshot{Workspaces: []model.Workspace{stack("shop", "orders"), stack("web", "site")}, Nodes: map[string]model.Node{"node": {Allocatable: fleet.GiB(90)}}}
	eviction := func(node string, ago time.Duration, count int) model.Eviction {
		return model.Eviction{Cause: model.VolumeSizeLimit, Name: "share", CapBytes: 1024, Node: node, Time: time.Unix(p.unix(ago), 0), Count: count}
	}

	t.Run("TwoWeeks", func(t *testing.T) {
		use := func(volume float64, installed bool) *model.Use {
			return &model.Use{
				Total: fleet.GiB(volume + 1), Volumes: map[string]int64{"share": fleet.GiB(volume)}, Containers: map[string]int64{"pulumi": fleet.GiB(1)},
				Whole: true, Installed: installed,
			}
		}
		node := func(allocatable, room float64) model.Node {
			return model.Node{Allocatable: fleet.GiB(allocatable), Room: plan.Amount{Bytes: fleet.GiB(room), Set: true}}
		}
		got := withHistory(t, address, snapshot, 14*day)
		want := &model.Snapshot{
			Time: got.Time, History: "Prometheus has history for 8 days of the last 14 days.", Samples: 8.5 * 24 * 12,
			Workspaces: slices.Clone(snapshot.Workspaces),
			Nodes:      map[string]model.Node{"node": node(90, 80), "gone": node(90, 30), "small": node(20, 10)},
		}
		want.Workspaces[0].Use, want.Workspaces[1].Use = use(9, true), use(1, false)
		want.Workspaces[1].Evictions = []model.Eviction{eviction("other", 8*day, 1), eviction("node", 3*day, 2)}
		if observed := got.Workspaces[0].Use.Observed; observed > 15*time.Minute {
			t.Errorf("want two samples to count for minutes, got %s", observed)
		}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(model.Use{}, "Observed")); diff != "" {
			t.Errorf("-want, +got:\n%s", diff)
		}
	})

	t.Run("AnEvictionCountsOnce", func(t *testing.T) {
		traced := stack("web", "site")
		traced.Evictions = []model.Eviction{eviction("node", 3*day, 1)}
		got := withHistory(t, address, model.Snapshot{Workspaces: []model.Workspace{traced}}, 5*day).Workspaces[0].Evictions
		if diff := cmp.Diff([]model.Eviction{eviction("node", 3*day, 2)}, got); diff != "" {
			t.Errorf("-want, +got:\n%s", diff)
		}
	})

	t.Run("Selection", func(t *testing.T) {
		for _, tc := range []struct {
			reason, namespace string
			span              time.Duration
			orders, site      float64
		}{
			{"a longer span", "shop", 30 * day, 31, 0},
			{"a shorter one", "shop", 36 * time.Hour, 3, 0},
			{"a namespace that the scrape renamed", "web", 14 * day, 0, 2},
			{"is not the monitor's", "workspace-audit", 14 * day, 0, 0},
			{"a name is no pattern", "sho.", 14 * day, 0, 0},
			{"nor part of the query", `shop",name="orders`, 14 * day, 0, 0},
			{"nor of a format", "%s@[span]\\\n", 14 * day, 0, 0},
		} {
			got := withHistory(t, address, model.Snapshot{Namespace: tc.namespace, Workspaces: snapshot.Workspaces}, tc.span).Workspaces
			if got[0].Peak() != fleet.GiB(tc.orders) || got[1].Peak() != fleet.GiB(tc.site) {
				t.Errorf("%s: want %v and %v GiB, got %d and %d bytes", tc.reason, tc.orders, tc.site, got[0].Peak(), got[1].Peak())
			}
		}
	})

	t.Run("Report", func(t *testing.T) {
		server := fleet.NewServer(t)
		server.AddNode(fleet.Node("new", fleet.GiB(100), fleet.GiB(90)), fleet.GiB(90))
		server.Add(fleet.Stack(t, "shop", "orders", ""), fleet.Stack(t, "shop", "unseen", ""))
		server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "/proxy/") {
				t.Errorf("want no node asked, got %s", r.URL)
			}
			return false
		}
		const capped = "--policy-inline=" + fleet.PolicyHeader + "defaults: {storage: {limit: 8Gi}}"
		stdout, code := audit(t, server.Kubeconfig, "--prometheus", address, capped, "--check", "--ignore=NoRequest,WouldBeEvicted", "--output=json")
		var r model.Report
		check(t, json.Unmarshal([]byte(stdout), &r))
		if !strings.Contains(stdout, "uses 10.0 GiB, above the limit") && !strings.Contains(stdout, "uses 9.0 GiB, above the share") || !strings.Contains(r.History, "8 days") {
			t.Errorf("want a peak of last week to count, and the history's length, got:\n%s", stdout)
		}
		if code != 1 || len(r.Unknown) != 1 {
			t.Errorf("want the workspace without history to be unknown and fail the check, got exit code %d and %q", code, r.Unknown)
		}
		if stdout, _ = audit(t, server.Kubeconfig, "--prometheus", address, "--suggest"); !strings.Contains(stdout, "3.0 times") {
			t.Errorf("want the room of the nodes that have gone to count, got:\n%s", stdout)
		}
	})
}

func TestGapsInHistory(t *testing.T) {
	p := &past{now: time.Now()}
	// The monitor ran for four days, and measured nothing in the first three.
	for ago := 7 * day; ago > 4*day; ago -= 5 * time.Minute {
		p.add(ago, `audit_unknown_reasons{instance="blind"}`, 1)
	}
	p.sample("old", 4*day, 3*day)
	p.watch(`namespace="shop",name="orders"`, 7*day, 3*day)
	p.use(3*day, `namespace="shop",name="orders"`, 1, 1)
	address := p.serve(t)
	old, young := stack("shop", "orders"), stack("shop", "orders")
	young.Created = time.Now().Add(-day)
	for _, tc := range []struct {
		workspace   model.Workspace
		span        time.Duration
		want, never string
	}{
		{old, 14 * day, "the history ends 3 days ago", "no history"},
		{old, 14 * day, "but saw far less of Stack shop/orders (2", "no history"},
		{young, 14 * day, "ends", "far less"},
		{old, 2 * day, "no sample from audit --listen in the last 2 days", "far less"},
	} {
		got := withHistory(t, address, model.Snapshot{Workspaces: []model.Workspace{tc.workspace}}, tc.span)
		if gaps := strings.Join(got.Unknown, "\n"); !strings.Contains(gaps, tc.want) || strings.Contains(gaps, tc.never) || strings.Contains(got.History, "for 4 days") {
			t.Errorf("over %s: want %q and no %q, got %q and %q", tc.span, tc.want, tc.never, gaps, got.History)
		}
	}
}
