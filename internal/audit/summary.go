package audit

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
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

type diskSummary struct{ AvailableBytes, CapacityBytes figure }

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

// workspacePodName matches the names that the two operators give their pods.
var workspacePodName = regexp.MustCompile(pulumiPodSuffix + `$|^workspace[0-9a-f]{16}-`)

// noteSummary takes in one node's statistics. pods are the workspaces there.
func (f *Fleet) noteSummary(n *node, stats *summary, pods map[Ref]*pod) {
	disk := &nodeDisk{rootFree: stats.Node.Fs.AvailableBytes.Bytes, pods: map[Ref]podSample{}}
	var inLayers int64
	for owner, p := range pods {
		s := stats.find(owner.Namespace, p)
		missing := s.missing(p)
		if !p.starting {
			p.unknown = missing
		}
		sample := podSample{used: s.Disk.UsedBytes.Bytes, whole: missing == "", initialized: p.initialized, measuredAt: s.measuredAt(p)}
		disk.pods[owner] = sample
		disk.workspaceBytes = plan.Sum(disk.workspaceBytes, sample.used)
		for _, c := range s.Containers {
			inLayers = plan.Sum(inLayers, c.Rootfs.UsedBytes.Bytes)
		}
		if s.Disk.UsedBytes.Set {
			f.notePeak(owner, p, s, sample, stats.Node.layersOnImageDisk())
		}
	}
	disk.tightest = n.tightestDisk(&stats.Node, min(1, float64(inLayers)/float64(max(disk.workspaceBytes, 1))))
	disk.headroom = disk.tightest.writable()

	// With -n, the pods of other namespaces were not listed, so only their names mark them as workspaces.
	for _, s := range stats.Pods {
		if f.namespace != "" && s.PodRef.Namespace != f.namespace && workspacePodName.MatchString(s.PodRef.Name) {
			disk.foreignBytes = plan.Sum(disk.foreignBytes, s.Disk.UsedBytes.Bytes)
		}
	}
	disk.workspaceBytes = plan.Sum(disk.workspaceBytes, disk.foreignBytes)
	if n.disk == nil || disk.headroom <= n.disk.headroom {
		n.disk = disk
	}
}

// find returns a pod's figures, which are all unset if the node left it out.
func (s *summary) find(namespace string, p *pod) podSummary {
	for _, candidate := range s.Pods {
		ref := candidate.PodRef
		// A StatefulSet's next pod has the same name, so only the UID tells them apart.
		if ref.Namespace == namespace && ref.Name == p.name && (ref.UID == p.uid || ref.UID == "") {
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
		if hasEmptyDir(p.disk, v.Name) {
			note(v.Time)
		}
	}
	for _, c := range s.Containers {
		note(c.Rootfs.Time)
	}
	return oldest
}

// notePeak raises each of a workspace's figures that the sample passes.
func (f *Fleet) notePeak(owner Ref, p *pod, s podSummary, sample podSample, layersOnImageDisk bool) {
	if f.peaks[owner] == nil {
		f.peaks[owner] = &peak{Usage: Usage{Volumes: map[string]int64{}, Containers: map[string]int64{}}}
	}
	top := f.peaks[owner]
	top.Total = max(top.Total, s.Disk.UsedBytes.Bytes)
	top.whole = top.whole || sample.whole
	for _, v := range s.Volume {
		if v.UsedBytes.Set && hasEmptyDir(p.disk, v.Name) {
			top.Volumes[v.Name] = max(top.Volumes[v.Name], v.UsedBytes.Bytes)
		}
	}
	for _, c := range s.Containers {
		used := c.Logs.UsedBytes.Bytes
		// A container's limit does not count what it writes to an image disk.
		if !layersOnImageDisk {
			used += c.Rootfs.UsedBytes.Bytes
		}
		top.Containers[c.Name] = max(top.Containers[c.Name], used)
	}
	if sample.whole && sample.initialized && (top.installedPod == "" || top.installedPod == p.uid) {
		top.installedPod, top.measuredAt = p.uid, sample.measuredAt
	}
}
