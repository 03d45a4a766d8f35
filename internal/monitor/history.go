package monitor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// maxSilence is how long ago a history may end, and still speak for the present.
const maxSilence = time.Hour

// History returns what a Monitor's series in Prometheus say of the last span.
// namespace is empty for all.
func (p *Prometheus) History(ctx context.Context, namespace string, span time.Duration) (*audit.History, error) {
	r := &historyReader{
		prometheus: p,
		namespace:  namespace,
		span:       span,
		history:    &audit.History{Peaks: map[audit.Ref]audit.Usage{}, Evictions: map[audit.Ref][]audit.Eviction{}, RoomBytes: map[string]int64{}},
	}
	r.readExtent(ctx)
	r.checkLabels(ctx)
	r.readPeaks(ctx)
	r.readEvictions(ctx)
	r.readRoom(ctx)
	if r.err != nil {
		return nil, fmt.Errorf("cannot read the history from Prometheus at %s: %w", p.url.Redacted(), r.err)
	}
	return r.history, nil
}

// historyReader fills a History. After its first error, it sends no more queries.
type historyReader struct {
	prometheus *Prometheus
	namespace  string
	span       time.Duration
	history    *audit.History
	err        error
}

// query returns the result of an expression, or nothing after an error.
func (r *historyReader) query(ctx context.Context, format string, args ...any) model.Vector {
	if r.err != nil {
		return nil
	}
	a, err := r.prometheus.query(ctx, fmt.Sprintf(format, args...))
	if err != nil {
		r.err = err
		return nil
	}
	for _, warning := range a.Warnings {
		r.unknown("the history may be partial, as Prometheus warns: %s", warning)
	}
	return a.Data.Result
}

// number returns the value of an expression that gives one series, or 0 if it gives none.
func (r *historyReader) number(ctx context.Context, format string, args ...any) float64 {
	result := r.query(ctx, format, args...)
	if len(result) == 0 {
		return 0
	}
	return float64(result[0].Value)
}

// unknown notes a gap, once.
func (r *historyReader) unknown(format string, args ...any) {
	gap := fmt.Sprintf(format, args...)
	if !slices.Contains(r.history.Unknown, gap) {
		r.history.Unknown = append(r.history.Unknown, gap)
	}
}

// all selects a metric over the whole span.
func (r *historyReader) all(m metric) string {
	return fmt.Sprintf("%s[%s]", m.name, model.Duration(r.span))
}

// ofWorkspaces is like all, for the namespace being read. PromQL quotes strings as Go does.
func (r *historyReader) ofWorkspaces(m metric) string {
	if r.namespace == "" {
		return r.all(m)
	}
	return fmt.Sprintf("%s{namespace=%q}[%s]", m.name, r.namespace, model.Duration(r.span))
}

// readExtent finds how much of the span has samples.
func (r *historyReader) readExtent(ctx context.Context) {
	// Only a fresh sample has the series unknownReasons.
	if r.number(ctx, "count(count_over_time(%s))", r.all(unknownReasons)) == 0 {
		r.history.Found = fmt.Sprintf("Prometheus has no history from the last %s.", spell(r.span))
		r.unknown("Prometheus has no sample from audit --listen in the last %s; check that it runs and is scraped", spell(r.span))
		return
	}
	r.history.Samples = int(r.number(ctx, "sum(changes(%s) + 1)", r.all(lastSuccess)))
	minutes := r.number(ctx, "count_over_time(count(%s)[%s:1m])", unknownReasons.name, model.Duration(r.span))
	covered := min(time.Duration(minutes)*time.Minute, r.span)
	r.history.Found = fmt.Sprintf("Prometheus has history for %s of the last %s.", spell(covered), spell(r.span))

	silence := time.Duration(r.number(ctx, "time() - max(max_over_time(%s))", r.all(lastSuccess))) * time.Second
	if silence > maxSilence {
		r.unknown("the history ends %s ago, so later peaks are unknown; check that audit --listen runs and is scraped", spell(silence))
	}
}

// checkLabels tells of the usual mistake in a scrape configuration, which hides every workspace.
func (r *historyReader) checkLabels(ctx context.Context) {
	if r.number(ctx, `count(%s{exported_namespace!=""})`, workspaceRequest.name) > 0 {
		r.unknown("Prometheus renames our label namespace to exported_namespace; set honor_labels in the scrape configuration")
	}
}

// readPeaks takes the maximum over all the pods that ran the Monitor. It leaves out
// a workspace that was never seen installed, whose peak would be too low to size by.
func (r *historyReader) readPeaks(ctx context.Context) {
	peaks := r.history.Peaks
	const totals = "max by (kind, namespace, name) (max_over_time(%s)) and on (kind, namespace, name) max_over_time(%s) == 1"
	for _, s := range r.query(ctx, totals, r.ofWorkspaces(workspaceUsed), r.ofWorkspaces(installed)) {
		peaks[refOf(s)] = audit.Usage{Total: bytesOf(s), Volumes: map[string]int64{}, Containers: map[string]int64{}}
	}
	for _, s := range r.query(ctx, "max by (kind, namespace, name, volume) (max_over_time(%s))", r.ofWorkspaces(volumeUsed)) {
		peak, known := peaks[refOf(s)]
		if known {
			peak.Volumes[string(s.Metric["volume"])] = bytesOf(s)
		}
	}
	for _, s := range r.query(ctx, "max by (kind, namespace, name, container) (max_over_time(%s))", r.ofWorkspaces(containerUsed)) {
		peak, known := peaks[refOf(s)]
		if known {
			peak.Containers[string(s.Metric["container"])] = bytesOf(s)
		}
	}
}

// readEvictions counts each rise of a series' time as one more eviction. That is
// a lower bound, as several can happen between two samples.
func (r *historyReader) readEvictions(ctx context.Context) {
	const labels = "kind, namespace, name, cause, cap_of, cap_bytes, node"
	series := r.ofWorkspaces(evictionTime)
	rises := map[model.Fingerprint]int{}
	for _, s := range r.query(ctx, "max by (%s) (changes(%s) - resets(%[2]s))", labels, series) {
		rises[s.Metric.Fingerprint()] = int(s.Value)
	}
	for _, s := range r.query(ctx, "sort(max by (%s) (max_over_time(%s)))", labels, series) {
		capBytes, err := strconv.ParseInt(string(s.Metric["cap_bytes"]), 10, 64)
		if err != nil {
			r.unknown("the label cap_bytes of %s is not a size; check that the scrape configuration keeps it", evictionTime.name)
			continue
		}
		r.history.Evictions[refOf(s)] = addEviction(r.history.Evictions[refOf(s)], audit.Eviction{
			Cause:    audit.Cause(s.Metric["cause"]),
			Name:     string(s.Metric["cap_of"]),
			CapBytes: capBytes,
			Node:     string(s.Metric["node"]),
			Time:     time.Unix(int64(s.Value), 0).UTC(),
			Count:    1 + rises[s.Metric.Fingerprint()],
		})
	}
}

// addEviction folds a later eviction into one of the same cause on another node.
func addEviction(earlier []audit.Eviction, e audit.Eviction) []audit.Eviction {
	for i, known := range earlier {
		if known.Cause == e.Cause && known.Name == e.Name && known.CapBytes == e.CapBytes {
			e.Count += known.Count
			earlier[i] = e
			return earlier
		}
	}
	return append(earlier, e)
}

// readRoom leaves out each node's lowest tenth. Its room seems to dip whenever an
// install writes faster than the kubelet measures.
func (r *historyReader) readRoom(ctx context.Context) {
	for _, s := range r.query(ctx, "min by (node) (quantile_over_time(0.1, %s))", r.all(nodeRoom)) {
		r.history.RoomBytes[string(s.Metric["node"])] = bytesOf(s)
	}
}

func refOf(s *model.Sample) audit.Ref {
	return audit.Ref{Kind: string(s.Metric["kind"]), Namespace: string(s.Metric["namespace"]), Name: string(s.Metric["name"])}
}

// bytesOf bounds the value, as the largest sizes don't come back from a float64.
func bytesOf(s *model.Sample) int64 {
	return int64(min(s.Value, 1<<62))
}

// spell gives a span as people say it, rounded down.
func spell(span time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case span >= 2*day:
		return report.Plural(int(span/day), "day")
	case span >= 2*time.Hour:
		return report.Plural(int(span/time.Hour), "hour")
	case span >= time.Minute:
		return report.Plural(int(span/time.Minute), "minute")
	}
	return "under a minute"
}
