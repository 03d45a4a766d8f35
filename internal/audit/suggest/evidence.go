package suggest

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/capacity"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// mayTakeRequest reports whether the policy gives a workspace its request, or may have without a record.
func mayTakeRequest(v preview.Preview) bool {
	origin := v.Origin(plan.Request)
	return origin.FromPolicy || origin.Unrecorded && !raisesItsCaps(v)
}

// isWellObserved reports whether a workspace was measured for long enough to lower its request.
func isWellObserved(w model.Workspace) bool { return w.Installed() && w.Use.Observed >= leastObserved }

// raisesItsCaps reports whether a workspace's own request is above the policy's, which raises its caps by as much.
func raisesItsCaps(v preview.Preview) bool {
	hasCaps := v.Defaults.Limit.Set || v.Defaults.EmptyDirSizeLimit.Set
	return hasCaps && !hasOwnLimit(v) && capacity.PeersOf(v).OwnRequest > v.Defaults.Request.Bytes
}

func hasOwnLimit(v preview.Preview) bool {
	return v.Resolve(model.PodTotal).In(v.WouldGet) > 0 && !v.Origin(plan.Limit).FromPolicy
}

// requestBasis returns the workspaces whose use sizes a request: the best of those that get it and have
// installed, those that may have got it unrecorded, and those whose use is only a lower bound.
func requestBasis(group []preview.Preview) []preview.Preview {
	for _, chosen := range []func(preview.Preview) bool{
		func(v preview.Preview) bool { return v.Installed() && v.Origin(plan.Request).FromPolicy },
		func(v preview.Preview) bool { return v.Installed() && mayTakeRequest(v) },
		func(v preview.Preview) bool { return v.Use != nil && mayTakeRequest(v) },
	} {
		if basis := slices.DeleteFunc(slices.Clone(group), func(v preview.Preview) bool { return !chosen(v) }); len(basis) > 0 {
			return basis
		}
	}
	return nil
}

// followsPolicy reports whether a cap follows the policy's value, or may. A size
// limit follows the pod's limit instead, if that is the workspace's own.
func followsPolicy(v preview.Preview, at model.Place) bool {
	size, _ := preview.Lookup(v.Defaults, at.Field)
	origin := v.Places[v.Resolve(at)]
	ownLimit := hasOwnLimit(v) && !v.Origin(plan.Limit).Unrecorded
	return size.Set && (origin.FromPolicy || origin.Unrecorded) && (at.Field != plan.SizeLimit || !ownLimit)
}

// capEvictions returns the evictions for a cap that follows the policy.
func capEvictions(v preview.Preview) []model.Eviction {
	return slices.DeleteFunc(slices.Clone(v.Evictions), func(e model.Eviction) bool { return !e.IsForCap() || !followsPolicy(v, e.Place()) })
}

func evictedByPolicy(v preview.Preview) bool { return len(capEvictions(v)) > 0 }

// peakUnder returns the most that the policy's limit or size limit has had to hold for a workspace.
func peakUnder(v preview.Preview, field plan.Field) (peak int64) {
	use := cmp.Or(v.Use, &model.Use{})
	note := func(at model.Place, bytes int64) {
		if at.Field == field && followsPolicy(v, at) {
			peak = max(peak, bytes)
		}
	}
	note(model.PodTotal, use.Total)
	for _, dir := range v.WouldGet.EmptyDirs {
		used, known := use.Volumes[dir.Name]
		if !known {
			used = use.Total
		}
		note(model.Place{Field: plan.SizeLimit, Name: dir.Name}, used)
	}
	// An evicted pod took more than its cap, whatever its successor shows so far.
	for _, e := range capEvictions(v) {
		note(e.Place(), e.CapBytes)
		if e.Cause == model.VolumeSizeLimit {
			note(model.PodTotal, plan.Sum(e.CapBytes, max(0, use.Total-use.Volumes[e.Name])))
		}
	}
	return peak
}
