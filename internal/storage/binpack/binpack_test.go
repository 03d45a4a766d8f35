package binpack

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// bruteForce tries every bin for every item.
func bruteForce(items, bins []int64, capacity int64) int {
	if len(items) == 0 {
		return len(bins)
	}
	best := bruteForce(items[1:], append(slices.Clip(bins), items[0]), capacity)
	for i := range bins {
		if bins[i] += items[0]; bins[i] <= capacity {
			best = min(best, bruteForce(items[1:], bins, capacity))
		}
		bins[i] -= items[0]
	}
	return best
}

func TestFitBoundsTheFewestNodes(t *testing.T) {
	const disk = 17
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		requests := make([]int64, random.IntN(9))
		for i := range requests {
			requests[i] = 2 + random.Int64N(11)
		}
		fewest := bruteForce(requests, nil, disk)
		// Largest first is known to need at most 11/9 of the fewest, and 6/9 more.
		if f := Fit(requests, disk); f.AtLeast > fewest || f.Needed < fewest || 9*f.Needed > 11*fewest+6 {
			t.Fatalf("%v: got %d to %d nodes, but the fewest is %d", requests, f.AtLeast, f.Needed, fewest)
		}
	}
}

func TestFit(t *testing.T) {
	for _, c := range []struct {
		reason string
		groups []Group
		disk   int64
		// These are the nodes.
		atLeast, needed int
	}{
		{"One size is exact.", []Group{{6, 15}}, 17, 8, 8},
		{"Small requests fill the gaps.", []Group{{5, 10}, {12, 10}}, 17, 10, 10},
		{"Largest first pairs the 7s, although 7+5+5 would fill each node.", []Group{{5, 300}, {7, 150}}, 17, 150, 175},
		{"A request that fits no node is left out.", []Group{{17, 1}, {18, 5}}, 17, 1, 1},
		{"The total may pass 64 bits.", []Group{{1 << 60, 20}}, 1 << 60, 20, 20},
	} {
		requests := []int64{0}
		for _, g := range c.groups {
			requests = append(requests, slices.Repeat([]int64{g.Size}, g.Count)...)
		}
		if diff := cmp.Diff(Fitting{c.groups, c.atLeast, c.needed}, Fit(requests, c.disk)); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}
