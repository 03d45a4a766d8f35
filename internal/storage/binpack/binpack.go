// Package binpack finds how few nodes can hold a fleet's disk requests.
package binpack

import (
	"cmp"
	"maps"
	"slices"
)

// Group is a number of items of one size.
type Group struct {
	Size  int64
	Count int
}

// Fitting says how some requests fit on nodes of one size.
type Fitting struct {
	// Groups counts the requests above zero by size, smallest first.
	Groups []Group
	// TooLarge counts the requests that fit no node. They are left out of the numbers below.
	TooLarge int
	// Needed nodes are enough, and fewer than AtLeast are not.
	AtLeast, Needed int
}

// Fit places requests on as few nodes as it can. Each node has disk bytes to give.
func Fit(requests []int64, disk int64) Fitting {
	counts := map[int64]int{}
	for _, request := range requests {
		counts[request]++
	}
	delete(counts, 0)
	var f Fitting
	var fitting []Group
	for _, size := range slices.Sorted(maps.Keys(counts)) {
		group := Group{Size: size, Count: counts[size]}
		f.Groups = append(f.Groups, group)
		if size > disk {
			f.TooLarge += group.Count
		} else {
			fitting = append(fitting, group)
		}
	}
	f.AtLeast, f.Needed = Fewest(fitting, disk)
	return f
}

// maxStates keeps the exact search to a fraction of a second.
const maxStates = 1 << 21

// Fewest returns a lower and an upper bound on the number of bins that the items
// need. The two are equal unless there are too many sizes to search.
// Sizes must be positive, and at most capacity.
func Fewest(groups []Group, capacity int64) (least, most int) {
	groups = slices.SortedFunc(slices.Values(groups), func(a, b Group) int { return cmp.Compare(b.Size, a.Size) })
	least, most = lowerBound(groups, capacity), firstFit(groups, capacity)
	if least < most {
		exact, ok := search(groups, capacity)
		if ok {
			return exact, exact
		}
	}
	return least, most
}

// firstFit fills one bin at a time with the largest items that fit.
func firstFit(groups []Group, capacity int64) int {
	groups = slices.Clone(groups)
	bins := 0
	for ; len(groups) > 0; bins++ {
		room := capacity
		for i := range groups {
			taken := min(int64(groups[i].Count), room/groups[i].Size)
			groups[i].Count -= int(taken)
			room -= taken * groups[i].Size
		}
		groups = slices.DeleteFunc(groups, func(g Group) bool { return g.Count == 0 })
	}
	return bins
}

// lowerBound is the larger of two counts of bins. One is what the total size fills. The
// other takes each size in turn: a bin holds at most capacity/size of the items that are
// at least that large. groups must be sorted, largest first.
func lowerBound(groups []Group, capacity int64) int {
	var full, bound int
	var rest, items int64
	for _, g := range groups {
		for range g.Count { // The items are added one at a time, as their total may not fit in 64 bits.
			rest += g.Size
			if rest > capacity {
				full, rest = full+1, rest-capacity
			}
		}
		items += int64(g.Count)
		perBin := capacity / g.Size
		bound = max(bound, int((items+perBin-1)/perBin))
	}
	if rest > 0 {
		full++
	}
	return max(bound, full)
}

// packing is a number of closed bins, and what the open one holds.
type packing struct {
	closed int
	open   int64
}

// add puts an item in the open bin, or closes that and opens another.
func (p packing) add(size, capacity int64) packing {
	if p.open+size > capacity {
		return packing{p.closed + 1, size}
	}
	return packing{p.closed, p.open + size}
}

// search finds the exact number of bins by dynamic programming, unless there are too many
// states. A state is a count of items from each group, written as one number with a digit
// per group. Its best packing extends that of a state with one item fewer.
func search(groups []Group, capacity int64) (bins int, ok bool) {
	states := 1
	strides := make([]int, len(groups))
	for i, g := range groups {
		strides[i] = states
		states *= g.Count + 1
		if states > maxStates {
			return 0, false
		}
	}
	best := make([]packing, states)
	for state := 1; state < states; state++ {
		best[state].closed = states
		for i, g := range groups {
			if state/strides[i]%(g.Count+1) == 0 {
				continue
			}
			p := best[state-strides[i]].add(g.Size, capacity)
			if cmp.Or(cmp.Compare(p.closed, best[state].closed), cmp.Compare(p.open, best[state].open)) < 0 {
				best[state] = p
			}
		}
	}
	return best[states-1].closed + 1, true
}
