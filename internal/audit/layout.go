package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// layout is what a pod's spec says about its disk.
type layout struct {
	containers []container
	// emptyDirs has only those on disk.
	emptyDirs []emptyDir
}

// container is one container's sizes.
type container struct {
	name string
	plan.Container
}

// emptyDir is one volume on the node's disk.
type emptyDir struct {
	name      string
	sizeLimit storage.Size
}

// place is one size of a layout. A limit without a name is the pod's total.
type place struct {
	field plan.Field
	name  string
}

var podLimit = place{field: plan.Limit}

// String names the place as it follows "its" in a sentence.
func (p place) String() string {
	return strings.TrimSpace(p.name + " " + string(p.field))
}

// readLayout reads the disk sizes of a pod's spec.
func readLayout(spec *corev1.PodSpec) layout {
	var l layout
	add := func(c corev1.Container, role plan.Role) {
		sizes := plan.Container{Role: role, Request: diskIn(c.Resources.Requests), Limit: diskIn(c.Resources.Limits)}
		l.containers = append(l.containers, container{c.Name, sizes})
	}
	for _, c := range spec.Containers {
		add(c, plan.Regular)
	}
	for _, c := range spec.InitContainers {
		role := plan.Init
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			role = plan.Sidecar
		}
		add(c, role)
	}
	for _, v := range spec.Volumes {
		if v.EmptyDir == nil || v.EmptyDir.Medium != corev1.StorageMediumDefault {
			continue
		}
		dir := emptyDir{name: v.Name}
		if v.EmptyDir.SizeLimit != nil {
			dir.sizeLimit = storage.Bytes(v.EmptyDir.SizeLimit.Value())
		}
		l.emptyDirs = append(l.emptyDirs, dir)
	}
	return l
}

// diskIn returns the disk in a list of resources, which may be unset.
func diskIn(resources corev1.ResourceList) storage.Size {
	quantity, set := resources[corev1.ResourceEphemeralStorage]
	return storage.Size{Bytes: quantity.Value(), Set: set}
}

func (l *layout) clone() layout {
	return layout{slices.Clone(l.containers), slices.Clone(l.emptyDirs)}
}

// at returns the size at a place. It adds the container or volume if there is none.
func (l *layout) at(p place) *storage.Size {
	if p.field == plan.SizeLimit {
		i := slices.IndexFunc(l.emptyDirs, func(d emptyDir) bool { return d.name == p.name })
		if i < 0 {
			i = len(l.emptyDirs)
			l.emptyDirs = append(l.emptyDirs, emptyDir{name: p.name})
		}
		return &l.emptyDirs[i].sizeLimit
	}
	i := slices.IndexFunc(l.containers, func(c container) bool { return c.name == p.name })
	if i < 0 {
		i = len(l.containers)
		l.containers = append(l.containers, container{name: p.name})
	}
	if p.field == plan.Request {
		return &l.containers[i].Request
	}
	return &l.containers[i].Limit
}

// bytesAt returns the size that counts at a place, or 0. A request counts only as the pod's total.
func (l *layout) bytesAt(p place) int64 {
	switch {
	case p.field == plan.Request:
		return l.request()
	case p == podLimit:
		return l.limit()
	}
	copied := l.clone() // at would add a place that is missing.
	return copied.at(p).Bytes
}

// request returns what the scheduler counts for the pod.
func (l *layout) request() int64 {
	return l.total(func(c container) storage.Size { return c.Request })
}

// limit returns what the kubelet lets the whole pod use, or 0 if there is no bound.
func (l *layout) limit() int64 {
	return l.total(func(c container) storage.Size { return c.Limit })
}

// total sums one size over the containers. Kubernetes sums limits as it does requests.
func (l *layout) total(size func(container) storage.Size) int64 {
	var sum plan.Pod
	for _, c := range l.containers {
		sum.Containers = append(sum.Containers, plan.Container{Role: c.Role, Request: size(c)})
	}
	return sum.Request()
}

// describe lists the pod's sizes.
func (l *layout) describe() string {
	var parts []string
	add := func(p place, bytes int64) {
		if bytes > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", p, storage.Bytes(bytes)))
		}
	}
	add(place{field: plan.Request}, l.request())
	add(podLimit, l.limit())
	for _, dir := range l.emptyDirs {
		add(place{plan.SizeLimit, dir.name}, dir.sizeLimit.Bytes)
	}
	return cmp.Or(strings.Join(parts, ", "), "no sizes")
}

// gauge is one cap of a pod, with the use that the kubelet compares with it.
type gauge struct {
	place
	used, size int64
}

// fill returns the share that is used, where 1 is full.
func (g gauge) fill() float64 { return float64(g.used) / float64(g.size) }

// gauges returns the pod's caps, the fullest first. The kubelet reads a cap of 0 as none.
func (l *layout) gauges(use *Usage) []gauge {
	if use == nil {
		return nil
	}
	all := []gauge{{podLimit, use.Total, l.limit()}}
	for _, dir := range l.emptyDirs {
		all = append(all, gauge{place{plan.SizeLimit, dir.name}, use.Volumes[dir.name], dir.sizeLimit.Bytes})
	}
	for _, c := range l.containers {
		if c.Role != plan.Init {
			all = append(all, gauge{place{plan.Limit, c.name}, use.Containers[c.name], c.Limit.Bytes})
		}
	}
	all = slices.DeleteFunc(all, func(g gauge) bool { return g.size == 0 })
	slices.SortStableFunc(all, func(a, b gauge) int { return cmp.Compare(b.fill(), a.fill()) })
	return all
}
