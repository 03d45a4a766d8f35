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
		if !reachesOurStep(outer.Object, path) {
			t := Target{Path: slices.Concat(outer.Path, path), Object: n, nestedIn: outerKind, partial: outer.partial}
			t.identify(false)
			found = append(found, t)
		}
		return false
	})
	return found
}

// reachesOurStep reports whether the workspace at path is one that a Composition generates
// before our step, by itself or in a provider-kubernetes Object.
func reachesOurStep(outer object.Node, path object.Path) bool {
	input, beforeOurs := policy.InputBeforeOurStep(outer, path)
	if !beforeOurs {
		return false
	}
	for depth := len(input) + 1; depth < len(path); depth++ {
		around := path[:depth].Find(outer)
		if object.StringAt(around, "apiVersion") != "" && !isWrapper(around) {
			return false
		}
	}
	return true
}
