package audit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// namespaceRules are what the API server holds a namespace's new pods to.
type namespaceRules struct {
	limitRanges []*corev1.LimitRange
	quotas      []*corev1.ResourceQuota
}

// withDefaults fills in a pod as the API server does: first a lone limit becomes
// the request, then LimitRanges give their defaults.
func (r namespaceRules) withDefaults(p plan.Pod) plan.Pod {
	p = p.Clone()
	for i := range p.Containers {
		c := &p.Containers[i]
		c.Request = c.Request.Or(c.Limit)
		for _, limitRange := range r.limitRanges {
			for _, item := range limitRange.Spec.Limits {
				if item.Type == corev1.LimitTypeContainer {
					c.Request = c.Request.Or(diskIn(item.DefaultRequest))
					c.Limit = c.Limit.Or(diskIn(item.Default))
				}
			}
		}
	}
	return p
}

// refusal is why a pod cannot be created or placed.
type refusal struct {
	reason string
	// field is the size at fault.
	field plan.Field
	// remedy is what the owner could change instead of that size.
	remedy string
}

// clusterRoom is the room that the cluster has for new pods. Workspaces share their
// quota, so growth counts what those judged so far would add to it.
type clusterRoom struct {
	largestNode int64
	growth      map[quotaEntry]int64
}

// quotaEntry is one resource of one quota.
type quotaEntry struct {
	quota    *corev1.ResourceQuota
	resource corev1.ResourceName
}

// checkRefusal tries the pod that the policy gives against its namespace and the nodes.
// If the workspace has no pod, it also tries the one that it asks for now.
func (a *assessment) checkRefusal(g *clusterRoom) {
	r := a.refusalOf(a.wouldGet, g)
	if r != nil {
		field := a.policyField(r.field)
		if !a.given[place{r.field, a.primary}] {
			field = a.ownField(place{r.field, a.primary})
		}
		a.report(plan.WouldBeRefused, fmt.Sprintf("Change %s, or %s.", field, r.remedy), "would get no pod: %s", r.reason)
		return
	}
	if a.pod != nil || !a.result.HasRecord() {
		return
	}
	r = a.refusalOf(a.has, g)
	if r != nil {
		a.report(plan.WouldBeRefused, "The policy's sizes would pass. "+a.wayToUpdate(), "gets no pod with the sizes that it has: %s", r.reason)
	}
}

// refusalOf returns nil if the pod could be made and placed, or if it is unknown.
func (a *assessment) refusalOf(p plan.Pod, g *clusterRoom) *refusal {
	if len(p.Containers) == 0 {
		return nil
	}
	r := a.refusalByLimits(p)
	switch {
	case r != nil:
		return r
	case g.largestNode > 0 && p.Request() > g.largestNode:
		return &refusal{fmt.Sprintf("its request of %s is above the largest node's allocatable disk, %s", size(p.Request()), amount(g.largestNode)),
			plan.Request, "add a node with a larger disk"}
	}
	return a.refusalByQuota(p, g)
}

// refusalByLimits checks the pod's own consistency, and then the LimitRanges.
func (a *assessment) refusalByLimits(p plan.Pod) *refusal {
	for _, c := range p.Containers {
		if c.Limit.Set && c.Request.Bytes > c.Limit.Bytes {
			return &refusal{fmt.Sprintf("container %s would request %s, above its limit of %s", c.Name, c.Request, c.Limit),
				plan.Request, "raise that limit, which may be a LimitRange's default"}
		}
	}
	for _, limitRange := range a.fleet.rules[a.Namespace].limitRanges {
		for _, item := range limitRange.Spec.Limits {
			bounded := map[corev1.LimitType][]plan.Container{
				corev1.LimitTypeContainer: p.Containers,
				corev1.LimitTypePod:       {{Request: storage.Bytes(p.Request()), Limit: storage.Bytes(p.Limit())}},
			}
			for _, c := range bounded[item.Type] {
				field, rule := brokenRule(item, c.Request.Bytes, c.Limit.Bytes)
				if rule != "" {
					return &refusal{fmt.Sprintf("LimitRange %s %s", limitRange.Name, rule), field, "change LimitRange " + limitRange.Name}
				}
			}
		}
	}
	return nil
}

// brokenRule returns the rule of a LimitRange that a request and limit break, or "". A size of 0 is none.
func brokenRule(item corev1.LimitRangeItem, request, limit int64) (plan.Field, string) {
	least, most := diskIn(item.Min), diskIn(item.Max)
	ratio, hasRatio := item.MaxLimitRequestRatio[corev1.ResourceEphemeralStorage]
	switch {
	case request < least.Bytes:
		return plan.Request, fmt.Sprintf("wants a request of at least %s for each %s, and it would have %s", least, item.Type, size(request))
	case most.Set && (limit == 0 || max(request, limit) > most.Bytes):
		return plan.Limit, fmt.Sprintf("wants a limit of at most %s for each %s, and it would have %s", most, item.Type, size(limit))
	case hasRatio && (limit == 0 || float64(limit) > float64(request)*ratio.AsApproximateFloat64()):
		return plan.Limit, fmt.Sprintf("wants a limit of at most %g times the request for each %s, and it would have %s and %s",
			ratio.AsApproximateFloat64(), item.Type, size(limit), size(request))
	}
	return "", ""
}

// refusalByQuota checks each quota, and counts the pod's growth if all have room.
// Workspaces without a pod are each tried alone, as they need not run together.
func (a *assessment) refusalByQuota(p plan.Pod, g *clusterRoom) *refusal {
	growth := map[quotaEntry]int64{}
	for _, quota := range a.fleet.rules[a.Namespace].quotas {
		for _, counted := range quotaResources {
			hard, bounded := quota.Spec.Hard[counted.name]
			if !bounded {
				continue
			}
			entry := quotaEntry{quota, counted.name}
			used := quota.Status.Used[counted.name]
			room := hard.Value() - used.Value() - g.growth[entry]
			needed := counted.total(p)
			if a.pod != nil {
				room += counted.total(a.has)
				growth[entry] = needed - counted.total(a.has)
			}
			if needed > max(room, 0) {
				return &refusal{fmt.Sprintf("ResourceQuota %s would have %s of %s left for it, and it needs %s", quota.Name, amount(max(room, 0)), counted.name, size(needed)),
					counted.field, "raise ResourceQuota " + quota.Name}
			}
		}
	}
	for entry, bytes := range growth {
		g.growth[entry] += bytes
	}
	return nil
}

// quotaResources are the names under which a quota counts disk. A quota with a scope cannot name them.
var quotaResources = []struct {
	name  corev1.ResourceName
	field plan.Field
	total func(plan.Pod) int64
}{
	{corev1.ResourceEphemeralStorage, plan.Request, plan.Pod.Request},
	{corev1.ResourceRequestsEphemeralStorage, plan.Request, plan.Pod.Request},
	{corev1.ResourceLimitsEphemeralStorage, plan.Limit, plan.Pod.Limit},
}
