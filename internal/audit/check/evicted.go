package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/stuck"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

const (
	// pressureLinger is how long a node turns pods away after it last ran short.
	pressureLinger = 5 * time.Minute
	// replaceDelay is the time within which a pod takes the place of an evicted one.
	replaceDelay = time.Minute
)

// evictions merges a workspace's traces by cause. A cause is mended if all its traces are.
func (f *fleet) evictions(v preview.Preview) (merged []model.Eviction) {
	for _, e := range v.Evictions {
		if e.IsForCap() {
			e.Mended = capIsRaised(v, e)
		} else {
			e.Mended = f.requestHasChanged(v, e) || f.nodeHasChanged(v, e)
		}
		if i := slices.IndexFunc(merged, e.SameCause); i >= 0 {
			earlier := merged[i]
			e.Count, e.Mended, e.Leftovers = e.Count+earlier.Count, e.Mended && earlier.Mended, slices.Concat(earlier.Leftovers, e.Leftovers)
			merged = slices.Delete(merged, i, i+1)
		}
		merged = append(merged, e)
	}
	return merged
}

// capIsRaised reports whether the cap that evicted a workspace is known to be higher now, or gone.
func capIsRaised(v preview.Preview, e model.Eviction) bool {
	next, at := v.NextPod(), e.Place()
	switch {
	case at.In(next) > 0:
		return at.In(next) > e.CapBytes
	case at == model.PodTotal:
		// Here even a limit of 0 evicts.
		return len(next.Containers) > 0 && !slices.ContainsFunc(next.Containers, func(c plan.Container) bool { return c.Limit.Set })
	}
	// A plan does not show what an editor or a webhook adds to the pod.
	return v.Pod != nil || model.PlacesIn(next)[at] != nil
}

// requestHasChanged reports whether an eviction is from before the workspace's present request.
// That the node has room now shows nothing, as the eviction itself made room.
func (f *fleet) requestHasChanged(v preview.Preview, e model.Eviction) bool {
	next, sized := v.NextPod(), v.Sized
	if v.Origin(plan.Request).FromPolicy && !v.HasRecord {
		sized = f.Admission[v.Kind]
	}
	then := plan.Pod{Containers: e.Containers}.Container(v.Primary)
	switch {
	case next.Request() == 0 && v.AwaitsAdmission():
		// Without a policy, we know only that its next pod will have a request.
		return sized.After(e.Time) || then != nil && then.Request.Bytes == 0
	case next.Request() == 0:
		return false
	case then != nil && next.Container(v.Primary) != nil:
		return next.Container(v.Primary).Request.Bytes > then.Request.Bytes
	case e.Rejected:
		return sized.After(e.Time.Add(-pressureLinger))
	}
	// The owner of its sizes may have written something else. New sizes also bring a new pod.
	return sized.After(e.Time) && (v.Pod == nil || !v.Pod.Created.Before(sized) || v.PodIsNewerThan(e.Time.Add(replaceDelay)))
}

// nodeHasChanged reports whether the node that evicted a workspace has gone or been replaced, and the next has its request to go by.
func (f *fleet) nodeHasChanged(v preview.Preview, e model.Eviction) bool {
	n := f.Nodes[e.Node]
	return f.NodesListed && e.Node != "" && (!n.Listed || n.Created.After(e.Time)) && v.NextPod().Request() > 0
}

// evicted reports each cause. One that is gone is only a note.
func (f *fleet) evicted(v preview.Preview) (found []model.Finding) {
	for _, e := range f.evictions(v) {
		when := "at " + words.Time(e.Time)
		if e.Count > 1 {
			when = fmt.Sprintf("%d times, last %s,", e.Count, when)
		}
		finding := f.forCap(v, e, when)
		if !e.IsForCap() {
			finding = f.forNode(v, e, when)
		}
		switch {
		case e.Mended:
			finding.Code.Severity, finding.Fix = plan.Note, "None is needed, as that was before its present sizes or node."
		case !v.IsPulumi() && len(e.Leftovers) > 0:
			finding.Fix += " An evicted pod stays until you delete it."
			for _, pod := range e.Leftovers {
				finding = finding.Run(stuck.DeleteEvictedPod, pod).ForAPerson()
			}
		case v.IsPulumi() && !e.IsForCap() && v.NextPod().Request() > 0:
			finding.Fix += " If you have dealt with the cause in some other way, delete its events."
			finding = finding.Run(stuck.ForgetEvictions).ForAPerson()
		}
		found = append(found, finding)
	}
	return found
}

func (f *fleet) forCap(v preview.Preview, e model.Eviction, when string) model.Finding {
	fix, enough := f.raise(v, e.Place(), e.CapBytes), words.Size(plan.Sum(e.CapBytes, e.CapBytes))
	if v.Places[v.Resolve(e.Place())].FromPolicy && !v.Deleting && !v.Patched {
		// A tenant may have no say in the policy.
		fix += fmt.Sprintf(" Or, in its source, set %s to %s.", ownField(v, e.Place()), enough)
	} else {
		fix += " Twice the cap is " + enough + "."
	}
	return model.NewFinding(model.Evicted, v.Ref, fix, "was evicted %s for passing its %s of %s", when, e.Place(), storage.Bytes(e.CapBytes))
}

func (f *fleet) forNode(v preview.Preview, e model.Eviction, when string) model.Finding {
	fix, short := f.raise(v, requestPlace, v.NextPod().Request()), "disk"
	if e.Cause == model.NodeInodes {
		fix, short = "No size bounds inodes. Give the node's disk more, or put fewer workspaces there. "+fix, "inodes"
	}
	if v.NextPod().Request() > 0 {
		fix += " What filled the node may have gone since, so size by --for or --prometheus."
	}
	return model.NewFinding(model.Evicted, v.Ref, fix, "was evicted %s when node %s ran short of %s", when, cmp.Or(e.Node, "(unknown)"), short)
}
