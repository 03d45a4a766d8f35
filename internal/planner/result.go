package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Result is what one object gets.
type Result struct {
	Target
	// Plan is what the host applies. It is Today, or Current if that is Kept, with what the
	// cluster needs around its values.
	*plan.Plan
	// Today is what the policy gives the workspace, unless it is held.
	Today *plan.Plan
	// Current holds the defaults that the workspace has. It is nil if the workspace
	// is new, or its spec has changed.
	Current *plan.Plan

	// Settings are what the policy offers a workspace.
	Settings policy.Settings
	// Profile is the profile or nodePools entry that matched, if any.
	Profile string
	// Skipped says that the policy leaves the object alone.
	Skipped bool
	// Unreadable says that the object passes unchanged, with a warning.
	Unreadable bool
	// Partial says that the document is only part of an object, and so gets nothing.
	Partial bool

	// Outdated says that Current differs from Today.
	Outdated bool
	// Kept says that the workspace keeps the defaults that it has, outdated or not.
	Kept bool
	// Held says until when an outdated workspace keeps its defaults, if it does.
	Held string
	// Released says that an outdated workspace would be held, but for the policy's release list.
	Released bool
	// Annotation is the value of our annotation. It is empty if the object gets no record.
	Annotation string

	// rewrite is nil unless additions alone cannot give the spec.
	rewrite *rewrite
}

// rewrite is a spec as the host has it, and as it must become.
type rewrite struct{ from, to object.Node }

// State is what became of a workspace, in one word. The function's metrics use it as a label.
type State string

// The states.
const (
	Applied    State = "applied"
	Held       State = "held"
	Released   State = "released"
	Skipped    State = "skipped"
	Unreadable State = "unreadable"
	Partial    State = "partial"
)

// States lists every state.
var States = []State{Applied, Held, Released, Skipped, Unreadable, Partial}

// State returns the first state that is true of the object.
func (r Result) State() State {
	switch {
	case r.Held != "":
		return Held
	case r.Partial:
		return Partial
	case r.Released:
		return Released
	case r.Unreadable:
		return Unreadable
	case r.Skipped:
		return Skipped
	}
	return Applied
}

// Edits returns the plan's edits, with paths that start at the document.
func (r Result) Edits() []object.Edit { return r.forHost(r.Plan.Edits()) }

// EditsWithRecord returns the plan's edits, and one that sets our annotation. Generators
// copy their tenants' annotations, so it replaces any other value there.
func (r Result) EditsWithRecord() []object.Edit {
	old := record.Path.Find(r.Object)
	if r.Annotation == "" || object.StringAt(old) == r.Annotation {
		return r.Edits()
	}
	value := object.NewString(r.Annotation)
	draft := r.DraftOn(r.Object)
	if draft.Add(record.Path, value) || old == nil || old.Kind() == object.Map || old.Kind() == object.List {
		// The cluster refuses an object that has something of another type in the way.
		return r.forHost(draft.Edits())
	}
	return r.forHost(append(draft.Edits(), object.Edit{Parent: record.Path[:2], Key: record.Annotation, Value: value, Replaces: true}))
}

// forHost turns edits of the generator's object into edits of the host's document.
func (r Result) forHost(edits []object.Edit) []object.Edit {
	if r.rewrite != nil {
		edits = slices.DeleteFunc(edits, func(e object.Edit) bool { return e.Parent.Key(e.Key)[0].Key == "spec" })
		if !object.Equal(r.rewrite.from, r.rewrite.to) {
			edits = append(edits, object.Edit{Key: "spec", Value: r.rewrite.to, Replaces: true})
		}
	}
	for i := 0; len(r.Path) > 0 && i < len(edits); i++ {
		edits[i].Parent = slices.Concat(r.Path, edits[i].Parent)
	}
	return edits
}

// UnrecordedSizes reports whether a workspace has sizes that may or may not be ours.
func (r Result) UnrecordedSizes() bool { return len(r.UnrecordedPlaces()) > 0 }

// UnrecordedPlaces returns the places that we size in which a workspace has a value, if it
// has no record to say who put it there.
func (r Result) UnrecordedPlaces() []object.Path {
	own := record.Read(r.Object)
	if own.HasPaths() || own.HasSpec() && own.Damaged {
		return nil
	}
	var paths []object.Path
	for _, size := range r.Today.Sizes {
		if !object.Absent(size.Path.Find(r.Object)) {
			paths = append(paths, size.Path)
		}
	}
	return paths
}

// describeHold says what a held workspace has, and what it would get.
func (r Result) describeHold() string {
	has, wouldGet := describeSizes(r.Current), describeSizes(r.Today)
	if has == wouldGet {
		return fmt.Sprintf("keeps the defaults it has %s: its sizes would stay, but other values would change", r.Held)
	}
	return fmt.Sprintf("keeps the defaults it has %s: it has %s, and would get %s", r.Held, has, wouldGet)
}

// describeSizes lists a plan's sizes, as in "request 4Gi, share size limit 6Gi".
func describeSizes(p *plan.Plan) string {
	var parts []string
	for _, size := range p.Sizes {
		switch {
		case size.Bytes == 0:
		case size.Field == plan.Request || size.Field == plan.Limit:
			parts = append(parts, fmt.Sprintf("%s %s", size.Field, storage.Bytes(size.Bytes)))
		default:
			parts = append(parts, fmt.Sprintf("%s %s %s", size.Name, size.Field, storage.Bytes(size.Bytes)))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no sizes")
}
