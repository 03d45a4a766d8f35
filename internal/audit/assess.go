package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// assessment sets what one workspace has and uses beside what a policy would give it.
type assessment struct {
	*workspace
	fleet *Fleet
	// pod and use are nil if there is none.
	pod       *pod
	use       *peak
	evictions []eviction

	result   planner.Result
	defaults storage.Defaults
	// primary is the container that gets the request and the limit.
	primary string
	// has is the pod as it is or, if there is none, as it would be made now.
	has plan.Pod
	// wouldGet is the pod that the policy gives, and given the places that the policy fills in it.
	wouldGet plan.Pod
	given    map[place]bool

	findings []Finding
}

// observe returns as much of an assessment as needs no policy.
func (f *Fleet) observe(w *workspace) *assessment {
	return &assessment{workspace: w, fleet: f, pod: f.pods[w.podOwner()], use: f.peaks[w.podOwner()]}
}

// assess plans a workspace under a policy. It makes no finding yet.
func (f *Fleet) assess(w *workspace, p *policy.Policy) *assessment {
	a := f.observe(w)
	a.given = map[place]bool{}
	var manifest any
	_ = json.Unmarshal(w.manifest, &manifest) // newWorkspace encoded it.
	a.result = planner.Find(object.FromGo(manifest), planner.Scope{})[0].Plan(p, planner.AsLive)
	a.defaults = a.result.Settings.Storage

	rules := f.rules[w.Namespace]
	if a.pod == nil {
		a.has = rules.withDefaults(a.result.Current.Pod)
		a.wouldGet = a.result.Today.Pod.Clone()
	} else {
		a.has = a.pod.disk
		a.wouldGet = a.withoutAdmitted()
	}
	a.primary = a.findPrimary()
	a.evictions = f.evictionsOf(w, a.has)

	// Sizes reach a pod in this order: from its spec, from the API server's defaults, and from admission.
	if !a.sizedAtAdmission() || a.result.HasRecord() {
		a.takePlannedSizes()
	}
	a.wouldGet = rules.withDefaults(a.wouldGet)
	if a.sizedAtAdmission() && !a.result.Skipped {
		a.admit()
	}
	return a
}

func (a *assessment) sizedAtAdmission() bool { return a.pod != nil && a.pod.admitted != nil }

// awaitsAdmission reports whether admission is likely to size the next pod of a workspace that has none.
func (a *assessment) awaitsAdmission() bool {
	return a.pod == nil && !a.result.HasRecord() && a.fleet.admits(a.Kind)
}

// nextPod returns the pod that the workspace has, or is about to have.
func (a *assessment) nextPod() plan.Pod {
	if a.awaitsAdmission() {
		return a.wouldGet
	}
	return a.has
}

func (a *assessment) requestPlace() place { return place{plan.Request, a.primary} }

// podIsNewerThan reports whether the workspace's pod was made after a known time.
func (a *assessment) podIsNewerThan(t time.Time) bool {
	return a.pod != nil && !t.IsZero() && a.pod.created.After(t)
}

// installed reports whether the workspace's use is that of a whole install.
func (a *assessment) installed() bool {
	switch {
	case a.use == nil || a.fleet.history != nil:
		return a.use != nil
	case a.use.installedPod == "":
		return false
	case a.pod == nil || a.pod.uid != a.use.installedPod:
		return true
	case a.failed != nil && a.failed.brokenInstall != nil && !a.podIsNewerThan(a.failed.time):
		return false
	}
	return a.isAfterInstall(a.use.measuredAt)
}

// isAfterInstall reports whether a figure is from after the last install, as far as is known.
// The kubelet's figures are late, so that of an installed pod may be from the middle of its install.
func (a *assessment) isAfterInstall(measuredAt time.Time) bool {
	return measuredAt.IsZero() || !measuredAt.Before(a.readyAt)
}

// reclaimed reports whether, under the policy, the operator removes the pod after each update.
func (a *assessment) reclaimed() bool {
	stack := a.result.Today.Decorated()
	if a.onlyAdmissionSizesIt() {
		stack = a.result.Object
	}
	return object.StringAt(stack, "spec", "workspaceReclaimPolicy") == "Delete"
}

// onlyAdmissionSizesIt reports whether the policy reaches its pod, and never its spec.
func (a *assessment) onlyAdmissionSizesIt() bool {
	return a.awaitsAdmission() || a.sizedAtAdmission() && !a.result.HasRecord()
}

// findPrimary names the container that gets the sizes. It trusts admission first, as
// that saw the whole pod, and then the plan.
func (a *assessment) findPrimary() string {
	var candidates []string
	if a.sizedAtAdmission() {
		candidates = slices.Concat(a.pod.admitted.Requests, a.pod.admitted.Limits)
	}
	candidates = append(candidates, a.result.Today.Pod.Primary)
	for _, c := range a.has.Containers {
		candidates = append(candidates, c.Name)
	}
	return cmp.Or(candidates...)
}

// takePlannedSizes sets each size that the plan decides. Whatever else a live pod
// has, such as an editor or an injected sidecar, stays.
func (a *assessment) takePlannedSizes() {
	planned := a.result.Today.Pod.Clone()
	for _, s := range a.result.Today.Sizes {
		if s.Field != plan.ClaimSize {
			at := place{s.Field, s.Name}
			*at.in(&a.wouldGet) = *at.in(&planned)
			a.given[at] = s.Added
		}
	}
}

// withoutAdmitted returns the pod without the sizes that admission gave it.
func (a *assessment) withoutAdmitted() plan.Pod {
	p := a.has.Clone()
	if !a.sizedAtAdmission() {
		return p
	}
	for _, at := range placesIn(p) {
		if a.pod.admitted.Added(at.field, at.name) {
			*at.in(&p) = storage.Size{}
		}
	}
	return p
}

// admit applies the storage rules to the whole pod, as admission does.
func (a *assessment) admit() {
	before := a.wouldGet
	before.Primary = a.primary
	if before.Container(a.primary) == nil {
		// The record is an annotation, so it can name anything.
		return
	}
	p := plan.New(a.result.Object)
	storage.Decide(p, before, a.defaults)
	a.wouldGet = p.Pod
	for _, at := range placesIn(before) {
		if *at.in(&before) != *at.in(&a.wouldGet) {
			a.given[at] = true
		}
	}
}

// placesIn lists each container's request and limit, and each emptyDir's size limit.
func placesIn(p plan.Pod) []place {
	var places []place
	for _, c := range p.Containers {
		places = append(places, place{plan.Request, c.Name}, place{plan.Limit, c.Name})
	}
	for _, dir := range p.EmptyDirs {
		places = append(places, place{plan.SizeLimit, dir.Name})
	}
	return places
}

// policyGauges returns the caps that the policy would add, the fullest first.
func (a *assessment) policyGauges() []gauge {
	givesLimit := a.given[place{plan.Limit, a.primary}]
	ownLimit := a.wouldGet.Limit()
	return slices.DeleteFunc(gauges(a.wouldGet, a.use), func(g gauge) bool {
		if g.place == podLimit {
			return !givesLimit
		}
		// A size limit that only repeats the pod's own limit evicts nothing sooner.
		return !a.given[g.place] || !givesLimit && ownLimit > 0 && g.size >= ownLimit
	})
}

// report adds a finding that advice alone mends.
func (a *assessment) report(code plan.Code, advice, format string, args ...any) {
	a.reportWith(code, fix{advice: advice}, format, args...)
}

// reportWith adds a finding whose fix may have commands.
func (a *assessment) reportWith(code plan.Code, f fix, format string, args ...any) {
	a.findings = append(a.findings, newFinding(code, a.Ref, f, fmt.Sprintf(format, args...)))
}

// newFinding escapes what came from the cluster, so that the message and the advice are one line each.
func newFinding(code plan.Code, about Ref, f fix, message string) Finding {
	f.advice = report.Escape(f.advice)
	return Finding{Code: code.Name, Severity: code.Severity, Ref: about, Message: report.Escape(message), Fix: f.String(), fix: f}
}

// asNote returns the code for a finding that needs nobody to act.
func asNote(code plan.Code) plan.Code {
	code.Severity = plan.Note
	return code
}
