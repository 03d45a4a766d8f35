package audit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// maxScarcity keeps a node that is all but full from sizing the fleet.
const maxScarcity = 4

// scarcity is how far the scheduler overrates the nodes' disks. It counts all of
// a node's allocatable disk, though images, logs and other pods fill part of it.
type scarcity struct {
	// factor is at least 1. A request that many times a workspace's use lets no
	// more of them land than there is room for.
	factor      float64
	largestNode int64
	// notes give the evidence.
	notes []string
}

// scarcity takes its factor from the nodes that were measured, leaving out the worst tenth.
func (f *Fleet) scarcity() scarcity {
	s := scarcity{factor: 1, largestNode: f.largestNode()}
	var factors []float64
	var tooFull, unsettled []string
	evidence := map[float64]string{}
	for _, name := range slices.Sorted(maps.Keys(f.nodes)) {
		allocatable := f.nodes[name].allocatable
		room, uncertain, known := f.roomOn(name)
		if !known || allocatable == 0 {
			continue
		}
		factor := float64(allocatable) / float64(max(room, 1))
		evidence[factor] = fmt.Sprintf("On node %s the scheduler counts %s, but workspaces have room for %s before the kubelet evicts.", name, amount(allocatable), amount(room))
		if uncertain > 0 {
			unsettled = append(unsettled, name)
		}
		switch {
		case factor <= maxScarcity:
			factors = append(factors, factor)
		case plan.Sum(room, uncertain) >= allocatable/maxScarcity:
			factors = append(factors, maxScarcity)
		default:
			tooFull = append(tooFull, name)
		}
	}
	if len(factors) > 0 {
		s.factor = max(1, percentile(factors, typicalPercentile))
	} else if len(tooFull) > 0 {
		s.factor = maxScarcity
	}
	if s.factor > 1 && evidence[s.factor] != "" {
		s.notes = append(s.notes, evidence[s.factor]+" Requests are raised to allow for that.")
	}
	if len(unsettled) > 0 {
		s.notes = append(s.notes, "Warning: the room on "+someOf(unsettled)+" is uncertain, as installs are in progress there. The requests are safe, but a later run may find that less will do.")
	}
	if len(tooFull) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("Warning: requests do not make up for %s, where under 1/%d of the allocatable disk is left for workspaces. Free or add disk there.", someOf(tooFull), maxScarcity))
	}
	return s
}

// describeOutcome gives the paragraphs at the head of a suggestion. r is the report under it.
func (f *Fleet) describeOutcome(r *Report, installed int, s scarcity) []string {
	basis := fmt.Sprintf("Sized from the use of %d of %s, in %s.", installed, report.Plural(len(f.workspaces), "workspace"), report.Plural(f.samples, "sample"))
	if f.history != nil {
		basis += " " + r.History
	} else if f.samples == 1 {
		basis += " Use is highest during an update: add --for to catch that."
	}
	paragraphs := append([]string{basis}, s.notes...)
	switch {
	case len(r.fit.left) > 0:
		paragraphs = append(paragraphs, "Warning: the fleet "+r.fit.describe()+". "+r.fit.waysOut())
	case r.fit.nodes > 0:
		paragraphs = append(paragraphs, "The fleet "+r.fit.describe()+".")
	}
	if f.namespace != "" {
		paragraphs = append(paragraphs, "Warning: only namespace "+f.namespace+" was measured, but the sizes apply wherever this policy does.")
	}
	for _, gap := range report.Shorten(r.Unknown) {
		paragraphs = append(paragraphs, "Warning: "+gap+".")
	}
	var refused, unrecorded []string
	for _, finding := range r.Findings {
		if finding.Code == plan.WouldBeRefused.Name {
			refused = append(refused, finding.String())
		}
	}
	if len(refused) > 0 {
		paragraphs = append(paragraphs, "Warning: "+someOf(refused)+" would get no pod. Run audit with this policy to see why.")
	}
	for _, w := range r.Workspaces {
		if w.UnrecordedSizes {
			unrecorded = append(unrecorded, w.String())
		}
	}
	if len(unrecorded) > 0 {
		slices.Sort(unrecorded)
		paragraphs = append(paragraphs, "Warning: no record says who added the sizes of "+someOf(unrecorded)+
			", so the fit above counts the sizes that they have now. Run audit again once they have the new ones.")
	}
	return paragraphs
}
