package planner

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// findNested returns the workspaces inside an object that we don't decorate,
// such as a kro ResourceGraphDefinition or the values of a Helm Release.
func findNested(outer Target) []Target {
	var found []Target
	outerKind := cmp.Or(object.StringAt(outer.Object, "kind"), "document")
	object.Walk(outer.Object, func(path object.Path, n object.Node) bool {
		// A status only reports on objects, and metadata only refers to them.
		if len(path) == 1 && (path[0].Key == "status" || path[0].Key == "metadata") {
			return false
		}
		k := kindOf(n)
		// Without a spec, it is a reference to a workspace.
		if k == nil || k.rules == nil || object.Absent(n.Get("spec")) {
			return true
		}
		t := Target{Path: slices.Concat(outer.Path, path), Object: n, nestedIn: outerKind, partial: outer.partial}
		t.identify(false)
		found = append(found, t)
		return false
	})
	if len(found) > 0 && policy.RunsOurStep(outer.Object) {
		return nil
	}
	return found
}
