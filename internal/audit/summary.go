package audit

import (
	"regexp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// summary is the disk figures of the kubelet's Summary API. A figure that must
// not be taken for zero when it is missing is a pointer.
type summary struct {
	Node struct {
		Fs struct{ AvailableBytes *int64 }
	}
	Pods []podSummary
}

// podSummary is one pod's figures.
type podSummary struct {
	PodRef struct{ Namespace, Name, UID string }
	Disk   struct{ UsedBytes *int64 } `json:"ephemeral-storage"`
	Volume []struct {
		Name      string
		UsedBytes int64
	}
	Containers []struct {
		Name         string
		Rootfs, Logs struct{ UsedBytes int64 }
	}
}

// workspacePodName matches the names that the two operators give their pods.
var workspacePodName = regexp.MustCompile(pulumiPodSuffix + `$|^workspace[0-9a-f]{16}-`)

// noteSummary takes in one node's statistics. pods are the workspaces there.
func (f *Fleet) noteSummary(name string, stats *summary, pods map[Ref]*pod) {
	disk := &nodeDisk{free: *stats.Node.Fs.AvailableBytes, used: map[Ref]int64{}}
	measured := slices.DeleteFunc(stats.Pods, func(s podSummary) bool { return s.Disk.UsedBytes == nil })
	for owner, p := range pods {
		// A StatefulSet's next pod has the same name, so only the UID tells them apart.
		i := slices.IndexFunc(measured, func(s podSummary) bool {
			return s.PodRef.Namespace == owner.Namespace && s.PodRef.Name == p.name && (s.PodRef.UID == p.uid || s.PodRef.UID == "")
		})
		disk.used[owner] = 0
		if i >= 0 {
			disk.used[owner] = *measured[i].Disk.UsedBytes
			disk.workspaceBytes = storage.Sum(disk.workspaceBytes, disk.used[owner])
			f.notePeak(owner, measured[i])
		} else if !p.starting {
			p.unknown = "the node's statistics leave the pod out"
		}
	}
	// With -n, the pods of other namespaces were not listed, so only their names mark them as workspaces.
	for _, s := range measured {
		if f.namespace != "" && s.PodRef.Namespace != f.namespace && workspacePodName.MatchString(s.PodRef.Name) {
			disk.workspaceBytes = storage.Sum(disk.workspaceBytes, *s.Disk.UsedBytes)
		}
	}
	n := f.node(name)
	if n.disk == nil || disk.free <= n.disk.free {
		n.disk = disk
	}
}

// notePeak raises each of a workspace's figures that the sample passes.
func (f *Fleet) notePeak(owner Ref, s podSummary) {
	if f.peaks[owner] == nil {
		f.peaks[owner] = &Usage{Volumes: map[string]int64{}, Containers: map[string]int64{}}
	}
	peak := f.peaks[owner]
	peak.Total = max(peak.Total, *s.Disk.UsedBytes)
	for _, v := range s.Volume {
		peak.Volumes[v.Name] = max(peak.Volumes[v.Name], v.UsedBytes)
	}
	for _, c := range s.Containers {
		peak.Containers[c.Name] = max(peak.Containers[c.Name], c.Rootfs.UsedBytes+c.Logs.UsedBytes)
	}
}
