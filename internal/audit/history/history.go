// Package history reads the monitor's series back from Prometheus, in place of samples.
package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

const (
	// prefix starts the name of every series. They are stored data, so their names and labels never change.
	prefix = "function_workspace_defaults_"
	// maxSilence is how long ago a history may end, and still speak for the present.
	maxSilence = time.Hour
	// maxSteps bounds the points of a subquery for each series.
	maxSteps = 2000
	// identity has the labels that name a workspace. Where a scrape does not honour
	// our labels, as on OpenShift, namespace is the monitor's and ours is renamed.
	identity = "kind, namespace, exported_namespace, name"
)

// reader queries one span. After its first error, it sends no more.
type reader struct {
	prometheus *Prometheus
	snapshot   *model.Snapshot
	span       prom.Duration
	// monitored is the part of the span in which a monitor ran, and step the resolution at which that is read.
	monitored, step time.Duration
	workspaces      map[model.Ref]*model.Workspace
	err             error
}

// Add returns the snapshot with the peaks, evictions and room of the last span.
func (p *Prometheus) Add(ctx context.Context, s model.Snapshot, span time.Duration) (*model.Snapshot, error) {
	s.Workspaces, s.Nodes, s.Unknown = slices.Clone(s.Workspaces), maps.Clone(s.Nodes), slices.Clone(s.Unknown)
	r := &reader{prometheus: p, snapshot: &s, span: prom.Duration(span), workspaces: map[model.Ref]*model.Workspace{}}
	for i, w := range s.Workspaces {
		r.workspaces[w.Ref] = &s.Workspaces[i]
	}
	r.readExtent(ctx)
	r.readPeaks(ctx)
	r.readCoverage(ctx)
	r.readEvictions(ctx)
	r.readRoom(ctx)
	if r.err != nil {
		return nil, fmt.Errorf("cannot read the history from Prometheus at %s: %w", p.url.Redacted(), r.err)
	}
	return &s, nil
}

// query evaluates an expression, in which @ starts a metric's name, [span] is the whole span, and [steps] the same in steps.
// If the audit is of one namespace, {namespace} selects that.
func (r *reader) query(ctx context.Context, expression string) (all prom.Vector) {
	selectors := []string{""}
	if namespace := r.snapshot.Namespace; namespace != "" && strings.Contains(expression, "{namespace}") {
		// PromQL quotes strings as Go does.
		selectors = []string{fmt.Sprintf(`{namespace=%q,exported_namespace=""}`, namespace), fmt.Sprintf("{exported_namespace=%q}", namespace)}
	}
	for _, selector := range selectors {
		if r.err != nil {
			return nil
		}
		expand := strings.NewReplacer("@", prefix, "{namespace}", selector, "[span]", fmt.Sprintf("[%s]", r.span), "[steps]", fmt.Sprintf("[%s:%s]", r.span, prom.Duration(r.step)))
		result, warnings, err := r.prometheus.query(ctx, expand.Replace(expression))
		for _, warning := range warnings {
			r.unknown("the history may be partial, as Prometheus warns: %s", warning)
		}
		all, r.err = append(all, result...), err
	}
	return all
}

// number returns the value of an expression that gives one series, or 0 if it gives none.
func (r *reader) number(ctx context.Context, expression string) float64 {
	return float64(append(r.query(ctx, expression), &prom.Sample{})[0].Value)
}

// each visits the series of an expression that belong to a workspace of the snapshot.
func (r *reader) each(ctx context.Context, expression string, visit func(*model.Workspace, *prom.Sample)) {
	for _, s := range r.query(ctx, expression) {
		namespace := cmp.Or(s.Metric["exported_namespace"], s.Metric["namespace"])
		if w := r.workspaces[model.Ref{Kind: string(s.Metric["kind"]), Namespace: string(namespace), Name: string(s.Metric["name"])}]; w != nil {
			visit(w, s)
		}
	}
}

// unknown notes a gap, once.
func (r *reader) unknown(format string, args ...any) {
	if gap := report.Escape(fmt.Sprintf(format, args...)); !slices.Contains(r.snapshot.Unknown, gap) {
		r.snapshot.Unknown = append(r.snapshot.Unknown, gap)
	}
}

// readExtent finds how much of the span has samples. Only a fresh one has the series audit_unknown_reasons.
func (r *reader) readExtent(ctx context.Context) {
	r.step = time.Minute
	r.monitored = min(time.Duration(r.number(ctx, "count_over_time(count(@audit_unknown_reasons)[steps])"))*r.step, time.Duration(r.span))
	r.step = max(r.step, (r.monitored / maxSteps).Truncate(time.Minute))
	r.snapshot.Samples = int(r.number(ctx, "sum(changes(@audit_last_success_timestamp_seconds[span]) + 1)"))
	silence := time.Duration(r.number(ctx, "time() - max(max_over_time(@audit_last_success_timestamp_seconds[span]))")) * time.Second
	switch {
	case r.snapshot.Samples == 0:
		r.unknown("Prometheus has no sample from audit --listen in the last %s; check that it runs and is scraped", words.Span(time.Duration(r.span)))
	case silence > maxSilence:
		r.unknown("the history ends %s ago, so later peaks are unknown; check that audit --listen runs and is scraped", words.Span(silence))
	}
}

// readPeaks takes the maximum over all the pods that ran the monitor.
func (r *reader) readPeaks(ctx context.Context) {
	peaks := func(metric, label string, note func(use *model.Use, label string, peak int64)) {
		r.each(ctx, "max by ("+identity+", "+label+") (max_over_time(@"+metric+"{namespace}[span]))", func(w *model.Workspace, s *prom.Sample) {
			w.Use = cmp.Or(w.Use, &model.Use{Volumes: map[string]int64{}, Containers: map[string]int64{}})
			note(w.Use, string(s.Metric[prom.LabelName(label)]), bytesOf(s))
		})
	}
	peaks("workspace_used_bytes", "name", func(use *model.Use, _ string, peak int64) { use.Total, use.Whole = max(use.Total, peak), true })
	peaks("workspace_installed", "name", func(use *model.Use, _ string, peak int64) { use.Installed = use.Installed || peak == 1 })
	peaks("volume_used_bytes", "volume", func(use *model.Use, name string, peak int64) { use.Volumes[name] = max(use.Volumes[name], peak) })
	peaks("container_used_bytes", "container", func(use *model.Use, name string, peak int64) { use.Containers[name] = max(use.Containers[name], peak) })
}

// readCoverage finds each workspace's own extent: the time in which it was measured, or in which
// a complete sample saw it without a pod. It is unknown if that is under half of what the monitor could have seen.
func (r *reader) readCoverage(ctx context.Context) {
	extent := func(series string) map[model.Ref]time.Duration {
		extents := map[model.Ref]time.Duration{}
		r.each(ctx, "count_over_time((count by ("+identity+") ("+series+"))[steps])", func(w *model.Workspace, s *prom.Sample) {
			extents[w.Ref] += time.Duration(s.Value) * r.step
		})
		return extents
	}
	installed := extent("@workspace_installed{namespace} == 1")
	watched := extent("@workspace_request_bytes{namespace} and on () @audit_unknown_reasons == 0")

	var unseen, patchy []string
	var longest time.Duration
	for i := range r.snapshot.Workspaces {
		w := &r.snapshot.Workspaces[i]
		covered := max(installed[w.Ref], watched[w.Ref])
		longest = max(longest, covered)
		if w.Use == nil || !w.Use.Whole {
			w.Unknown, unseen = "there is no history of it", append(unseen, w.String())
			continue
		}
		w.Use.Observed = installed[w.Ref]
		if possible := min(r.monitored, r.snapshot.Time.Sub(w.Created)); covered+r.step < possible/2 {
			patchy = append(patchy, fmt.Sprintf("%s (%s)", w.Ref, words.Span(covered)))
		}
	}
	r.snapshot.History = fmt.Sprintf("Prometheus has history for %s of the last %s.", words.Span(min(longest, r.monitored)), words.Span(time.Duration(r.span)))
	if len(unseen) > 0 {
		r.unknown("the use of %s is unknown, as there is no history of %s", report.Plural(len(unseen), "workspace"), words.Some(unseen))
	}
	if len(patchy) > 0 {
		r.unknown("the monitor ran for %s, but saw far less of %s, so peaks may be higher; a shorter --history accepts that", words.Span(r.monitored), words.Some(patchy))
	}
}

// readEvictions counts each rise of a series' time as one more eviction. That is
// a lower bound, as several can happen between two samples.
func (r *reader) readEvictions(ctx context.Context) {
	const by, series = "max by (" + identity + ", cause, cap_of, cap_bytes, node) ", "(@workspace_eviction_timestamp_seconds{namespace}[span])"
	rises := map[prom.Fingerprint]int{}
	for _, s := range r.query(ctx, by+"(changes"+series+" - resets"+series+")") {
		rises[s.Metric.Fingerprint()] = int(s.Value)
	}
	r.each(ctx, by+"(max_over_time"+series+")", func(w *model.Workspace, s *prom.Sample) {
		capBytes, err := strconv.ParseInt(string(s.Metric["cap_bytes"]), 10, 64)
		if err != nil {
			r.unknown("the label cap_bytes of our evictions is not a size; check that the scrape configuration keeps it")
			return
		}
		w.Evictions = addEviction(slices.Clone(w.Evictions), model.Eviction{
			Cause: model.Cause(s.Metric["cause"]), Name: string(s.Metric["cap_of"]), CapBytes: capBytes,
			Node: string(s.Metric["node"]), Time: time.Unix(int64(s.Value), 0).UTC(), Count: 1 + rises[s.Metric.Fingerprint()],
		})
	})
}

// addEviction adds a past eviction to the traces. If the cluster still has a trace of it, which says more, it only adds to that one's count.
func addEviction(traces []model.Eviction, past model.Eviction) []model.Eviction {
	same := -1
	for i, e := range traces {
		if e.SameCause(past) && e.Node == past.Node {
			past.Count -= e.Count
			if past.Time.Sub(e.Time) < time.Minute {
				same = i
			}
		}
	}
	if same >= 0 {
		traces[same].Count += max(0, past.Count)
		return traces
	}
	past.Count = max(1, past.Count)
	return slices.SortedStableFunc(slices.Values(append(traces, past)), func(a, b model.Eviction) int { return a.Time.Compare(b.Time) })
}

// readRoom leaves out the lowest tenth of each node's time, whichever monitors saw it, as its room seems to dip during
// installs. Nodes that have gone count too. If the history lacks their size, they are taken to be like the largest of today's.
func (r *reader) readRoom(ctx context.Context) {
	const rooms = "quantile_over_time(0.1, (min by (node) (@node_room_bytes))[steps]) or min by (node) (quantile_over_time(0.1, @node_room_bytes[span]))"
	sizes := map[prom.LabelValue]int64{}
	for _, s := range r.query(ctx, "max by (node) (max_over_time(@node_allocatable_bytes[span]))") {
		sizes[s.Metric["node"]] = bytesOf(s)
	}
	var largest int64
	for _, n := range r.snapshot.Nodes {
		largest = max(largest, n.Allocatable)
	}
	for _, s := range r.query(ctx, rooms) {
		n := r.snapshot.Nodes[string(s.Metric["node"])]
		n.Room, n.Allocatable = storage.Bytes(bytesOf(s)), cmp.Or(n.Allocatable, sizes[s.Metric["node"]], largest)
		r.snapshot.Nodes[string(s.Metric["node"])] = n
	}
}

// bytesOf bounds the value, as the largest sizes don't come back from a float64.
func bytesOf(s *prom.Sample) int64 { return int64(min(s.Value, 1<<62)) }
