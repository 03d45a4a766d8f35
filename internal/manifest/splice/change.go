package splice

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// child is a key in a map or an index in a list.
type child struct {
	key   string
	index int
}

// split sorts the edits of a node into its own and those of each child. The
// paths of a child's edits start from that child.
func split(edits []object.Edit) (own []object.Edit, below map[child][]object.Edit) {
	below = map[child][]object.Edit{}
	for _, edit := range edits {
		if len(edit.Parent) == 0 {
			own = append(own, edit)
			continue
		}
		at := child{edit.Parent[0].Key, edit.Parent[0].Index}
		edit.Parent = edit.Parent[1:]
		below[at] = append(below[at], edit)
	}
	return own, below
}

// fieldOf returns the field of a map that an edit sets or leads into.
func fieldOf(edit object.Edit) string {
	if len(edit.Parent) == 0 {
		return edit.Key
	}
	return edit.Parent[0].Key
}

// checkEdits fails unless every edit only adds to root.
func checkEdits(root object.Node, edits []object.Edit) error {
	for _, edit := range edits {
		parent := edit.Parent.Find(root)
		if parent == nil {
			return fmt.Errorf("cannot add under %q: there is no such place", edit.Parent)
		}
		vacant := parent.Kind() == object.Map && (edit.Replaces || object.Absent(parent.Get(edit.Key)))
		if !vacant && parent.Kind() != object.List {
			return fmt.Errorf("cannot add %q: there is a value in the way", edit.Parent.Key(edit.Key))
		}
	}
	return nil
}

// editedFields returns only those fields of a map that the edits change.
func editedFields(n *syntax.Node, edits []object.Edit) object.Node {
	edited := object.Edited(copied{n}, edits)
	var fields []object.Field
	for _, edit := range edits {
		key := fieldOf(edit)
		if !slices.ContainsFunc(fields, func(f object.Field) bool { return f.Key == key }) {
			fields = append(fields, object.Field{Key: key, Value: edited.Get(key)})
		}
	}
	return object.NewMap(fields...)
}

// copied marks a part of the document that is written out a second time, so
// that its numbers and booleans keep their spelling.
type copied struct{ *syntax.Node }

func (v copied) Index(i int) object.Node { return copied{v.Item(i)} }

func (v copied) Get(key string) object.Node {
	field := v.Field(key)
	if field == nil {
		return nil
	}
	return copied{field}
}

// merged is a map that starts with a merge key for an alias.
type merged struct {
	object.Node
	alias string
}
