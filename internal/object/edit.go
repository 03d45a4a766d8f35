package object

// Edit adds one new subtree to a tree. It is all that a host has to be
// able to do.
//
// Within one set of edits, each Parent exists in the tree as it was before any
// of them, no two set the same key, and appends to one list keep their order.
type Edit struct {
	// Parent leads to an existing map or list, by keys and indexes only.
	Parent Path
	// Key is the map field to set, which is missing or null. It is unused
	// when Parent is a list: Value is appended.
	Key string
	// Value is the subtree to add. Its maps give their keys in writing order.
	Value Node
	// Replaces allows Key to have a value, which Value takes the place of. That is our own
	// annotation, or a spec from which something must be left out.
	Replaces bool
}

// Edited returns a view of root with the edits made. It leaves root alone, and
// is the reference that hosts' results are compared with.
func Edited(root Node, edits []Edit) Node {
	draft := NewDraft(root)
	for _, edit := range edits {
		parent := draft
		for _, step := range edit.Parent {
			parent = parent.open(step)
		}
		parent.graft(edit.Key, edit.Value)
	}
	return draft
}
