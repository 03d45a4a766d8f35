package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

const (
	// typicalPercentile and headroom make the request from the measured use.
	typicalPercentile = 90
	headroom          = 1.2
	// A request stays as it is while it has leastHeadroom, and is at most mostExcess
	// times too high. Use moves a little all the time, and each change runs pulumi up.
	leastHeadroom = 1.1
	mostExcess    = 1.5
	// capFactor is how far above the highest peak a cap lies.
	capFactor = 2
	// Large sizes are rounded up to these steps.
	requestStep = 512 << 20
	capStep     = 1 << 30
)

var sizeFields = []plan.Field{plan.Request, plan.Limit, plan.SizeLimit}

// setting is one size of one layer of a policy.
type setting struct {
	layer plan.Layer
	field plan.Field
}

// settingOf returns where a size comes from.
func settingOf(d storage.Defaults, field plan.Field) setting {
	layer := defaultFor(d, field).Layer
	if layer == plan.BuiltIn {
		layer = plan.Defaults
	}
	return setting{layer, field}
}

// copied is a size that a profile took over from another layer.
type copied struct{ from, to setting }

// sizer changes each size in the layer that sets it, by the workspaces that get it
// from there. So what was inherited stays inherited, and what was none stays none.
type sizer struct {
	fleet    *Fleet
	scarcity scarcity
	draft    draft
	// policy is the draft before any size changed, and measured has its workspaces under that.
	policy   *policy.Policy
	measured []measurement
	copies   []copied
	// sizes holds those that were decided.
	sizes map[setting]int64
}

// resize decides each size that some measured workspace gets.
func (s *sizer) resize() {
	for _, field := range sizeFields {
		groups := map[setting][]measurement{}
		for _, m := range s.measured {
			if defaultFor(m.defaults, field).Set {
				at := settingOf(m.defaults, field)
				groups[at] = append(groups[at], m)
			}
		}
		for at, group := range groups {
			if field == plan.Request {
				s.sizeRequest(at, group)
			} else {
				s.sizeCap(at, group)
			}
		}
	}
	// A copy that nothing has sized follows its original, as its workspaces would have.
	for _, c := range s.copies {
		if s.sizes[c.to] == 0 && s.sizes[c.from] != 0 {
			s.write(c.to, s.sizes[c.from])
		}
	}
}

// sizeRequest sizes a request from typical use, and from the room that the nodes really have.
func (s *sizer) sizeRequest(at setting, group []measurement) {
	basis := requestBasis(group)
	if len(basis) == 0 {
		return
	}
	// An outlier that no profile can name is still here. It sizes the caps, but not the request.
	median := percentile(totalsOf(basis), 50)
	var outliers []string
	var totals []int64
	for _, m := range basis {
		if s.isOutlier(m, median) && !m.nameable {
			outliers = append(outliers, m.String())
		} else {
			totals = append(totals, m.total)
		}
	}
	typical, highest := percentile(totals, typicalPercentile), slices.Max(totals)
	// The allowance for scarcity must not keep a workspace off every node, and no workspace is left above its request.
	needed := func(headroom float64) float64 {
		withAllowance := min(float64(typical)*headroom*s.scarcity.factor, float64(s.scarcity.largestNode))
		return max(withAllowance, float64(highest)*min(headroom, leastHeadroom), float64(typical)*headroom)
	}
	request := roundUp(needed(headroom), requestStep)
	if request > s.scarcity.largestNode && needed(headroom) <= float64(s.scarcity.largestNode) {
		request = max(s.scarcity.largestNode/storage.MinSize, 1) * storage.MinSize
	}

	given := group[0].defaults.Request.Bytes
	// The samples of a workspace that a cap has evicted have missed its peak.
	mayLower := !slices.ContainsFunc(group, func(m measurement) bool { return m.evicted })
	fitsNoNode := s.scarcity.largestNode > 0 && given > s.scarcity.largestNode
	tooHigh := given > request && (fitsNoNode || float64(given) > mostExcess*needed(headroom))
	if float64(given) >= needed(leastHeadroom) && (!tooHigh || !mayLower) {
		request = given
	}

	evidence := fmt.Sprintf("%d workspaces use %s to %s, and %d%% at most %s.", len(totals), amount(slices.Min(totals)), amount(highest), typicalPercentile, amount(typical))
	switch {
	case len(totals) == 1:
		evidence = fmt.Sprintf("One workspace uses %s.", amount(typical))
	case amount(slices.Min(totals)) == amount(highest):
		evidence = fmt.Sprintf("%d workspaces use %s each.", len(totals), amount(typical))
	}
	evidence += " This adds headroom"
	if s.scarcity.factor > 1 {
		evidence += fmt.Sprintf(", and allows for the scheduler counting %.1f times the room that there is", s.scarcity.factor)
	}
	if len(outliers) > 0 {
		evidence += ". It is too low for " + someOf(outliers) + ", whose generated names no profile can match; label them, and add a profile that matches the label"
	}
	s.write(at, request).HeadComment = comment(evidence + ".")
}

// sizeCap never lowers a cap: samples can miss a peak, and a cap that is too low evicts.
func (s *sizer) sizeCap(at setting, group []measurement) {
	top := slices.MaxFunc(group, func(a, b measurement) int { return cmp.Compare(a.peaks[at.field], b.peaks[at.field]) })
	highest := top.peaks[at.field]
	if highest == 0 {
		return
	}
	bytes := defaultFor(top.defaults, at.field).Bytes
	if bytes/capFactor < highest {
		bytes = roundUp(capFactor*float64(highest), capStep)
	}
	evidence := fmt.Sprintf("At least %d times the highest peak or eviction, which is %s, in %s.", capFactor, amount(highest), top.Ref)
	s.write(at, bytes).HeadComment = comment(evidence)
}

// write sets a size, and returns the node that holds its comment. A value that stays keeps its spelling.
func (s *sizer) write(at setting, bytes int64) *yaml.Node {
	s.sizes[at] = bytes
	sizes, key := s.draft.storageOf(at.layer), policyFields[at.field]
	value := sizes.get(key)
	if value == nil || !holds(value.Value, bytes) {
		value = text(spell(bytes))
	}
	return sizes.set(key, value)
}

// holds reports whether a quantity is that many bytes.
func holds(quantity string, bytes int64) bool {
	parsed, err := storage.ParseSize(quantity)
	return err == nil && parsed.Bytes == bytes
}

// spell gives a size exactly, as a policy has it. 7.5Gi reads better than 7680Mi.
func spell(bytes int64) string {
	if bytes%requestStep == 0 && bytes > requestStep {
		return strconv.FormatFloat(float64(bytes)/(1<<30), 'f', -1, 64) + "Gi"
	}
	return storage.Bytes(bytes).String()
}

// keepValid raises each limit that is now below its request or its size limit, also in a profile that nothing measured matches.
func (s *sizer) keepValid() {
	for _, d := range s.policy.Storage() {
		now := func(field plan.Field) int64 {
			if !defaultFor(d, field).Set {
				return 0
			}
			return cmp.Or(s.sizes[settingOf(d, field)], defaultFor(d, field).Bytes)
		}
		least := max(now(plan.Request), now(plan.SizeLimit))
		if d.Limit.Set && now(plan.Limit) < least {
			s.write(settingOf(d, plan.Limit), least)
		}
	}
}

// percentile returns the least value that p percent of the values do not pass. It sorts them.
func percentile[T cmp.Ordered](values []T, p int) T {
	slices.Sort(values)
	return values[(len(values)*p+99)/100-1]
}

// roundUp rounds up to a step. For a small size it halves the step until that adds at most a quarter.
func roundUp(bytes float64, step int64) int64 {
	const most = 1 << 60
	for step > storage.MinSize && float64(step) > bytes/4 {
		step /= 2
	}
	return max(1, int64(math.Ceil(min(bytes, most)/float64(step)))) * step
}
