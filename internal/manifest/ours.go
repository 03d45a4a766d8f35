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
	if root := d.tree.Root; d.tree.Duplicate != nil && root.Kind() == object.Map {
		// Where a "---" is missing, the next object's apiVersion hides ours.
		for entry := range slices.Chunk(root.Written(), 2) {
			if entry[0].Text() == "apiVersion" && inGroups(entry[1].Text(), groups) {
				return true
			}
		}
	}
	return holdsOurs(d.tree.Root, groups) || mayHideOurs(d.tree.Root)
}

func inGroups(apiVersion string, groups []string) bool {
	group, _, ok := strings.Cut(apiVersion, "/")
	return ok && slices.Contains(groups, group)
}

func holdsOurs(n object.Node, groups []string) bool {
	if inGroups(object.StringAt(n, "apiVersion"), groups) {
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
