package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// Place is one size of a pod. A limit without a name is the pod's total.
type Place struct {
	Field plan.Field
	Name  string
}

// PodTotal is the cap on a whole pod.
var PodTotal = Place{Field: plan.Limit}

// String names the place as it follows "its" in a sentence.
func (at Place) String() string { return strings.TrimSpace(at.Name + " " + string(at.Field)) }

// PlacesIn returns each container's request and limit, and each emptyDir's size limit. They point into the pod.
func PlacesIn(p plan.Pod) map[Place]*plan.Amount {
	places := map[Place]*plan.Amount{}
	for i, c := range p.Containers {
		places[Place{plan.Request, c.Name}] = &p.Containers[i].Request
		places[Place{plan.Limit, c.Name}] = &p.Containers[i].Limit
	}
	for i, dir := range p.EmptyDirs {
		places[Place{plan.SizeLimit, dir.Name}] = &p.EmptyDirs[i].SizeLimit
	}
	return places
}

// In returns the size that counts at this place of a pod, or 0. A request counts only as the pod's total.
func (at Place) In(p plan.Pod) int64 {
	switch {
	case at.Field == plan.Request:
		return p.Request()
	case at == PodTotal:
		return p.Limit()
	}
	return cmp.Or(PlacesIn(p)[at], &plan.Amount{}).Bytes
}

// HasEmptyDir reports whether a pod has a volume of that name on the node's disk.
func HasEmptyDir(p plan.Pod, name string) bool {
	return slices.ContainsFunc(p.EmptyDirs, func(d plan.EmptyDir) bool { return d.Name == name })
}

// DiskIn returns the disk in a list of resources, which may be unset.
func DiskIn(resources corev1.ResourceList) plan.Amount {
	quantity, set := resources[corev1.ResourceEphemeralStorage]
	return plan.Amount{Bytes: quantity.Value(), Set: set}
}

// Sizes are a pod's totals, and the size limit of each emptyDir. 0 is none.
type Sizes struct {
	RequestBytes   int64            `json:"requestBytes"`
	LimitBytes     int64            `json:"limitBytes"`
	SizeLimitBytes map[string]int64 `json:"sizeLimitBytes"`
}

// SizesOf sums up a pod.
func SizesOf(p plan.Pod) Sizes {
	s := Sizes{RequestBytes: p.Request(), LimitBytes: p.Limit(), SizeLimitBytes: map[string]int64{}}
	for _, dir := range p.EmptyDirs {
		s.SizeLimitBytes[dir.Name] = dir.SizeLimit.Bytes
	}
	return s
}

// Set returns the sizes that are above 0.
func (s Sizes) Set() map[Place]int64 {
	set := map[Place]int64{{Field: plan.Request}: s.RequestBytes, PodTotal: s.LimitBytes}
	for name, bytes := range s.SizeLimitBytes {
		set[Place{plan.SizeLimit, name}] = bytes
	}
	maps.DeleteFunc(set, func(_ Place, bytes int64) bool { return bytes == 0 })
	return set
}

// Equal does not count a volume that has no size limit.
func (s Sizes) Equal(other Sizes) bool { return maps.Equal(s.Set(), other.Set()) }

// Describe lists the sizes that are set: the request, the limit, and then the volumes'.
func (s Sizes) Describe() string {
	var parts []string
	set := s.Set()
	for _, at := range slices.SortedFunc(maps.Keys(set), func(a, b Place) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Field, a.Field)) }) {
		parts = append(parts, at.String()+" "+words.Size(set[at]))
	}
	return cmp.Or(strings.Join(parts, ", "), "no sizes")
}

// Gauge is one cap of a pod, with the use that the kubelet compares with it.
type Gauge struct {
	Place
	Used, Size int64
}

// Fill returns the share that is used, where 1 is full.
func (g Gauge) Fill() float64 { return float64(g.Used) / float64(g.Size) }

// Gauges returns a pod's caps, the fullest first. The kubelet reads a cap of 0 as none.
func Gauges(p plan.Pod, use *Use) []Gauge {
	if use == nil {
		return nil
	}
	all := []Gauge{{PodTotal, use.Total, p.Limit()}}
	for _, dir := range p.EmptyDirs {
		all = append(all, Gauge{Place{plan.SizeLimit, dir.Name}, use.Volumes[dir.Name], dir.SizeLimit.Bytes})
	}
	for _, c := range p.Containers {
		if c.Role != plan.Init {
			all = append(all, Gauge{Place{plan.Limit, c.Name}, use.Containers[c.Name], c.Limit.Bytes})
		}
	}
	all = slices.DeleteFunc(all, func(g Gauge) bool { return g.Size == 0 })
	slices.SortStableFunc(all, func(a, b Gauge) int { return cmp.Compare(b.Fill(), a.Fill()) })
	return all
}
