package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/capacity"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

const (
	// typicalPercentile and headroom make the request from the measured use.
	typicalPercentile = 90
	headroom          = 1.2
	// A request stays as it is while it has leastHeadroom, which keeps a full node within its usable room, and
	// is at most mostExcess times too high. Use moves a little all the time, and each change runs pulumi up.
	leastHeadroom = 1.125
	mostExcess    = 1.5
	// leastObserved is how long each workspace must have been measured before its request falls.
	leastObserved = 30 * time.Minute
	// maxScarcity keeps a node that is all but full from sizing the fleet.
	maxScarcity = 4
	// capFactor is how far above the highest peak a cap lies.
	capFactor = 2
	// Large sizes are rounded up to these steps.
	requestStep = 512 << 20
	capStep     = 1 << 30
)

var (
	sizeFields = []plan.Field{plan.Request, plan.Limit, plan.SizeLimit}
	capFields  = sizeFields[1:]
)

// decision is the new value of one setting.
type decision struct {
	bytes    int64
	evidence string
	warnings []string
}

// findScarcity compares each node's allocatable disk, all of which the scheduler counts, with its room. A request
// that many times a workspace's use lets no more of them land than there is room for. The worst tenth is left out.
func (s *sizer) findScarcity() (scarcity float64, warnings []string) {
	uncertain := map[string]int64{}
	for _, f := range capacity.Forecasts(s.snapshot, s.members) {
		uncertain[f.Name] = f.UncertainBytes
	}
	var factors []float64
	var tooFull, unsettled []string
	for _, name := range slices.Sorted(maps.Keys(s.snapshot.Nodes)) {
		n := s.snapshot.Nodes[name]
		if uncertain[name] > 0 {
			unsettled = append(unsettled, name)
		}
		switch {
		case !n.Room.Set || n.Allocatable == 0:
		case plan.Sum(n.Room.Bytes, uncertain[name]) >= n.Allocatable/maxScarcity:
			factors = append(factors, min(float64(n.Allocatable)/float64(max(n.Room.Bytes, 1)), maxScarcity))
		default:
			tooFull = append(tooFull, name)
		}
	}
	if len(unsettled) > 0 {
		warnings = append(warnings, "the room on "+words.Some(unsettled)+" is uncertain, as installs are in progress there; a later run may find that less will do")
	}
	if len(tooFull) > 0 {
		warnings = append(warnings, fmt.Sprintf("requests do not make up for %s, where under 1/%d of the allocatable disk is left for workspaces; free or add disk there", words.Some(tooFull), maxScarcity))
	}
	switch {
	case len(factors) > 0:
		return max(1, capacity.Percentile(factors, typicalPercentile)), warnings
	case len(tooFull) > 0:
		return maxScarcity, warnings
	}
	return 1, append(warnings, "no node's room is known, so the requests allow for no disk that images and other pods take")
}

// isNamed reports whether a suggestion sizes one of a workspace's fields. A built-in cap stays unnamed.
func isNamed(v preview.Preview, field plan.Field) bool {
	size, _ := preview.Lookup(v.Defaults, field)
	return size.Set && (field == plan.Request || size.Layer != plan.BuiltIn)
}

// decide returns a decision for each setting that has evidence, or that must follow one that has.
func (s *sizer) decide() map[preview.Setting]decision {
	groups := map[preview.Setting][]preview.Preview{}
	for _, v := range s.members {
		for _, field := range sizeFields {
			if _, at := preview.Lookup(v.Defaults, field); isNamed(v, field) {
				groups[at] = append(groups[at], v)
			}
		}
	}
	decisions, isOutlier := map[preview.Setting]decision{}, s.outliers()
	for at, group := range groups {
		if at.Field == plan.Request {
			decisions[at] = s.sizeRequest(group, isOutlier)
		} else {
			// An outlier that has a namesake cannot be given a profile, but must not raise the others' caps.
			decisions[at] = sizeCap(at.Field, slices.DeleteFunc(group, func(v preview.Preview) bool { return isOutlier(v) && v.MatchName != "" }))
		}
	}
	maps.DeleteFunc(decisions, func(_ preview.Setting, d decision) bool { return d.bytes == 0 })
	// If no workspace was measured for a copied size, use the size that it was copied from.
	for to, from := range s.copies {
		if decisions[to].bytes == 0 && decisions[from].bytes != 0 {
			decisions[to] = decision{bytes: decisions[from].bytes}
		}
	}
	// A named limit must hold its request and its size limit, also in a profile that nothing measured matches.
	for _, d := range s.policy.Storage() {
		now := func(field plan.Field) int64 {
			size, at := preview.Lookup(d, field)
			if !size.Set {
				return 0
			}
			return cmp.Or(decisions[at].bytes, size.Bytes)
		}
		limit, at := preview.Lookup(d, plan.Limit)
		if least := max(now(plan.Request), now(plan.SizeLimit)); limit.Set && limit.Layer != plan.BuiltIn && now(plan.Limit) < least {
			decisions[at] = decision{bytes: least, evidence: decisions[at].evidence}
		}
	}
	return decisions
}

// sizeRequest sizes a request from typical use, and from the room that the nodes really have.
func (s *sizer) sizeRequest(group []preview.Preview, isOutlier func(preview.Preview) bool) (d decision) {
	basis := requestBasis(group)
	var totals []int64
	var outliers []string
	for _, v := range basis {
		if isOutlier(v) {
			outliers = append(outliers, v.String())
		} else {
			totals = append(totals, v.Peak())
		}
	}
	if len(totals) == 0 {
		return d
	}
	if len(outliers) > 0 {
		d.warnings = append(d.warnings, "the request is too low for "+words.Some(outliers)+", which no profile can match by name alone; label them, and add a profile that matches the label")
	}
	typical, highest := capacity.Percentile(totals, typicalPercentile), slices.Max(totals)
	largest := cmp.Or(float64(s.largestNode), math.Inf(1))
	// No workspace is left above its share. But the allowance for scarcity must not keep it off every node.
	needed := func(headroom float64) float64 {
		use := max(float64(typical)*headroom, float64(highest)*leastHeadroom)
		return max(use, min(use*s.scarcity, largest))
	}
	d.bytes = roundUp(needed(headroom), requestStep)
	if float64(d.bytes) > largest && needed(headroom) <= largest {
		d.bytes = max(s.largestNode/storage.MinSize, 1) * storage.MinSize
	}

	given := group[0].Defaults.Request.Bytes
	fitsNoNode := float64(given) > largest && given > d.bytes
	floor, reason := floorOf(group, basis[0].Installed())
	switch {
	case fitsNoNode && basis[0].Installed():
	case float64(given) >= needed(leastHeadroom) && float64(given) <= max(mostExcess*needed(headroom), float64(d.bytes)) && !fitsNoNode:
		d.bytes = given
	case floor > d.bytes:
		d.bytes = int64(min(float64(floor), largest))
		d.warnings = append(d.warnings, fmt.Sprintf("the request stays at %s, though less may do, as %s", words.Size(d.bytes), reason))
	}
	if !basis[0].Installed() {
		d.warnings = append(d.warnings, "no install has been measured whole, so the request rests on lower bounds; the kubelet needs up to two minutes after one ends")
	}

	d.evidence = fmt.Sprintf("Use was at most %s in %s", words.Amount(highest), report.Plural(len(totals), "workspace"))
	if typical < highest {
		d.evidence += fmt.Sprintf(", and %s in %d%% of them", words.Amount(typical), typicalPercentile)
	}
	if float64(d.bytes) > mostExcess*float64(roundUp(needed(headroom), requestStep)) {
		d.evidence += ". That was too little evidence to lower this."
		return d
	}
	d.evidence += ". This adds headroom"
	if s.scarcity >= headroom {
		d.evidence += fmt.Sprintf(", and allows for the scheduler counting %.1f times the room that the nodes had. With that disk reserved in the kubelet, less would do", s.scarcity)
	}
	d.evidence += "."
	return d
}

// floorOf returns the request that a group keeps on thin evidence, and why. whole says that some of them have installed.
func floorOf(group []preview.Preview, whole bool) (floor int64, reason string) {
	for _, v := range group {
		// The built-in request is nobody's choice, so it counts only as far as a workspace has it.
		held := v.Defaults.Request.Bytes
		if v.Defaults.Request.Layer == plan.BuiltIn && whole {
			held = min(held, v.Has.Request())
		}
		switch {
		case held <= floor:
		case evictedByPolicy(v):
			floor, reason = held, "a cap has evicted "+v.String()+", so its samples have missed its peak"
		case mayTakeRequest(v) && !isWellObserved(v.Workspace):
			floor, reason = held, fmt.Sprintf("%s was measured for under %s; use --for or --prometheus", v.Ref, words.Span(leastObserved))
		}
	}
	return floor, reason
}

// sizeCap never lowers a cap: samples can miss a peak, and a cap that is too low evicts.
func sizeCap(field plan.Field, group []preview.Preview) (d decision) {
	var highest int64
	for _, v := range group {
		if peak := peakUnder(v, field); peak > highest {
			given, _ := preview.Lookup(v.Defaults, field)
			highest, d.bytes = peak, given.Bytes
			d.evidence = fmt.Sprintf("At least %d times the highest peak or eviction, which was %s, in %s.", capFactor, words.Amount(peak), v.Ref)
		}
	}
	if d.bytes/capFactor < highest {
		d.bytes = roundUp(capFactor*float64(highest), capStep)
	}
	return d
}

// roundUp rounds up to a step. For a small size it halves the step until that adds at most a quarter.
func roundUp(bytes float64, step int64) int64 {
	const most = 1 << 60
	for step > storage.MinSize && float64(step) > bytes/4 {
		step /= 2
	}
	return max(1, int64(math.Ceil(min(bytes, most)/float64(step)))) * step
}
