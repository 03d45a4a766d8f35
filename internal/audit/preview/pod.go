package preview

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// size works out the two pods. Sizes reach a pod in this order: from its spec, from the
// API server's defaults, and from admission.
func (v *Preview) size(r planner.Result, limitRanges []*corev1.LimitRange) {
	v.Has, v.WouldGet, v.Primary = withDefaults(r.Current.Pod, limitRanges), r.Today.Pod.Clone(), r.Today.Pod.Primary
	if v.Pod != nil {
		// Whatever else a live pod has, such as an editor or an injected sidecar, stays.
		v.Has, v.WouldGet = v.Pod.Disk, v.Pod.Disk.Clone()
	}
	wouldGet, planned := model.PlacesIn(v.WouldGet), model.PlacesIn(r.Today.Pod)
	if v.Admitted {
		// Admission saw the whole pod, so its choice of a container counts.
		v.Primary = cmp.Or(slices.Concat(v.Pod.Admitted.Requests, v.Pod.Admitted.Limits, []string{v.Primary})...)
		for at, size := range wouldGet {
			if v.Pod.Admitted.Added(at.Field, at.Name) {
				*size = plan.Amount{}
			}
		}
	}
	if v.Primary == "" && len(v.Has.Containers) > 0 {
		v.Primary = v.Has.Containers[0].Name
	}

	v.Places = map[model.Place]Origin{}
	unrecorded := r.UnrecordedPlaces()
	for _, s := range r.Today.Sizes {
		at := model.Place{Field: s.Field, Name: s.Name}
		origin := Origin{Path: s.Path.String(), Unrecorded: !v.Admitted && s.Bytes > 0 && slices.ContainsFunc(unrecorded, s.Path.HasPrefix)}
		if (!v.Admitted || v.HasRecord) && planned[at] != nil {
			origin.FromPolicy = s.Added
			set(&v.WouldGet, at, *planned[at])
		}
		v.Places[at] = origin
	}
	v.WouldGet = withDefaults(v.WouldGet, limitRanges)
	// The record is an annotation, so it can name any container.
	if v.Admitted && !v.Skipped && v.WouldGet.Container(v.Primary) != nil {
		v.admit(r.Object)
	}
}

// set gives a pod a size, and adds its container or volume if need be.
func set(p *plan.Pod, at model.Place, size plan.Amount) {
	switch {
	case model.PlacesIn(*p)[at] != nil:
	case at.Field == plan.SizeLimit:
		p.EmptyDirs = append(p.EmptyDirs, plan.EmptyDir{Name: at.Name})
	default:
		p.Containers = append(p.Containers, plan.Container{Name: at.Name})
	}
	*model.PlacesIn(*p)[at] = size
}

// admit applies the storage rules to the whole pod, as admission does.
func (v *Preview) admit(obj object.Node) {
	p := plan.New(obj)
	v.WouldGet.Primary = v.Primary
	storage.Decide(p, v.WouldGet, v.Defaults.WithoutBuiltInCaps())
	before := model.PlacesIn(v.WouldGet)
	for at, size := range model.PlacesIn(p.Pod) {
		if *size != *before[at] || v.Pod.Admitted.Added(at.Field, at.Name) {
			v.Places[at] = Origin{Path: v.Places[at].Path, FromPolicy: true}
		}
	}
	v.WouldGet = p.Pod
}

// withDefaults fills in a pod as the API server does: first a lone limit becomes
// the request, then LimitRanges give their defaults.
func withDefaults(p plan.Pod, limitRanges []*corev1.LimitRange) plan.Pod {
	p = p.Clone()
	for i := range p.Containers {
		c := &p.Containers[i]
		c.Request = c.Request.Or(c.Limit)
		for _, limitRange := range limitRanges {
			for _, item := range limitRange.Spec.Limits {
				if item.Type == corev1.LimitTypeContainer {
					c.Request, c.Limit = c.Request.Or(model.DiskIn(item.DefaultRequest)), c.Limit.Or(model.DiskIn(item.Default))
				}
			}
		}
	}
	return p
}
