package defaults

import (
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// apply makes one edit, writing only to obj itself and to copies.
func apply(obj map[string]any, edit object.Edit) {
	if len(edit.Parent) == 0 {
		obj[edit.Key] = object.ToGo(edit.Value)
		return
	}
	key := edit.Parent[0].Key
	obj[key] = edited(obj[key], edit.Parent[1:], edit)
}

// edited returns a copy of a map or list with the edit made at rest below it.
func edited(node any, rest object.Path, edit object.Edit) any {
	switch node := node.(type) {
	case map[string]any:
		node = maps.Clone(node)
		edit.Parent = rest
		apply(node, edit)
		return node
	case []any:
		node = slices.Clone(node)
		if len(rest) == 0 {
			return append(node, object.ToGo(edit.Value))
		}
		node[rest[0].Index] = edited(node[rest[0].Index], rest[1:], edit)
		return node
	default:
		// A hand-built object may hold a typed value, such as a map[string]string.
		return edited(object.ToGo(object.FromGo(node)), rest, edit)
	}
}
