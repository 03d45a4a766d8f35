package monitor

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
)

// A metric is a family of series. Prometheus keeps them for later releases to
// read, so a name or a label must never change its meaning.
type metric struct {
	name string
	desc *prometheus.Desc
}

func newMetric(name, help string, labels ...string) metric {
	name = "function_workspace_defaults_" + name
	return metric{name, prometheus.NewDesc(name, help, labels, nil)}
}

// workspaceMetric has the labels that name a workspace, and then the given ones.
func workspaceMetric(name, help string, labels ...string) metric {
	return newMetric(name, help, append([]string{"kind", "namespace", "name"}, labels...)...)
}

var (
	sampleOK       = newMetric("audit_sample_ok", "1 if the last sample succeeded and is fresh. Otherwise 0, and no workspace or node has series.")
	sampleDuration = newMetric("audit_sample_duration_seconds", "How long the last sample took.")
	sampleFailures = newMetric("audit_sample_failures_total", "Samples that failed as a whole.")
	lastSuccess    = newMetric("audit_last_success_timestamp_seconds", "When the last sample that succeeded ended.")
	unknownReasons = newMetric("audit_unknown_reasons", "Reasons why the sample left something unmeasured. The log gives them.")

	workspaceUsed    = workspaceMetric("workspace_used_bytes", "The disk that a workspace's pod uses. Unknown use has no series.")
	workspaceRequest = workspaceMetric("workspace_request_bytes", "The disk that a workspace's pod requests, or 0.")
	workspaceLimit   = workspaceMetric("workspace_limit_bytes", "The disk limit of a workspace's pod, if it has one.")
	installed        = workspaceMetric("workspace_installed", "1 if the use is that of a whole install, so that sizes can rest on it. Otherwise 0.")
	capUsed          = workspaceMetric("workspace_cap_used_ratio", "The used share of the fullest limit or size limit. Above 1, the pod is evicted.")
	volumeUsed       = workspaceMetric("volume_used_bytes", "The disk that an emptyDir uses.", "volume")
	volumeLimit      = workspaceMetric("volume_limit_bytes", "The size limit of an emptyDir, if it has one.", "volume")
	containerUsed    = workspaceMetric("container_used_bytes", "The disk that a container's own files and logs use.", "container")
	finding          = workspaceMetric("finding", "1 for each code that audit reports of a workspace, a node or the fleet.", "code", "severity", "cause")
	evictionTime     = workspaceMetric("workspace_eviction_timestamp_seconds",
		"When a workspace was last evicted for a cause, for as long as the cluster has a trace of it.", "cause", "cap_of", "cap_bytes", "node")

	nodeFree        = newMetric("node_free_bytes", "The free disk of a node that runs workspaces.", "node")
	nodeAllocatable = newMetric("node_allocatable_bytes", "The disk that the scheduler counts on a node whose room is known.", "node")
	nodeRoom        = newMetric("node_room_bytes", "The disk that a node's workspaces can use in all before the kubelet evicts.", "node")
)

// collector makes the series anew for each scrape, so a workspace that goes takes its own along.
type collector struct{ current func() state }

// Describe describes nothing, which tells the registry that the series vary.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect never waits for a sample.
func (c collector) Collect(metrics chan<- prometheus.Metric) {
	s := c.current()
	metrics <- prometheus.MustNewConstMetric(sampleFailures.desc, prometheus.CounterValue, float64(s.failures))
	out := gauges(metrics)
	out.set(sampleDuration, s.took.Seconds())
	if !s.lastSuccess.IsZero() {
		out.set(lastSuccess, float64(s.lastSuccess.UnixMilli())/1000)
	}
	out.set(sampleOK, oneIf(s.report != nil))
	if s.report == nil {
		return
	}
	out.set(unknownReasons, float64(len(s.report.Unknown)))
	for _, w := range s.report.Workspaces {
		out.sizes(w)
		out.use(w)
		out.evictions(w)
	}
	out.findings(s.report.Findings)
	out.nodes(s.report.Nodes)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// gauges takes the series of one scrape.
type gauges chan<- prometheus.Metric

func (g gauges) set(m metric, value float64, labels ...string) {
	g <- prometheus.MustNewConstMetric(m.desc, prometheus.GaugeValue, value, labels...)
}

// setFor sets a series of a workspaceMetric.
func (g gauges) setFor(ref model.Ref, m metric, value float64, labels ...string) {
	g.set(m, value, append([]string{ref.Kind, ref.Namespace, ref.Name}, labels...)...)
}

func (g gauges) sizes(w model.WorkspaceRow) {
	g.setFor(w.Ref, workspaceRequest, float64(w.RequestBytes))
	if w.LimitBytes > 0 {
		g.setFor(w.Ref, workspaceLimit, float64(w.LimitBytes))
	}
	for volume, limit := range w.SizeLimitBytes {
		if limit > 0 {
			g.setFor(w.Ref, volumeLimit, float64(limit), volume)
		}
	}
}

func (g gauges) use(w model.WorkspaceRow) {
	// Some nodes measure a pod's volumes, but not the whole pod.
	for volume, used := range w.VolumeUsedBytes {
		g.setFor(w.Ref, volumeUsed, float64(used), volume)
	}
	if w.UsedBytes == nil {
		return
	}
	g.setFor(w.Ref, workspaceUsed, float64(*w.UsedBytes))
	g.setFor(w.Ref, installed, oneIf(w.Installed))
	for container, used := range w.ContainerUsedBytes {
		g.setFor(w.Ref, containerUsed, float64(used), container)
	}
	// A cap that the policy would give evicts nobody yet.
	if w.Fullest != nil && !w.Fullest.FromPolicy {
		g.setFor(w.Ref, capUsed, float64(w.Fullest.UsedBytes)/float64(w.Fullest.SizeBytes))
	}
}

// evictions puts the cap in a label, so that it stays with its eviction after the cap is raised.
func (g gauges) evictions(w model.WorkspaceRow) {
	for _, e := range w.Evictions {
		g.setFor(w.Ref, evictionTime, float64(e.Time.Unix()), string(e.Cause), e.Name, strconv.FormatInt(e.CapBytes, 10), e.Node)
	}
}

// findings sets one series for a code, though an object can have several findings of it.
func (g gauges) findings(findings []model.Finding) {
	type series struct {
		ref                   model.Ref
		code, severity, cause string
	}
	unique := map[series]bool{}
	for _, f := range findings {
		unique[series{f.Ref(), f.Code.Name, string(f.Code.Severity), string(f.Cause)}] = true
	}
	for s := range unique {
		g.setFor(s.ref, finding, 1, s.code, s.severity, s.cause)
	}
}

func (g gauges) nodes(nodes []model.NodeRow) {
	for _, n := range nodes {
		if n.FreeBytes != nil {
			g.set(nodeFree, float64(*n.FreeBytes), n.Name)
		}
		if n.RoomBytes != nil {
			g.set(nodeRoom, float64(*n.RoomBytes), n.Name)
			g.set(nodeAllocatable, float64(n.AllocatableBytes), n.Name)
		}
	}
}
