package audit

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// thresholds is the part of a kubelet's configuration that says when it evicts.
type thresholds struct {
	EvictionHard, EvictionSoft map[string]string
}

const (
	rootSignal  = "nodefs.available"
	imageSignal = "imagefs.available"
)

// defaultThresholds are the kubelet's own on Linux.
var defaultThresholds = &thresholds{EvictionHard: map[string]string{rootSignal: "10%", imageSignal: "15%"}}

// bytes returns the free disk below which the kubelet evicts for a signal. A soft
// threshold only waits longer, so the higher of the two counts.
func (t *thresholds) bytes(signal string, capacity int64) int64 {
	return max(parseThreshold(t.EvictionHard[signal], capacity), parseThreshold(t.EvictionSoft[signal], capacity))
}

// parseThreshold returns 0 for a threshold that is not set. The kubelet reads 100% as off, too.
func parseThreshold(text string, capacity int64) int64 {
	number, isShare := strings.CutSuffix(text, "%")
	if !isShare {
		size, _ := storage.ParseSize(text)
		return size.Bytes
	}
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil || percent >= 100 {
		return 0
	}
	return int64(percent / 100 * float64(capacity))
}

// filesystem is one of a node's disks.
type filesystem struct {
	name            string
	free, threshold int64
	// share is the part of what workspaces write that lands here.
	share float64
}

// writable returns how much workspaces can write before this disk reaches its
// threshold. It is negative if the disk is below that already.
func (fs filesystem) writable() int64 {
	left := fs.free - fs.threshold
	if left < 0 {
		return left
	}
	const plenty = math.MaxInt64 / 4
	return int64(min(float64(max(left, 1))/fs.share, plenty))
}

// nodeDisk is a node's disk at one moment.
type nodeDisk struct {
	// rootFree is what is free on the kubelet's own disk.
	rootFree int64
	// tightest is the disk that will reach its threshold first, after workspaces write headroom more.
	tightest filesystem
	headroom int64
	// workspaceBytes is what all workspaces use. foreignBytes is the part of that in namespaces that were not read.
	workspaceBytes, foreignBytes int64
	// lateBytes is what workspaces that have installed are taken to use beyond their figures.
	// uncertainBytes is the most that those which still install may use beyond theirs.
	lateBytes, uncertainBytes int64
	// pods has each workspace that was there, keyed by Ref.podOwner.
	pods map[Ref]podSample
}

// podSample is one pod at one moment.
type podSample struct {
	used int64
	// whole says that no figure was missing, and initialized that its install had ended.
	whole, initialized bool
	// measuredAt is zero if the kubelet did not say.
	measuredAt time.Time
}

// hasImageDisk reports whether images are on a disk of their own. The statistics
// name no device, so a disk of another size is the only sign.
func (s *nodeSummary) hasImageDisk() bool {
	root, image := s.Fs.CapacityBytes, s.Runtime.ImageFs.CapacityBytes
	return root.Set && image.Set && s.Runtime.ImageFs.AvailableBytes.Set && root != image
}

// layersOnImageDisk reports whether containers write their own files to that disk.
func (s *nodeSummary) layersOnImageDisk() bool {
	return s.hasImageDisk() && s.Runtime.ContainerFs.CapacityBytes != s.Fs.CapacityBytes
}

// tightestDisk judges a node's disks as its kubelet does. layerShare is the part of
// what its workspaces use that is in their containers' own files.
func (n *node) tightestDisk(s *nodeSummary, layerShare float64) filesystem {
	capacity := cmp.Or(s.Fs.CapacityBytes.Bytes, n.capacity)
	root := filesystem{name: "disk", free: s.Fs.AvailableBytes.Bytes, threshold: n.thresholds.bytes(rootSignal, capacity), share: 1}
	imageStats := s.Runtime.ImageFs
	if !s.hasImageDisk() {
		// On a single disk, the threshold for images applies too.
		root.threshold = max(root.threshold, n.thresholds.bytes(imageSignal, capacity))
		if imageStats.AvailableBytes.Set {
			root.free = min(root.free, imageStats.AvailableBytes.Bytes)
		}
		return root
	}
	image := filesystem{name: "image disk", free: imageStats.AvailableBytes.Bytes, threshold: n.thresholds.bytes(imageSignal, imageStats.CapacityBytes.Bytes)}
	if s.layersOnImageDisk() {
		root.share, image.share = 1-layerShare, layerShare
	}
	if image.writable() < root.writable() {
		return image
	}
	return root
}
