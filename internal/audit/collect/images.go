package collect

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// nodeImage is one name of an image on one node.
type nodeImage struct{ node, name string }

// imagesOf returns the names under which a node may list a pod's images.
func imagesOf(p *corev1.Pod) (names []string) {
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		names = append(names, c.Image, "docker.io/"+c.Image)
	}
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		names = append(names, c.Image, strings.TrimPrefix(c.ImageID, "docker-pullable://"))
	}
	return names
}

// readImagesInUse lists every pod, once, if images take a twentieth of some workspace's node.
// If that fails, all images count as in use, which errs on the safe side.
func (c *collector) readImagesInUse(ctx context.Context, pods map[model.Ref]*pod) {
	inUse, matters := map[nodeImage]bool{}, false
	note := func(node string, images []string) {
		for _, name := range images {
			inUse[nodeImage{node, name}] = true
		}
	}
	for _, p := range pods {
		note(p.Node, p.images)
		if n := c.nodes[p.Node]; n != nil && n.listed != nil && !matters {
			all, _ := imageBytes(n.listed, nil)
			matters = all > n.Allocatable/20
		}
	}
	if !matters || c.imagesInUse != nil {
		return
	}
	query := c.query("pods")
	if query.Namespace = ""; c.Namespace == "" {
		query.LabelSelector = "!" + strings.Join(slices.Sorted(maps.Values(podLabels)), ",!")
	}
	if cluster.Each(ctx, c.client, query, func(p *corev1.Pod) { note(p.Spec.NodeName, imagesOf(p)) }) == nil {
		c.imagesInUse = inUse
	}
}

// imageBytes sums the images that a node lists, which are its largest.
func imageBytes(n *corev1.Node, inUse map[nodeImage]bool) (unused, used int64) {
	for _, image := range n.Status.Images {
		if slices.ContainsFunc(image.Names, func(name string) bool { return inUse[nodeImage{n.Name, name}] }) {
			used = plan.Sum(used, image.SizeBytes)
		} else {
			unused = plan.Sum(unused, image.SizeBytes)
		}
	}
	return unused, used
}

// reclaimable returns the disk that the kubelet frees by deleting images, before it evicts.
// Images share layers, so their sizes can add up to more than they take.
func (c *collector) reclaimable(n *node, stats *nodeSummary) int64 {
	if c.imagesInUse == nil || n.listed == nil {
		return 0
	}
	unused, used := imageBytes(n.listed, c.imagesInUse)
	return max(0, min(unused, stats.Runtime.ImageFs.UsedBytes.Bytes-used))
}
