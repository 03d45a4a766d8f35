package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// eventLife is how long the API server keeps an event by default.
const eventLife = time.Hour

// checkEvictions reports each cause. One that is gone is only a note, as nothing
// more can be done about it. unsafe has the nodes that are at risk, or may be.
func (a *assessment) checkEvictions(unsafe map[string]bool) {
	for i := range a.evictions {
		e := &a.evictions[i]
		var cause string
		var f fix
		if e.isForCap() {
			cause = fmt.Sprintf("for passing its %s of %s", e.place(), storage.Bytes(e.CapBytes))
			f.advice, e.Mended = a.mendCap(e)
		} else {
			short := map[Cause]string{NodeDisk: "disk", NodeInodes: "inodes"}[e.Cause]
			cause = fmt.Sprintf("when node %s ran short of %s", cmp.Or(e.Node, "(unknown)"), short)
			f, e.Mended = a.mendNode(e, unsafe[e.Node])
		}
		if len(e.leftovers) > 0 && !a.isPulumi() {
			f.advice += " An evicted pod stays until you delete it."
			f.function, f.call = "", a.fleet.command(slices.Concat([]string{"-n", a.Namespace, "delete", "pod"}, e.leftovers)...)
		}
		code := plan.Evicted
		if e.Mended {
			code = asNote(code)
		}
		when := "at " + clock(e.Time)
		if e.Count > 1 {
			when = fmt.Sprintf("%d times, last %s,", e.Count, when)
		}
		a.reportWith(code, f, "was evicted %s %s", when, cause)
	}
}

// mendCap names the fields that raise a cap, unless that has been done.
func (a *assessment) mendCap(e *eviction) (advice string, mended bool) {
	at := e.place()
	now := at.bytesIn(a.nextPod())
	switch {
	case now > e.CapBytes:
		return fmt.Sprintf("None is needed. Its %s has since been raised to %s.", at, size(now)), true
	case a.isUncapped(at):
		return fmt.Sprintf("None is needed. Its %s has since been removed.", at), true
	}
	advice = a.raise(at, e.CapBytes)
	enough := size(roundUp(capFactor*float64(e.CapBytes), capStep))
	if a.given[a.placeToRaise(at)] {
		// A tenant may have no say in the policy.
		return fmt.Sprintf("%s Or set %s to %s.", advice, a.ownField(a.placeToRaise(at)), enough), false
	}
	return fmt.Sprintf("%s Twice the cap is %s.", advice, enough), false
}

// isUncapped reports whether the workspace is known to have no cap at a place.
func (a *assessment) isUncapped(at place) bool {
	next := a.nextPod()
	if at == podLimit {
		// Here even a limit of 0 evicts.
		return len(next.Containers) > 0 && !slices.ContainsFunc(next.Containers, func(c plan.Container) bool { return c.Limit.Set })
	}
	// A plan does not show what an editor or a webhook adds to the pod.
	return at.bytesIn(next) == 0 && (a.pod != nil || slices.Contains(placesIn(next), at))
}

var forgetEvictionsScript = script{"forget_evictions", []string{`KUBECTL delete events --field-selector "reason=Evicted,involvedObject.name=$2-workspace-0"`}}

// mendNode says what keeps a node from evicting the workspace again. That the node
// has room now is not enough, as the eviction itself made room.
func (a *assessment) mendNode(e *eviction, unsafe bool) (f fix, mended bool) {
	request := a.nextPod().Request()
	exposed := request == 0 || a.use != nil && a.use.Total > request
	raise := a.raise(a.requestPlace(), request)
	if e.Cause == NodeInodes {
		raise = "No size bounds inodes. Give the node's disk more, or put fewer workspaces there. " + raise
	}
	switch {
	case unsafe || exposed:
		return fix{advice: raise, raisesRequest: true}, false
	case a.actedOnSince(e):
		return fix{advice: "None is needed. It has a request that covers its use, and that node is no longer at risk."}, true
	}
	advice := "That node is not at risk now, but nothing shows that the cause is gone, so see what else filled it. " + raise + " This ends an hour after the eviction."
	if !a.isPulumi() {
		return fix{advice: advice}, false
	}
	return a.run(advice+" If you have dealt with the cause, this ends it now.", forgetEvictionsScript), false
}

// actedOnSince reports whether the workspace has been changed or has had a fresh pod
// since its node began to evict, or whether the node has been quiet for long.
func (a *assessment) actedOnSince(e *eviction) bool {
	began := e.Time
	n := a.fleet.nodes[e.Node]
	if n != nil && !n.firstEviction.IsZero() {
		began = n.firstEviction
	}
	// The pod that takes an evicted one's place is made within seconds.
	replaced := a.podIsNewerThan(e.Time.Add(time.Minute)) || a.pod == nil && a.reclaimed()
	return a.changed.After(began) || replaced || a.fleet.now.Sub(e.Time) > eventLife
}
