// Package capacity sets what workspaces ask for against what the nodes and namespaces allow.
package capacity

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// PeerGroup is a set of workspaces that are likely to use as much disk as each other.
type PeerGroup struct {
	Pulumi bool
	// Setting is where the policy has their request. OwnRequest is 0 if they take that one.
	Setting    preview.Setting
	OwnRequest int64
}

// PeersOf returns the group of a workspace.
func PeersOf(v preview.Preview) PeerGroup {
	group := PeerGroup{Pulumi: v.IsPulumi()}
	_, group.Setting = preview.Lookup(v.Defaults, plan.Request)
	if !v.Origin(plan.Request).FromPolicy {
		group.OwnRequest = v.WouldGet.Request()
	}
	return group
}

// Medians returns the median use of each group in which some workspace has installed.
func Medians(previews []preview.Preview) map[PeerGroup]int64 {
	uses := map[PeerGroup][]int64{}
	for _, v := range previews {
		if v.Installed() {
			uses[PeersOf(v)] = append(uses[PeersOf(v)], v.Peak())
		}
	}
	medians := map[PeerGroup]int64{}
	for group := range uses {
		medians[group] = Percentile(uses[group], 50)
	}
	return medians
}

// Percentile returns the least value that p percent of the values do not pass.
func Percentile[T cmp.Ordered](values []T, p int) T {
	return slices.Sorted(slices.Values(values))[(len(values)*p+99)/100-1]
}
