package apply

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// provider-kubernetes up to 1.1 sends a merge patch, whenever the manifest differs from the last
// one. That replaces each list whole, and so undoes what people and the operator wrote there.

// repeatSizesByHand sends back the sizes that someone has set inside a list.
func (w Workspace) repeatSizesByHand(p *plan.Plan) {
	for _, path := range w.SizesByHand {
		if w.MergePatched && slices.ContainsFunc(path, func(step object.Step) bool { return step.InList }) {
			p.Add(path, path.Find(w.Live), plan.Live, "a merge patch would take it away")
		}
	}
}

// MustStayUntouched reports whether our first record alone would set off a patch that changes
// the live spec. The workspace is held without a record then, as its manifest shows any change.
func (w Workspace) MustStayUntouched(p *plan.Plan, generated object.Node) bool {
	if !w.MergePatched || !w.Verbatim || w.Record != nil {
		return false
	}
	spec := p.DraftOn(generated).Get("spec")
	return object.Equal(spec, w.Shipped.Get("spec")) && patchChanges(spec, w.Live.Get("spec"))
}

// patchChanges reports whether a merge patch changes a value.
func patchChanges(patch, live object.Node) bool {
	if object.Absent(patch) || object.Absent(live) {
		return object.Absent(patch) != object.Absent(live)
	}
	if patch.Kind() != object.Map {
		return !object.Equal(patch, live)
	}
	return slices.ContainsFunc(patch.Keys(), func(key string) bool { return patchChanges(patch.Get(key), live.Get(key)) })
}
