// Package plan is what a planner decides about one object, as a value that
// hosts apply and report.
package plan

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Outcome is what became of one value that the policy offers.
type Outcome string

// The outcomes. They appear in explain's JSON.
const (
	Added   Outcome = "added"
	Kept    Outcome = "kept"
	Skipped Outcome = "skipped"
)

// Layer is where a value comes from.
type Layer string

// The layers other than profiles.
const (
	Own      Layer = "object"
	Defaults Layer = "defaults"
	BuiltIn  Layer = "built-in"
	// Live marks a value that a hold carries over from the cluster.
	Live Layer = "live"
)

// ProfileLayer returns the layer of the named profile.
func ProfileLayer(name string) Layer {
	return Layer("profile " + name)
}

// Decision is the fate of one value.
type Decision struct {
	Outcome Outcome
	Path    object.Path
	// Value is what was added. Of an object's own values it only ever holds
	// sizes, as the rest may be secret.
	Value  object.Node
	Layer  Layer
	Reason string
}

// Backing is where a DevWorkspace volume's data lives.
type Backing string

// The backings. They appear in explain's JSON.
const (
	Ephemeral   Backing = "emptyDir"
	SharedClaim Backing = "shared claim"
	OwnClaim    Backing = "own claim"
)

// Volume describes one volume of a decorated DevWorkspace.
type Volume struct {
	Name    string
	Backing Backing
	// Size is empty if the volume has none, or its backing ignores it.
	Size string
}

// Field is a kind of storage size.
type Field string

// The fields.
const (
	Request   Field = "request"
	Limit     Field = "limit"
	SizeLimit Field = "size limit"
	// ClaimSize is a DevWorkspace volume's share of a persistent claim.
	ClaimSize Field = "claim size"
)

// Size is one place that the storage rules size.
type Size struct {
	Field Field
	// Name is that of the container or the volume.
	Name string
	Path object.Path
	// Bytes is the object's own value or the one added. It is 0 if there is none.
	Bytes int64
	// Added says that the storage rules chose the value.
	Added bool
}

// Plan collects the decisions about one object.
type Plan struct {
	Decisions []Decision
	Findings  Findings
	// Sizes lists each place that the storage rules size, with what it ends up holding.
	Sizes []Size
	// Unrunnable says that the operator cannot start the object's pod.
	Unrunnable bool
	// Pod is the pod that the decorated workspace gets. It is empty if that is unknown.
	Pod Pod
	// Volumes and NeedsClaim are set for kinds that choose between emptyDirs and claims.
	Volumes    []Volume
	NeedsClaim *bool

	original object.Node
	draft    *object.Draft
	// sharesDraft is true of a fork until it adds something.
	sharesDraft bool
}

// New starts a plan that adds nothing to obj.
func New(obj object.Node) *Plan {
	return &Plan{original: obj, draft: object.NewDraft(obj)}
}

// Original returns the object as it came.
func (p *Plan) Original() object.Node { return p.original }

// Decorated returns a view of the object with the additions so far.
func (p *Plan) Decorated() object.Node { return p.draft }

// Edits returns the additions in the form that hosts apply.
func (p *Plan) Edits() []object.Edit { return p.draft.Edits() }

// Changes reports whether the plan adds anything.
func (p *Plan) Changes() bool {
	return slices.ContainsFunc(p.Decisions, func(d Decision) bool { return d.Outcome == Added })
}

// Additions returns the decisions that add a value, in their order.
func (p *Plan) Additions() []Decision {
	return slices.DeleteFunc(slices.Clone(p.Decisions), func(d Decision) bool { return d.Outcome != Added })
}

// AddedPaths returns the places of those values.
func (p *Plan) AddedPaths() []object.Path {
	var paths []object.Path
	for _, d := range p.Decisions {
		if d.Outcome == Added {
			paths = append(paths, d.Path)
		}
	}
	return paths
}

// Fork returns a copy of the plan that can be added to without changing p.
func (p *Plan) Fork() *Plan {
	fork := *p
	fork.Decisions, fork.Findings, fork.Sizes = slices.Clip(p.Decisions), slices.Clip(p.Findings), slices.Clip(p.Sizes)
	fork.sharesDraft = true
	return &fork
}

// On returns a plan that makes the same additions to another version of the object.
func (p *Plan) On(obj object.Node) *Plan {
	fork := p.Fork()
	fork.original, fork.draft, fork.sharesDraft = obj, p.DraftOn(obj), false
	return fork
}

// DraftOn returns a new draft of obj with the plan's additions.
func (p *Plan) DraftOn(obj object.Node) *object.Draft {
	draft := object.NewDraft(obj)
	for _, d := range p.Additions() {
		draft.Add(d.Path, d.Value)
	}
	return draft
}

// ownDraft returns the draft to add to. Most forks add nothing, so they copy it only now.
func (p *Plan) ownDraft() *object.Draft {
	if p.sharesDraft {
		p.draft, p.sharesDraft = p.DraftOn(p.original), false
	}
	return p.draft
}

// Add adds a value, unless the place is taken: no planner can overwrite.
func (p *Plan) Add(path object.Path, value object.Node, layer Layer, reason string) {
	if !p.ownDraft().Add(path, value) {
		p.Keep(path, nil, "the object sets it")
		return
	}
	p.Decisions = append(p.Decisions, Decision{Outcome: Added, Path: path, Value: value, Layer: layer, Reason: reason})
}

// Carry adds a value that a live object has. Unlike Add, it also counts a value
// as added that came in as part of an earlier one.
func (p *Plan) Carry(path object.Path, value object.Node) {
	if p.ownDraft().Add(path, value) || object.Absent(path.Find(p.original)) {
		p.Decisions = append(p.Decisions, Decision{Outcome: Added, Path: path, Value: value, Layer: Live, Reason: "the live object has it"})
	}
}

// Keep records that the object's own value stands. Pass a nil value unless it is a size.
func (p *Plan) Keep(path object.Path, value object.Node, reason string) {
	p.Decisions = append(p.Decisions, Decision{Outcome: Kept, Path: path, Value: value, Layer: Own, Reason: reason})
}

// Skip records that a place stays empty.
func (p *Plan) Skip(path object.Path, layer Layer, reason string) {
	p.Decisions = append(p.Decisions, Decision{Outcome: Skipped, Path: path, Layer: layer, Reason: reason})
}

// Report adds a finding, unless the plan already has it.
func (p *Plan) Report(code Code, format string, args ...any) {
	finding := Finding{Code: code, Message: fmt.Sprintf(format, args...)}
	if !slices.Contains(p.Findings, finding) {
		p.Findings = append(p.Findings, finding)
	}
}
