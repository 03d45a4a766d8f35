package planner

import (
	"fmt"
	"iter"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// Run is one pass of a host over its documents.
type Run struct {
	Totals Totals
	// Findings are those of the policy and of every object so far.
	Findings plan.Findings
	// Holds has a sentence for each workspace that keeps older defaults.
	Holds []string
	// HowToRelease says how to end those holds, if the policy can end any.
	HowToRelease string
	// States counts the workspaces by what became of them.
	States map[State]int

	policy *policy.Policy
	scope  Scope
}

// Document is one document that a host asks about.
type Document struct {
	Root object.Node
	// Subject says how findings refer to an object of the document.
	Subject func(Target) plan.Subject
	// History is nil if the host knows nothing of earlier runs. Nothing is held then.
	History History
	// Partial, if set, says why the document is only part of an object.
	Partial string
}

// NewRun starts a pass under a policy.
func NewRun(p *policy.Policy, scope Scope) *Run {
	r := &Run{scope: scope, States: map[State]int{}}
	r.Use(p)
	return r
}

// Use sets the policy for the documents that follow, and reports its warnings.
func (r *Run) Use(p *policy.Policy) {
	r.policy = p
	for _, warning := range p.Warnings {
		finding := plan.Finding{Code: plan.IneffectivePolicy, Subject: plan.Subject{Title: "policy"}, Message: warning}
		if !slices.Contains(r.Findings, finding) {
			r.Findings = append(r.Findings, finding)
		}
	}
}

// Policy returns the policy that is in use.
func (r *Run) Policy() *policy.Policy { return r.policy }

// Plan yields the result for each object of a document, and adds it to the run's totals.
func (r *Run) Plan(doc Document) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for _, target := range Find(doc.Root, r.scope) {
			if doc.Partial != "" {
				target.partial, target.cannotCreate = doc.Partial, false
			}
			if target.mistyped {
				r.Findings = append(r.Findings, plan.Finding{Code: plan.Unreadable, Subject: doc.Subject(target), Message: "gets no defaults, as its kind is mistyped: write it as " + target.Kind()})
				continue
			}
			if target.nestedIn != "" {
				r.warnOfNested(target, doc.Subject)
				continue
			}
			result := target.Plan(r.policy, doc.History)
			r.add(result, doc.Subject)
			if !yield(result) {
				return
			}
		}
	}
}

// add counts a result, and collects its messages.
func (r *Run) add(result Result, subject func(Target) plan.Subject) {
	r.Totals.Add(result.Totals())
	if result.IsWorkspace() {
		r.States[result.State()]++
	}
	for _, finding := range result.Findings {
		finding.Subject = subject(result.Target)
		r.Findings = append(r.Findings, finding)
	}
	if result.Held != "" {
		r.Holds = append(r.Holds, subject(result.Target).String()+" "+result.describeHold())
	}
	if result.Held == untilChanged {
		r.HowToRelease = "To give held workspaces today's defaults now, add release: [{percent: 100}] to the policy, or a lower percent for a first wave"
	}
}

// warnOfNested stays quiet about a workspace that the policy would add nothing to,
// so that an owner who sizes or skips it is rid of the warning.
func (r *Run) warnOfNested(t Target, subject func(Target) plan.Subject) {
	result := t.decide(r.policy, nil)
	if !result.Changes() && !result.Unreadable {
		return
	}
	r.Findings = append(r.Findings, plan.Finding{Code: plan.NestedWorkspace, Subject: subject(t), Message: fmt.Sprintf(
		"gets no defaults, as it is nested inside this %s, at %s; set its sizes there, or size its pod with the admission command", t.nestedIn, t.Path)})
}
