package audit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// namespaceRules are what the API server holds a namespace's new pods to.
type namespaceRules struct {
	limitRanges []*corev1.LimitRange
	quotas      []*corev1.ResourceQuota
}

// setDefaults fills in a pod as the API server does: first a lone limit becomes
// the request, then LimitRanges give their defaults.
func (r namespaceRules) setDefaults(l *layout) {
	for i := range l.containers {
		c := &l.containers[i]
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
func (a *assessment) checkRefusal(g *clusterRoom) {
	if len(a.wouldGet.containers) == 0 {
		return
	}
	r := a.refusalByLimits()
	request := a.wouldGet.request()
	if r == nil && g.largestNode > 0 && request > g.largestNode {
		r = &refusal{fmt.Sprintf("its request of %s is above the largest node's allocatable disk, %s", storage.Bytes(request), amount(g.largestNode)),
			plan.Request, "add a node with a larger disk"}
	}
	if r == nil {
		r = a.refusalByQuota(g)
	}
	if r == nil {
		return
	}
	field := a.policyField(r.field)
	if !a.given[place{r.field, a.primary}] {
		field = a.ownField(place{r.field, a.primary})
	}
	a.report(plan.WouldBeRefused, fmt.Sprintf("Change %s, or %s.", field, r.remedy), "would get no pod: %s", r.reason)
}

// refusalByLimits checks the pod's own consistency, and then the LimitRanges.
func (a *assessment) refusalByLimits() *refusal {
	for _, c := range a.wouldGet.containers {
		if c.Limit.Set && c.Request.Bytes > c.Limit.Bytes {
			return &refusal{fmt.Sprintf("container %s would request %s, above its limit of %s", c.name, c.Request, c.Limit),
				plan.Request, "raise that limit, which may be a LimitRange's default"}
		}
	}
	for _, limitRange := range a.fleet.rules[a.Namespace].limitRanges {
		for _, item := range limitRange.Spec.Limits {
			bounded := map[corev1.LimitType][]container{
				corev1.LimitTypeContainer: a.wouldGet.containers,
				corev1.LimitTypePod:       {{Container: plan.Container{Request: storage.Bytes(a.wouldGet.request()), Limit: storage.Bytes(a.wouldGet.limit())}}},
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
		return plan.Request, fmt.Sprintf("wants a request of at least %s for each %s, and it would have %s", least, item.Type, sizeOrNone(request))
	case most.Set && (limit == 0 || max(request, limit) > most.Bytes):
		return plan.Limit, fmt.Sprintf("wants a limit of at most %s for each %s, and it would have %s", most, item.Type, sizeOrNone(limit))
	case hasRatio && (limit == 0 || float64(limit) > float64(request)*ratio.AsApproximateFloat64()):
		return plan.Limit, fmt.Sprintf("wants a limit of at most %g times the request for each %s, and it would have %s and %s",
			ratio.AsApproximateFloat64(), item.Type, sizeOrNone(limit), sizeOrNone(request))
	}
	return "", ""
}

// sizeOrNone spells a size as a policy does.
func sizeOrNone(bytes int64) string {
	if bytes == 0 {
		return "none"
	}
	return storage.Bytes(bytes).String()
}

// refusalByQuota checks each quota, and counts the pod's growth if all have room.
// Workspaces without a pod are each tried alone, as they need not run together.
func (a *assessment) refusalByQuota(g *clusterRoom) *refusal {
	growth := map[quotaEntry]int64{}
	for _, quota := range a.fleet.rules[a.Namespace].quotas {
		for _, counted := range quotaResources {
			hard, bounded := quota.Spec.Hard[counted.name]
			if !bounded || !a.inScope(quota.Spec) {
				continue
			}
			entry := quotaEntry{quota, counted.name}
			used := quota.Status.Used[counted.name]
			room := hard.Value() - used.Value() - g.growth[entry]
			needed := counted.total(&a.wouldGet)
			if a.pod != nil {
				room += counted.total(&a.has)
				growth[entry] = needed - counted.total(&a.has)
			}
			if needed > max(room, 0) {
				return &refusal{fmt.Sprintf("ResourceQuota %s would have %s of %s left for it, and it needs %s", quota.Name, amount(max(room, 0)), counted.name, storage.Bytes(needed)),
					counted.field, "raise ResourceQuota " + quota.Name}
			}
		}
	}
	for entry, bytes := range growth {
		g.growth[entry] += bytes
	}
	return nil
}

// quotaResources are the names under which a quota counts disk.
var quotaResources = []struct {
	name  corev1.ResourceName
	field plan.Field
	total func(*layout) int64
}{
	{corev1.ResourceEphemeralStorage, plan.Request, (*layout).request},
	{corev1.ResourceRequestsEphemeralStorage, plan.Request, (*layout).request},
	{corev1.ResourceLimitsEphemeralStorage, plan.Limit, (*layout).limit},
}

// inScope reports whether a quota counts the workspace's pod, which has no deadline and is not best-effort.
func (a *assessment) inScope(quota corev1.ResourceQuotaSpec) bool {
	terms := slices.Clone(cmp.Or(quota.ScopeSelector, &corev1.ScopeSelector{}).MatchExpressions)
	for _, scope := range quota.Scopes {
		terms = append(terms, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	class := cmp.Or(a.pod, &pod{}).priorityClass
	for _, term := range terms {
		if !matchesScope(term, class) {
			return false
		}
	}
	return true
}

// matchesScope tests one term of a quota's scope against a workspace pod of that priority class.
func matchesScope(term corev1.ScopedResourceSelectorRequirement, class string) bool {
	switch {
	case term.ScopeName != corev1.ResourceQuotaScopePriorityClass:
		return term.ScopeName == corev1.ResourceQuotaScopeNotTerminating || term.ScopeName == corev1.ResourceQuotaScopeNotBestEffort
	case term.Operator == corev1.ScopeSelectorOpIn:
		return slices.Contains(term.Values, class)
	case term.Operator == corev1.ScopeSelectorOpNotIn:
		return !slices.Contains(term.Values, class)
	case term.Operator == corev1.ScopeSelectorOpExists:
		return class != ""
	}
	return class == ""
}
