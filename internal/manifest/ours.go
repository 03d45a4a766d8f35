package manifest

import (
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// isOurs goes by the document's structure or, if it has none, by its text.
func (d document) isOurs(groups []string) bool {
	if d.err != nil {
		return declares(d.text, groups)
	}
	return holdsOurs(d.tree.Root, groups)
}

func holdsOurs(n object.Node, groups []string) bool {
	if group, _, ok := strings.Cut(object.StringAt(n, "apiVersion"), "/"); ok && slices.Contains(groups, group) {
		return true
	}
	if items := n.Get("items"); items != nil {
		for i := range items.Len() {
			if holdsOurs(items.Index(i), groups) {
				return true
			}
		}
	}
	inner := object.Lookup(n, "spec", "forProvider", "manifest")
	return inner != nil && holdsOurs(inner, groups)
}
