package collect

import (
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// thresholds is the part of a kubelet's configuration that says when it evicts.
type thresholds struct {
	EvictionHard, EvictionSoft map[string]string
	guessed                    bool
}

const (
	rootSignal  = "nodefs.available"
	imageSignal = "imagefs.available"
)

// guessThresholds returns the kubelet's own on Linux. EKS and AKS set only the first.
func guessThresholds(n *corev1.Node) *thresholds {
	if strings.Contains(n.Status.NodeInfo.KubeletVersion, "-eks-") || n.Labels["kubernetes.azure.com/cluster"] != "" {
		return &thresholds{EvictionHard: map[string]string{rootSignal: "10%"}, guessed: true}
	}
	return &thresholds{EvictionHard: map[string]string{rootSignal: "10%", imageSignal: "15%"}, guessed: true}
}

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

// headroom returns how much workspaces can write before a disk reaches its threshold, if a share
// of that lands there. It is negative if the disk is below it already.
func headroom(fs model.Filesystem, share float64) int64 {
	left := fs.Free - fs.Threshold
	if left < 0 {
		return left
	}
	const plenty = math.MaxInt64 / 4
	return int64(min(float64(max(left, 1))/share, plenty))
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

// tightestDisk judges a node's disks as its kubelet does, and returns the one with the least headroom.
// layerShare is the part of what its workspaces use that is in their containers' own files.
func (s *nodeSummary) tightestDisk(t *thresholds, reclaimable int64, layerShare float64) (model.Filesystem, int64) {
	root := model.Filesystem{Name: "disk", Free: s.Fs.AvailableBytes.Bytes, Threshold: t.bytes(rootSignal, s.Fs.CapacityBytes.Bytes)}
	images := s.Runtime.ImageFs
	if !s.hasImageDisk() {
		// On a single disk, the threshold for images applies too.
		root.Threshold = max(root.Threshold, t.bytes(imageSignal, s.Fs.CapacityBytes.Bytes))
		if images.AvailableBytes.Set {
			root.Free = min(root.Free, images.AvailableBytes.Bytes)
		}
		root.Free += reclaimable
		return root, headroom(root, 1)
	}
	if !s.layersOnImageDisk() {
		layerShare = 0
	}
	image := model.Filesystem{Name: "image disk", Free: images.AvailableBytes.Bytes + reclaimable, Threshold: t.bytes(imageSignal, images.CapacityBytes.Bytes)}
	if headroom(image, layerShare) < headroom(root, 1-layerShare) {
		return image, headroom(image, layerShare)
	}
	return root, headroom(root, 1-layerShare)
}
