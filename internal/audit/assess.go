package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// assessment sets what one workspace has and uses beside what a policy would give it.
type assessment struct {
	*workspace
	fleet *Fleet
	// pod, use and eviction are nil if there is none.
	pod      *pod
	use      *Usage
	eviction *eviction

	result   planner.Result
	defaults storage.Defaults
	// primary is the container that gets the request and the limit.
	primary string
	// has is the pod as it is or, if there is none, as it would be made now.
	has layout
	// wouldGet is the pod that the policy gives, and given the places that the policy fills in it.
	wouldGet layout
	given    map[place]bool

	findings []Finding
}

// assess plans a workspace under a policy. It makes no finding yet.
func (f *Fleet) assess(w *workspace, p *policy.Policy) *assessment {
	a := &assessment{workspace: w, fleet: f, pod: f.pods[w.podOwner()], use: f.peaks[w.podOwner()], given: map[place]bool{}}
	var manifest any
	_ = json.Unmarshal(w.manifest, &manifest) // newWorkspace encoded it.
	a.result = planner.Find(object.FromGo(manifest), planner.Scope{})[0].Plan(p, planner.AsLive)
	kind := policy.Kind{Name: w.Kind}
	if !a.isPulumi() {
		kind = policy.DevWorkspace
	}
	subject := policy.Subject{Name: a.result.Name, Namespace: w.Namespace, Object: object.Read(a.result.Object)}
	a.defaults = p.Select(kind, subject).Settings.Storage

	rules := f.rules[w.Namespace]
	if a.pod != nil {
		a.has = a.pod.layout
	} else {
		a.has = layoutOf(a.result.Current)
		rules.setDefaults(&a.has)
	}
	a.primary = a.findPrimary()
	a.eviction = f.evictionOf(w, &a.has)

	// Sizes reach a pod in this order: from its spec, from the API server's defaults, and from admission.
	a.wouldGet = a.withoutAdmitted()
	if !a.sizedAtAdmission() || a.result.HasRecord() {
		for _, added := range a.wouldGet.fill(a.result.Today) {
			a.given[added] = true
		}
	}
	rules.setDefaults(&a.wouldGet)
	if a.sizedAtAdmission() && !a.result.Skipped {
		a.admit()
	}
	return a
}

func (a *assessment) sizedAtAdmission() bool { return a.pod != nil && a.pod.admitted != nil }

func (a *assessment) requestPlace() place { return place{plan.Request, a.primary} }

// findPrimary names the container that gets the sizes. It trusts admission first, as
// that saw the whole pod, and then the plan.
func (a *assessment) findPrimary() string {
	var candidates []string
	if a.sizedAtAdmission() {
		candidates = slices.Concat(a.pod.admitted.Requests, a.pod.admitted.Limits)
	}
	for _, size := range a.result.Today.Sizes {
		if size.Field == plan.Request {
			candidates = append(candidates, size.Name)
		}
	}
	for _, c := range a.has.containers {
		candidates = append(candidates, c.name)
	}
	return cmp.Or(candidates...)
}

// layoutOf returns as much of a pod as a plan shows. Of the other containers, that
// is only what they request together.
func layoutOf(p *plan.Plan) layout {
	var l layout
	l.fill(p)
	others := p.Pod.Request() - cmp.Or(l.request(), l.limit())
	if others > 0 {
		*l.at(place{plan.Request, "(others)"}) = storage.Bytes(others)
	}
	return l
}

// fill sets each size that a plan decides, and returns the places that the plan adds.
// Whatever else the pod has, such as an editor or an injected sidecar, stays.
func (l *layout) fill(p *plan.Plan) (added []place) {
	for _, size := range p.Sizes {
		if size.Field == plan.ClaimSize {
			continue
		}
		decided := func(outcome plan.Outcome) bool {
			return slices.ContainsFunc(p.Decisions, func(d plan.Decision) bool {
				return d.Outcome == outcome && len(d.Path) == len(size.Path) && d.Path.HasPrefix(size.Path)
			})
		}
		at := place{size.Field, size.Name}
		*l.at(at) = storage.Size{Bytes: size.Bytes, Set: size.Bytes > 0 || decided(plan.Kept)}
		if decided(plan.Added) {
			added = append(added, at)
		}
	}
	return added
}

// withoutAdmitted returns the pod without the sizes that admission gave it.
func (a *assessment) withoutAdmitted() layout {
	l := a.has.clone()
	if !a.sizedAtAdmission() {
		return l
	}
	remove := func(size *storage.Size, field plan.Field, name string) {
		if a.pod.admitted.Added(field, name) {
			*size = storage.Size{}
		}
	}
	for i, c := range l.containers {
		remove(&l.containers[i].Request, plan.Request, c.name)
		remove(&l.containers[i].Limit, plan.Limit, c.name)
	}
	for i, dir := range l.emptyDirs {
		remove(&l.emptyDirs[i].sizeLimit, plan.SizeLimit, dir.name)
	}
	return l
}

// admit applies the storage rules to the whole pod, as admission does.
func (a *assessment) admit() {
	whole := plan.Pod{Primary: a.primary}
	a.wouldGet.at(a.requestPlace())
	for _, c := range a.wouldGet.containers {
		c.Name = c.name
		whole.Containers = append(whole.Containers, c.Container)
	}
	for _, dir := range a.wouldGet.emptyDirs {
		whole.EmptyDirs = append(whole.EmptyDirs, plan.EmptyDir{SizeLimit: dir.sizeLimit})
	}
	sizing := storage.Decide(plan.New(a.result.Object), whole, a.defaults)
	apply := func(at place, choice storage.Choice) {
		if choice.Outcome == plan.Added {
			*a.wouldGet.at(at) = choice.Size
			a.given[at] = true
		}
	}
	apply(a.requestPlace(), sizing.Request)
	apply(place{plan.Limit, a.primary}, sizing.Limit)
	for _, dir := range a.wouldGet.emptyDirs {
		apply(place{plan.SizeLimit, dir.name}, sizing.ForEmptyDir(dir.sizeLimit))
	}
}

// policyGauges returns the caps that the policy would add, the fullest first.
func (a *assessment) policyGauges() []gauge {
	givesLimit := a.given[place{plan.Limit, a.primary}]
	ownLimit := a.wouldGet.limit()
	return slices.DeleteFunc(a.wouldGet.gauges(a.use), func(g gauge) bool {
		if g.place == podLimit {
			return !givesLimit
		}
		// A size limit that only repeats the pod's own limit evicts nothing sooner.
		return !a.given[g.place] || !givesLimit && ownLimit > 0 && g.size >= ownLimit
	})
}

// report adds a finding.
func (a *assessment) report(code plan.Code, fix, format string, args ...any) {
	a.findings = append(a.findings, Finding{Code: code.Name, Ref: a.Ref, Message: fmt.Sprintf(format, args...), Fix: fix, Severity: code.Severity})
}
