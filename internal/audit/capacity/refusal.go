package capacity

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Refusal is why a pod cannot be created or placed.
type Refusal struct {
	Reason string
	// Field is the size at fault, and Remedy what the owner could change instead.
	Field  plan.Field
	Remedy string
	// Present says that the pod is the one that the workspace asks for now, and that the policy's would pass.
	Present bool
}

// quotaEntry is one resource of one quota.
type quotaEntry struct {
	quota    *corev1.ResourceQuota
	resource corev1.ResourceName
}

// Refusals tries the pod that the policy gives each workspace against its namespace and the nodes. For a
// workspace that has no pod, it also tries the one that it asks for now. They take a quota's room in their order.
func Refusals(s *model.Snapshot, previews []preview.Preview) map[model.Ref]*Refusal {
	refusals, growth, largest := map[model.Ref]*Refusal{}, map[quotaEntry]int64{}, LargestNode(s)
	for _, v := range previews {
		try := func(p plan.Pod) *Refusal {
			r := refusalByLimits(p, s.LimitRanges[v.Namespace])
			switch {
			case r != nil || len(p.Containers) == 0:
				return r
			case largest > 0 && p.Request() > largest:
				reason := fmt.Sprintf("its request of %s is above the largest node's allocatable disk, %s", words.Size(p.Request()), words.Amount(largest))
				return &Refusal{Reason: reason, Field: plan.Request, Remedy: "add a node with a larger disk"}
			}
			return refusalByQuota(v, p, s.Quotas[v.Namespace], growth)
		}
		if v.Gone {
			continue
		}
		if r := try(v.WouldGet); r != nil {
			refusals[v.Ref] = r
		} else if v.Pod == nil && v.HasRecord {
			if r = try(v.Has); r != nil {
				r.Present, refusals[v.Ref] = true, r
			}
		}
	}
	return refusals
}

// refusalByLimits checks the pod's own consistency, and then the LimitRanges.
func refusalByLimits(p plan.Pod, limitRanges []*corev1.LimitRange) *Refusal {
	for _, c := range p.Containers {
		if c.Limit.Set && c.Request.Bytes > c.Limit.Bytes {
			reason := fmt.Sprintf("container %s would request %s, above its limit of %s", c.Name, c.Request, c.Limit)
			return &Refusal{Reason: reason, Field: plan.Request, Remedy: "raise that limit, which may be a LimitRange's default"}
		}
	}
	bounded := map[corev1.LimitType][]plan.Container{corev1.LimitTypeContainer: p.Containers}
	if len(p.Containers) > 0 {
		bounded[corev1.LimitTypePod] = []plan.Container{{Request: storage.Bytes(p.Request()), Limit: storage.Bytes(p.Limit())}}
	}
	for _, limitRange := range limitRanges {
		for _, item := range limitRange.Spec.Limits {
			for _, c := range bounded[item.Type] {
				if field, rule := brokenRule(item, c.Request.Bytes, c.Limit.Bytes); rule != "" {
					return &Refusal{Reason: "LimitRange " + limitRange.Name + " " + rule, Field: field, Remedy: "change LimitRange " + limitRange.Name}
				}
			}
		}
	}
	return nil
}

// brokenRule returns the rule of a LimitRange that a request and limit break, or "". A size of 0 is none.
func brokenRule(item corev1.LimitRangeItem, request, limit int64) (plan.Field, string) {
	least, most := model.DiskIn(item.Min), model.DiskIn(item.Max)
	ratio, hasRatio := item.MaxLimitRequestRatio[corev1.ResourceEphemeralStorage]
	switch {
	case request < least.Bytes:
		return plan.Request, fmt.Sprintf("wants a request of at least %s for each %s, and it would have %s", least, item.Type, words.Size(request))
	case most.Set && request > most.Bytes:
		return plan.Request, fmt.Sprintf("wants a request of at most %s for each %s, and it would have %s", most, item.Type, words.Size(request))
	case most.Set && (limit == 0 || limit > most.Bytes):
		return plan.Limit, fmt.Sprintf("wants a limit of at most %s for each %s, and it would have %s", most, item.Type, words.Size(limit))
	case hasRatio && (limit == 0 || float64(limit) > float64(request)*ratio.AsApproximateFloat64()):
		return plan.Limit, fmt.Sprintf("wants a limit of at most %g times the request for each %s, and it would have %s and %s",
			ratio.AsApproximateFloat64(), item.Type, words.Size(limit), words.Size(request))
	}
	return "", ""
}

// refusalByQuota checks each quota, and adds the pod's growth to that of those before it if all have room.
// Workspaces without a pod are each tried alone, as they need not run together.
func refusalByQuota(v preview.Preview, p plan.Pod, quotas []*corev1.ResourceQuota, growth map[quotaEntry]int64) *Refusal {
	added := map[quotaEntry]int64{}
	for _, quota := range quotas {
		// A quota with a scope cannot name these.
		for _, name := range []corev1.ResourceName{corev1.ResourceEphemeralStorage, corev1.ResourceRequestsEphemeralStorage, corev1.ResourceLimitsEphemeralStorage} {
			hard, bounded := quota.Spec.Hard[name]
			used, entry, total := quota.Status.Used[name], quotaEntry{quota, name}, model.Place{Field: plan.Request}
			if name == corev1.ResourceLimitsEphemeralStorage {
				total = model.PodTotal
			}
			room, needed := hard.Value()-used.Value()-growth[entry], total.In(p)
			if v.Pod != nil {
				room, added[entry] = room+total.In(v.Has), needed-total.In(v.Has)
			}
			if bounded && needed > max(room, 0) {
				reason := fmt.Sprintf("ResourceQuota %s would have %s of %s left for it, and it needs %s", quota.Name, words.Amount(max(room, 0)), name, words.Size(needed))
				return &Refusal{Reason: reason, Field: total.Field, Remedy: "raise ResourceQuota " + quota.Name}
			}
		}
	}
	for entry, bytes := range added {
		growth[entry] += bytes
	}
	return nil
}
