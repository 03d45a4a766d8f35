package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// place is one size of a pod. A limit without a name is the pod's total.
type place struct {
	field plan.Field
	name  string
}

var podLimit = place{field: plan.Limit}

// String names the place as it follows "its" in a sentence.
func (at place) String() string {
	return strings.TrimSpace(at.name + " " + string(at.field))
}

// readDisk reads the disk sizes of a pod's spec.
func readDisk(spec *corev1.PodSpec) plan.Pod {
	var p plan.Pod
	add := func(c corev1.Container, role plan.Role) {
		p.Containers = append(p.Containers, plan.Container{Name: c.Name, Role: role, Request: diskIn(c.Resources.Requests), Limit: diskIn(c.Resources.Limits)})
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
		dir := plan.EmptyDir{Name: v.Name}
		if v.EmptyDir.SizeLimit != nil {
			dir.SizeLimit = storage.Bytes(v.EmptyDir.SizeLimit.Value())
		}
		p.EmptyDirs = append(p.EmptyDirs, dir)
	}
	return p
}

// diskIn returns the disk in a list of resources, which may be unset.
func diskIn(resources corev1.ResourceList) storage.Size {
	quantity, set := resources[corev1.ResourceEphemeralStorage]
	return storage.Size{Bytes: quantity.Value(), Set: set}
}

func hasEmptyDir(p plan.Pod, name string) bool {
	return slices.ContainsFunc(p.EmptyDirs, func(d plan.EmptyDir) bool { return d.Name == name })
}

// in returns the size at this place of a pod. It adds the container or volume if there is none.
func (at place) in(p *plan.Pod) *storage.Size {
	if at.field == plan.SizeLimit {
		if !hasEmptyDir(*p, at.name) {
			p.EmptyDirs = append(p.EmptyDirs, plan.EmptyDir{Name: at.name})
		}
		i := slices.IndexFunc(p.EmptyDirs, func(d plan.EmptyDir) bool { return d.Name == at.name })
		return &p.EmptyDirs[i].SizeLimit
	}
	if p.Container(at.name) == nil {
		p.Containers = append(p.Containers, plan.Container{Name: at.name})
	}
	if at.field == plan.Request {
		return &p.Container(at.name).Request
	}
	return &p.Container(at.name).Limit
}

// bytesIn returns the size that counts at this place of a pod, or 0. A request counts only as the pod's total.
func (at place) bytesIn(p plan.Pod) int64 {
	switch {
	case at.field == plan.Request:
		return p.Request()
	case at == podLimit:
		return p.Limit()
	}
	return at.in(new(p.Clone())).Bytes
}

// sizesOf gives a pod's sizes as the report has them.
func sizesOf(p plan.Pod) Sizes {
	s := Sizes{RequestBytes: p.Request(), LimitBytes: p.Limit(), SizeLimitBytes: map[string]int64{}}
	for _, dir := range p.EmptyDirs {
		s.SizeLimitBytes[dir.Name] = dir.SizeLimit.Bytes
	}
	return s
}

// equal does not count a volume that has no size limit.
func (s Sizes) equal(other Sizes) bool {
	for _, volumes := range []map[string]int64{s.SizeLimitBytes, other.SizeLimitBytes} {
		for name := range volumes {
			if s.SizeLimitBytes[name] != other.SizeLimitBytes[name] {
				return false
			}
		}
	}
	return s.RequestBytes == other.RequestBytes && s.LimitBytes == other.LimitBytes
}

// describe lists the sizes that are set.
func (s Sizes) describe() string {
	var parts []string
	add := func(at place, bytes int64) {
		if bytes > 0 {
			parts = append(parts, at.String()+" "+size(bytes))
		}
	}
	add(place{field: plan.Request}, s.RequestBytes)
	add(podLimit, s.LimitBytes)
	for _, name := range slices.Sorted(maps.Keys(s.SizeLimitBytes)) {
		add(place{plan.SizeLimit, name}, s.SizeLimitBytes[name])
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

// gauges returns a pod's caps, the fullest first. The kubelet reads a cap of 0 as none.
func gauges(p plan.Pod, use *peak) []gauge {
	if use == nil {
		return nil
	}
	all := []gauge{{podLimit, use.Total, p.Limit()}}
	for _, dir := range p.EmptyDirs {
		all = append(all, gauge{place{plan.SizeLimit, dir.Name}, use.Volumes[dir.Name], dir.SizeLimit.Bytes})
	}
	for _, c := range p.Containers {
		if c.Role != plan.Init {
			all = append(all, gauge{place{plan.Limit, c.Name}, use.Containers[c.Name], c.Limit.Bytes})
		}
	}
	all = slices.DeleteFunc(all, func(g gauge) bool { return g.size == 0 })
	slices.SortStableFunc(all, func(a, b gauge) int { return cmp.Compare(b.fill(), a.fill()) })
	return all
}
