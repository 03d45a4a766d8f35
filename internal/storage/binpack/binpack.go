// Package binpack counts the nodes that a fleet's disk requests need.
package binpack

import (
	"maps"
	"slices"
)

// Group is a number of requests of one size.
type Group struct {
	Size  int64
	Count int
}

// Fitting says how some requests fit on nodes of one size.
type Fitting struct {
	// Groups counts the requests above zero by size, smallest first.
	Groups []Group
	// Needed nodes are enough, and fewer than AtLeast are not. Both leave out the
	// requests that fit no node.
	AtLeast, Needed int
}

// Fit places requests on nodes that each have disk bytes to give.
func Fit(requests []int64, disk int64) Fitting {
	counts := map[int64]int{}
	for _, request := range requests {
		counts[request]++
	}
	delete(counts, 0)
	var groups, fitting []Group
	for _, size := range slices.Sorted(maps.Keys(counts)) {
		group := Group{Size: size, Count: counts[size]}
		groups = append(groups, group)
		if size <= disk {
			fitting = append(fitting, group)
		}
	}
	slices.Reverse(fitting)
	return Fitting{Groups: groups, AtLeast: lowerBound(fitting, disk), Needed: firstFit(fitting, disk)}
}

// firstFit fills one node at a time with the largest requests that fit. groups must be
// sorted, largest first.
func firstFit(groups []Group, disk int64) int {
	groups = slices.Clone(groups)
	nodes := 0
	for ; len(groups) > 0; nodes++ {
		room := disk
		for i := range groups {
			taken := min(int64(groups[i].Count), room/groups[i].Size)
			groups[i].Count -= int(taken)
			room -= taken * groups[i].Size
		}
		groups = slices.DeleteFunc(groups, func(g Group) bool { return g.Count == 0 })
	}
	return nodes
}

// lowerBound is the larger of two counts of nodes. One is what the total size fills. The
// other takes each size in turn: a node holds at most disk/size of the requests that are
// at least that large. groups must be sorted, largest first.
func lowerBound(groups []Group, disk int64) int {
	var filled, bound int
	var room, requests int64
	for _, g := range groups {
		for range g.Count { // They are added one at a time, as their total may not fit in 64 bits.
			room -= g.Size
			if room < 0 {
				filled, room = filled+1, room+disk
			}
		}
		requests += int64(g.Count)
		perNode := disk / g.Size
		bound = max(bound, int((requests+perNode-1)/perNode))
	}
	return max(bound, filled)
}
