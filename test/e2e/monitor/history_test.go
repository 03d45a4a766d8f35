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

	report "github.com/workspace-defaults/function-workspace-defaults/internal/audit"
	"github.com/workspace-defaults/function-workspace-defaults/internal/monitor"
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

func history(t *testing.T, address, namespace string, span time.Duration) *report.History {
	parsed, err := url.Parse(address)
	check(t, err)
	p, err := monitor.NewPrometheus(monitor.PrometheusOptions{URL: parsed})
	check(t, err)
	h, err := p.History(t.Context(), namespace, span)
	check(t, err)
	return h
}

func TestHistory(t *testing.T) {
	p := &past{now: time.Now()}
	// Nothing was sampled for a day and a half.
	p.sample("old", 10*day, 6*day+12*time.Hour)
	p.sample("new", 5*day, 0)
	p.use(20*day, `namespace="shop",name="orders",instance="old"`, 30, 1)
	p.use(8*day, `namespace="shop",name="orders",instance="old"`, 9, 1)
	p.use(day, `namespace="shop",name="orders",instance="new"`, 2, 1)
	p.use(day, `namespace="shop",name="installing",instance="new"`, 0.1, 0)
	p.use(day, `namespace="web",name="site",instance="new"`, 1, 1)
	const evicted = `workspace_eviction_timestamp_seconds{kind="Stack",namespace="web",name="site",cause="sizeLimit",cap_of="share",cap_bytes="1024",node="node"}`
	p.add(8*day, strings.Replace(evicted, `"node"`, `"other"`, 1), p.unix(8*day))
	p.add(4*day, evicted, p.unix(4*day))
	p.add(3*day, evicted, p.unix(3*day))
	// The event has expired, and the pod that is left tells of an earlier time.
	p.add(2*day, evicted, p.unix(3*day)-2)
	// The room seemed to dip once, during an install.
	for i, room := range []float64{80, 80, 5, 85, 85, 85, 85, 85, 85, 85, 85} {
		p.add(8*day-time.Duration(i)*time.Hour, `node_room_bytes{node="node",instance="old"}`, fleet.GiB(room))
	}
	p.add(day, `node_room_bytes{node="node",instance="new"}`, fleet.GiB(90))
	address := p.serve(t)

	orders, site := report.Ref{Kind: "Stack", Namespace: "shop", Name: "orders"}, report.Ref{Kind: "Stack", Namespace: "web", Name: "site"}
	usage := func(volume float64) report.Usage {
		return report.Usage{Total: fleet.GiB(volume + 1), Volumes: map[string]int64{"share": fleet.GiB(volume)}, Containers: map[string]int64{"pulumi": fleet.GiB(1)}}
	}

	t.Run("TwoWeeks", func(t *testing.T) {
		want := &report.History{
			Found:   "Prometheus has history for 8 days of the last 14 days.",
			Samples: 8.5 * 24 * 12,
			Peaks:   map[report.Ref]report.Usage{orders: usage(9), site: usage(1)},
			Evictions: map[report.Ref][]report.Eviction{
				site: {{Cause: report.VolumeSizeLimit, Name: "share", CapBytes: 1024, Node: "node", Time: time.Unix(p.unix(3*day), 0), Count: 3}},
			},
			RoomBytes: map[string]int64{"node": fleet.GiB(80)},
		}
		if diff := cmp.Diff(want, history(t, address, "", 14*day)); diff != "" {
			t.Errorf("-want, +got:\n%s", diff)
		}
	})

	t.Run("Selection", func(t *testing.T) {
		for _, tc := range []struct {
			reason, namespace string
			span              time.Duration
			want              map[report.Ref]report.Usage
		}{
			{"a longer span", "shop", 30 * day, map[report.Ref]report.Usage{orders: usage(30)}},
			{"a shorter one", "shop", 36 * time.Hour, map[report.Ref]report.Usage{orders: usage(2)}},
			{"a name is no pattern", "sho.", 14 * day, map[report.Ref]report.Usage{}},
			{"nor part of the query", `shop",name="orders`, 14 * day, map[report.Ref]report.Usage{}},
			{"nor of a format", "%s\\\n", 14 * day, map[report.Ref]report.Usage{}},
		} {
			if diff := cmp.Diff(tc.want, history(t, address, tc.namespace, tc.span).Peaks); diff != "" {
				t.Errorf("%s: -want, +got:\n%s", tc.reason, diff)
			}
		}
	})

	t.Run("Report", func(t *testing.T) {
		server := fleet.NewServer(t)
		server.AddNode(fleet.Node("node", fleet.GiB(100), fleet.GiB(90)), fleet.GiB(90))
		server.Add(fleet.Stack(t, "shop", "orders", ""), fleet.Stack(t, "shop", "unseen", ""))
		server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "/proxy/") {
				t.Errorf("want no node asked, got %s", r.URL)
			}
			return false
		}
		stdout, code := audit(t, server.Kubeconfig, "--prometheus", address, "--check", "--ignore=NoRequest,WouldBeEvicted", "--output=json")
		var r report.Report
		check(t, json.Unmarshal([]byte(stdout), &r))
		wouldBeEvicted := slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Code == "WouldBeEvicted" && f.Ref == orders })
		if !wouldBeEvicted || !strings.Contains(r.History, "8 days") {
			t.Errorf("want a peak of last week to count, and the history's length, got:\n%s", stdout)
		}
		if code != 1 || len(r.Unknown) != 1 {
			t.Errorf("want the workspace without history to be unknown and fail the check, got exit code %d and %q", code, r.Unknown)
		}
	})
}

func TestGapsInHistory(t *testing.T) {
	p := &past{now: time.Now()}
	p.sample("old", 4*day, 3*day)
	p.add(0, `workspace_request_bytes{kind="Stack",namespace="workspace-audit",exported_namespace="shop",name="orders"}`, 0)
	address := p.serve(t)
	for span, wants := range map[time.Duration][]string{
		14 * day: {"the history ends 3 days ago", "set honor_labels"},
		2 * day:  {"no sample from audit --listen in the last 2 days"},
	} {
		got := strings.Join(history(t, address, "", span).Unknown, "\n")
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("over %s: want %q, got %q", span, want, got)
			}
		}
	}
}
