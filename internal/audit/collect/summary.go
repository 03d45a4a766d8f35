package collect

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// summary is the disk figures of the kubelet's Summary API.
type summary struct {
	Node nodeSummary
	Pods []podSummary
}

// nodeSummary is the figures of a node's disks.
type nodeSummary struct {
	Fs      diskSummary
	Runtime struct{ ImageFs, ContainerFs diskSummary }
}

type diskSummary struct{ AvailableBytes, CapacityBytes, UsedBytes figure }

// podSummary is one pod's figures.
type podSummary struct {
	PodRef     struct{ Namespace, Name, UID string }
	Disk       struct{ UsedBytes figure } `json:"ephemeral-storage"`
	Volume     []volumeSummary
	Containers []containerSummary
}

type volumeSummary struct {
	Name, Time string
	UsedBytes  figure
}

type containerSummary struct {
	Name         string
	Rootfs, Logs struct {
		Time      string
		UsedBytes figure
	}
}

// figure is a number of bytes that the kubelet may have left out.
type figure plan.Amount

// UnmarshalJSON takes a figure that cannot be true for a missing one. Some volume
// drivers report more than int64 holds, which must not spoil the rest of the node.
func (f *figure) UnmarshalJSON(text []byte) error {
	const most = 1 << 60
	bytes, err := strconv.ParseInt(string(text), 10, 64)
	if err == nil && bytes >= 0 && bytes <= most {
		*f = figure{Bytes: bytes, Set: true}
	}
	return nil
}

// podSample is one pod at one moment.
type podSample struct {
	used int64
	// whole says that no figure was missing, and initialized that its install had ended.
	whole, initialized bool
	// measuredAt is zero if the kubelet did not say.
	measuredAt time.Time
}

// peak is the most that a workspace's pods have used.
type peak struct {
	model.Use
	// installedPod is the UID of the first pod that was measured after its install.
	// measuredAt is when the kubelet last measured that pod, if it said.
	installedPod string
	measuredAt   time.Time
}

// workspacePodName matches the names that the two operators give their pods.
var workspacePodName = regexp.MustCompile(model.PodSuffix + `$|^workspace[0-9a-f]{16}-`)

// noteSummary takes in one node's statistics. pods are the workspaces there.
func (c *collector) noteSummary(n *node, stats *summary, pods map[model.Ref]*pod) {
	root := &stats.Node.Fs
	if !root.CapacityBytes.Set && n.listed != nil {
		root.CapacityBytes.Bytes = model.DiskIn(n.listed.Status.Capacity).Bytes
	}
	disk := &model.Disk{Free: root.AvailableBytes.Bytes, GuessedThresholds: n.thresholds.guessed, Pods: map[model.Ref]model.PodSample{}}
	samples := map[model.Ref]podSample{}
	var inLayers, explained int64
	for owner, p := range pods {
		s := stats.find(owner.Namespace, p)
		missing := s.missing(p)
		if !p.starting {
			p.unknown = missing
		}
		samples[owner] = podSample{used: s.Disk.UsedBytes.Bytes, whole: missing == "", initialized: p.Initialized, measuredAt: s.measuredAt(p)}
		disk.Used = plan.Sum(disk.Used, s.Disk.UsedBytes.Bytes)
		for _, container := range s.Containers {
			inLayers = plan.Sum(inLayers, container.Rootfs.UsedBytes.Bytes)
		}
		if s.Disk.UsedBytes.Set {
			c.notePeak(owner, p, s, samples[owner], stats.Node.layersOnImageDisk())
		}
	}
	layerShare := min(1, float64(inLayers)/float64(max(disk.Used, 1)))
	disk.Tightest, disk.Headroom = stats.Node.tightestDisk(n.thresholds, c.reclaimable(n, &stats.Node), layerShare)

	for _, s := range stats.Pods {
		explained = plan.Sum(explained, s.Disk.UsedBytes.Bytes)
		// With -n, the pods of other namespaces were not listed, so only their names mark them as workspaces.
		if c.Namespace != "" && s.PodRef.Namespace != c.Namespace && workspacePodName.MatchString(s.PodRef.Name) {
			disk.Foreign = plan.Sum(disk.Foreign, s.Disk.UsedBytes.Bytes)
		}
	}
	disk.Used, disk.Unexplained = plan.Sum(disk.Used, disk.Foreign), max(0, root.CapacityBytes.Bytes-disk.Free-explained)
	if n.Disk == nil || disk.Headroom <= n.Disk.Headroom {
		n.Disk, n.samples, n.Room = disk, samples, storage.Bytes(max(0, disk.Used+disk.Headroom))
	}
}

// find returns a pod's figures, which are all unset if the node left it out.
func (s *summary) find(namespace string, p *pod) podSummary {
	for _, candidate := range s.Pods {
		ref := candidate.PodRef
		// A StatefulSet's next pod has the same name, so only the UID tells them apart.
		if ref.Namespace == namespace && ref.Name == p.Name && (ref.UID == p.uid || ref.UID == "") {
			return candidate
		}
	}
	return podSummary{}
}

// missing says which of a pod's figures is missing, or returns "". The kubelet
// leaves such a part out of the pod's total without a word.
func (s podSummary) missing(p *pod) string {
	if !s.Disk.UsedBytes.Set {
		return "the node's statistics leave the pod out"
	}
	if len(s.Containers) == 0 || slices.ContainsFunc(s.Containers, func(c containerSummary) bool { return !c.Rootfs.UsedBytes.Set }) {
		return "the node's statistics have no figure for a container's own files, which hold the plugins"
	}
	for _, name := range p.mounted {
		if !slices.ContainsFunc(s.Volume, func(v volumeSummary) bool { return v.Name == name && v.UsedBytes.Set }) {
			return "the node's statistics have no figure for volume " + name
		}
	}
	return ""
}

// measuredAt returns the time of a pod's oldest figure, or zero if none has one.
func (s podSummary) measuredAt(p *pod) (oldest time.Time) {
	note := func(text string) {
		t, err := time.Parse(time.RFC3339, text)
		if err == nil && (oldest.IsZero() || t.Before(oldest)) {
			oldest = t
		}
	}
	for _, v := range s.Volume {
		if model.HasEmptyDir(p.Disk, v.Name) {
			note(v.Time)
		}
	}
	for _, c := range s.Containers {
		note(c.Rootfs.Time)
	}
	return oldest
}

// notePeak raises each of a workspace's figures that the sample passes.
func (c *collector) notePeak(owner model.Ref, p *pod, s podSummary, sample podSample, layersOnImageDisk bool) {
	if c.peaks[owner] == nil {
		c.peaks[owner] = &peak{Use: model.Use{Volumes: map[string]int64{}, Containers: map[string]int64{}}}
	}
	top := c.peaks[owner]
	top.Total, top.Whole = max(top.Total, sample.used), top.Whole || sample.whole
	for _, v := range s.Volume {
		if v.UsedBytes.Set && model.HasEmptyDir(p.Disk, v.Name) {
			top.Volumes[v.Name] = max(top.Volumes[v.Name], v.UsedBytes.Bytes)
		}
	}
	for _, container := range s.Containers {
		used := container.Logs.UsedBytes.Bytes
		// A container's limit does not count what it writes to an image disk.
		if !layersOnImageDisk {
			used += container.Rootfs.UsedBytes.Bytes
		}
		top.Containers[container.Name] = max(top.Containers[container.Name], used)
	}
	if sample.whole && sample.initialized {
		top.Observed += c.Interval
		if top.installedPod == "" || top.installedPod == p.uid {
			top.installedPod, top.measuredAt = p.uid, sample.measuredAt
		}
	}
}
