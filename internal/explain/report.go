// Package explain says what decorate would do and why, and what a change of
// policy would set off in a fleet.
package explain

import (
	"fmt"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
)

// formatVersion changes only if a field of the JSON changes its meaning.
const formatVersion = 1

// Report is the whole answer. Its JSON is an interface: fields may be added,
// but never removed or renamed.
type Report struct {
	Version int       `json:"version"`
	Objects []*Object `json:"objects"`
	Totals  Totals    `json:"totals"`
	// Summary has an entry for each profile and outcome.
	Summary []*Group `json:"summary"`
	// UnmatchedProfiles names the profiles that no object of the input got.
	UnmatchedProfiles []string `json:"unmatchedProfiles"`
	// Warnings holds the findings that are warnings, as text.
	Warnings []string    `json:"warnings"`
	Findings []Finding   `json:"findings"`
	Against  *Comparison `json:"against,omitempty"`
	Nodes    *Capacity   `json:"nodes,omitempty"`

	// hasInput says that the input has an object of any kind.
	hasInput bool
}

// Ref says which object, and where it starts.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	File      string `json:"file"`
	Line      int    `json:"line"`

	subject plan.Subject
}

// newRef returns the reference to a subject.
func newRef(s plan.Subject) Ref {
	return Ref{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, File: s.File, Line: s.Line, subject: s}
}

// String names the object in the text report.
func (r Ref) String() string {
	return fmt.Sprintf("%s (%s:%d)", r.subject.Title, r.File, r.Line)
}

// Outcome is what becomes of an object, in one word.
type Outcome string

// The outcomes. The first six need a live object or an old policy to compare with.
const (
	// Changes is for an object that takes other defaults at its next reconcile.
	Changes Outcome = "changes"
	// Released is for one that does so only because the policy's release list has it.
	Released Outcome = "released"
	// Waits is for one that is held.
	Waits Outcome = "waits"
	// StillWaits is for one that is held, and waits for the same values under the old policy.
	StillWaits Outcome = "stillWaits"
	// Stale is for one that lacks the values that both policies give, and is not held.
	Stale Outcome = "stale"

	// Unknown is for one that has sizes but no record, which the policy may or may not change.
	Unknown Outcome = "unknown"

	GetsValues Outcome = "getsValues"
	Unchanged  Outcome = "unchanged"
	Skipped    Outcome = "skipped"
	Unreadable Outcome = "unreadable"
	// Partial is for a document that is only part of an object. It is not counted.
	Partial Outcome = "partial"
	// Owned is for a Workspace whose Stack is in the input. It is not counted.
	Owned Outcome = "owned"
)

// Object is the plan for one object.
type Object struct {
	Ref
	Profile string  `json:"profile"`
	Outcome Outcome `json:"outcome"`
	Skipped bool    `json:"skipped"`
	// Changed says that the object, as it was given, lacks a value that the policy gives it.
	Changed          bool     `json:"changed"`
	Values           []Value  `json:"values"`
	DiskRequestBytes int64    `json:"diskRequestBytes"`
	Volumes          []Volume `json:"volumes,omitempty"`
	NeedsClaim       *bool    `json:"needsClaim,omitempty"`
	Live             *Live    `json:"live,omitempty"`
	Warnings         []string `json:"warnings"`
	Notes            []string `json:"notes"`

	findings plan.Findings
	// totals is the object's share of the report's totals.
	totals     planner.Totals
	workspace  bool
	unreadable bool
	// stack names the Stack that owns a Workspace.
	stack string
	// change is set if the spec differs from what the old policy gives.
	change *Change
	// formerDiskRequest is the request before a change, or else DiskRequestBytes.
	formerDiskRequest int64
}

// counts reports whether the object is in the totals.
func (o *Object) counts() bool { return o.Outcome != Partial && o.Outcome != Owned }

// Live compares a workspace from a cluster with what the policy gives.
type Live struct {
	// Recorded says that its record tells our values from its own.
	Recorded bool `json:"recorded"`
	// Held says until when it keeps the defaults that it has, if it does.
	Held        string       `json:"held,omitempty"`
	Differences []Difference `json:"differences"`
}

// Value is what became of one value that the policy offers.
type Value struct {
	Outcome plan.Outcome `json:"outcome"`
	Path    string       `json:"path"`
	Value   any          `json:"value,omitempty"`
	Layer   plan.Layer   `json:"layer"`
	Reason  string       `json:"reason"`

	// section and field are the two halves of Path.
	section, field string
}

// Volume is one volume of a DevWorkspace.
type Volume struct {
	Name    string       `json:"name"`
	Backing plan.Backing `json:"backing"`
	Size    string       `json:"size,omitempty"`
}

// Finding is a warning or a note. The fields of its object are set as far as they are known.
type Finding struct {
	Code      string        `json:"code"`
	Severity  plan.Severity `json:"severity"`
	Kind      string        `json:"kind,omitempty"`
	Namespace string        `json:"namespace,omitempty"`
	Name      string        `json:"name,omitempty"`
	File      string        `json:"file,omitempty"`
	Line      int           `json:"line,omitempty"`
	Message   string        `json:"message"`

	source plan.Finding
	// shownWithObject says that the text report has it under one of its objects.
	shownWithObject bool
}

// newFinding returns a finding in the report's form.
func newFinding(f plan.Finding) Finding {
	s := f.Subject
	return Finding{
		Code: f.Code.Name, Severity: f.Code.Severity, Message: f.Message, source: f,
		Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, File: s.File, Line: s.Line,
	}
}

// String gives the finding as a sentence that starts with its subject.
func (f Finding) String() string { return f.source.String() }

// Totals sums up the objects.
type Totals struct {
	Workspaces         int    `json:"workspaces"`
	NodePools          int    `json:"nodePools"`
	Changed            int    `json:"changed"`
	DiskRequested      string `json:"diskRequested"`
	DiskRequestedBytes int64  `json:"diskRequestedBytes"`
	// Policies counts those in the input that were checked.
	Policies int `json:"policies"`

	// phrase is the first four, for people.
	phrase string
}

// Group is the objects that have one profile and one outcome.
type Group struct {
	Profile          string  `json:"profile"`
	Outcome          Outcome `json:"outcome"`
	Objects          int     `json:"objects"`
	DiskRequestBytes int64   `json:"diskRequestBytes"`

	formerDiskRequest int64
	// examples names the first few objects.
	examples []string
}

// Comparison lists the objects whose spec differs from what an older policy gives.
type Comparison struct {
	Changes []Change `json:"changes"`
	// Now, Released and Waiting count the changes by their outcome.
	Now      int `json:"now"`
	Released int `json:"released"`
	Waiting  int `json:"waiting"`
	// Unknown counts the workspaces of which we cannot tell whether they change.
	Unknown int `json:"unknown"`

	// assumesHolds says that OnChange was applied to objects that are not live.
	assumesHolds bool
}

// Change is one object whose spec would change.
type Change struct {
	Ref
	// Outcome is Changes, Released or Waits.
	Outcome     Outcome      `json:"outcome"`
	Effect      string       `json:"effect"`
	Differences []Difference `json:"differences"`
}

// Difference is one value before and after a change. Null stands for none.
type Difference struct {
	Path string `json:"path"`
	Old  any    `json:"old"`
	New  any    `json:"new"`
}

// Capacity says how the fleet fits on nodes of one size, counting disk only.
type Capacity struct {
	DiskBytes int64 `json:"diskBytes"`
	// Sizes is ordered by request.
	Sizes []SizeFit `json:"sizes"`
	// Needed nodes are enough. Fewer than AtLeast are not.
	Needed  int   `json:"needed"`
	AtLeast int   `json:"atLeast"`
	FitNone []Ref `json:"fitNone"`
	// Unrequested counts the workspaces that request no disk, and so are left out.
	Unrequested int `json:"unrequested"`
}

// SizeFit is about the workspaces that have one request.
type SizeFit struct {
	RequestBytes int64 `json:"requestBytes"`
	Workspaces   int   `json:"workspaces"`
	PerNode      int64 `json:"perNode"`
}
