package splice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// edit is one walk over a document, in the order of its text.
type edit struct {
	*Editor
	tree   *syntax.Tree
	src    string
	layout layout

	splices []Splice
	// changedAnchors holds the anchors whose values have gained something. Their
	// aliases, which come later in the text, get a copy of the old value.
	changedAnchors map[int]bool
	// terminated is true once a last line without a line break has been given one.
	terminated bool
	err        error
}

// splice puts text in place of what is between two offsets.
func (e *edit) splice(start, end int, text string) {
	e.splices = append(e.splices, Splice{Start: start, End: end, Text: e.share(text)})
}

// visit makes the edits whose paths start from n. For a scalar, the one edit
// holds the value that replaces it.
func (e *edit) visit(n, parent *syntax.Node, edits []object.Edit) {
	if len(edits) > 0 && n.Anchor() != 0 && n.Style() != syntax.Alias {
		e.changedAnchors[n.Anchor()] = true
	}
	switch {
	case len(edits) == 0 && len(e.changedAnchors) == 0:
		// Nothing below n can change.
	case len(edits) > 0 && n.Kind() != object.Map && n.Kind() != object.List:
		e.replace(n, parent, edits[0].Value)
	case n.Style() == syntax.Alias:
		e.visitAlias(n, parent, edits)
	case n.Kind() == object.List:
		e.visitList(n, parent, edits)
	case n.Kind() == object.Map:
		e.visitMap(n, parent, edits)
	}
}

// visitAlias replaces an alias whose value must now differ from its anchor's:
// with a merge key if that will do, and otherwise with a copy.
func (e *edit) visitAlias(n, parent *syntax.Node, edits []object.Edit) {
	anchorChanged := e.changedAnchors[n.Anchor()]
	switch {
	case len(edits) > 0 && !anchorChanged && n.Kind() == object.Map:
		e.replace(n, parent, merged{editedFields(n, edits), e.src[n.Start():n.End()]})
	case len(edits) > 0:
		e.replace(n, parent, object.Edited(copied{n}, edits))
	case anchorChanged:
		e.replace(n, parent, copied{n})
	}
}

// visitList edits a list's entries, and then appends the new ones.
func (e *edit) visitList(n, parent *syntax.Node, edits []object.Edit) {
	own, below := split(edits)
	for i := range n.Len() {
		e.visit(n.Item(i), n, below[child{index: i}])
	}
	if len(own) > 0 {
		e.extend(n, parent, object.Edited(object.NewList(), own))
	}
}

// visitMap edits the fields that stand in a map's text, and then adds the others.
func (e *edit) visitMap(n, parent *syntax.Node, edits []object.Edit) {
	if n.Style() == syntax.Pair && len(edits) > 0 {
		e.splice(n.Start(), n.Start(), "{")
		defer e.splice(n.End(), n.End(), e.padAfter(n)+"}")
	}
	own, pending := split(edits)
	for _, edit := range own {
		pending[child{key: edit.Key}] = []object.Edit{edit}
	}
	for entry := range slices.Chunk(n.Written(), 2) {
		key, value := &entry[0], &entry[1]
		var fieldEdits []object.Edit
		if key.Style() != syntax.Merge {
			fieldEdits = pending[child{key: key.Text()}]
			delete(pending, child{key: key.Text()})
		}
		if fieldEdits != nil && n.Field(key.Text()).Start() != value.Start() {
			e.err = &syntax.Error{Offset: key.Start(), Cause: fmt.Sprintf(
				"cannot add to %.64q: YAML readers disagree on whether the merge key below it overrides it: put << first", key.Text())}
			return
		}
		e.visit(value, n, fieldEdits)
	}
	// What is left is new, or is inherited through a merge key and overridden by a copy.
	if len(pending) > 0 {
		done := func(edit object.Edit) bool { return pending[child{key: fieldOf(edit)}] == nil }
		e.extend(n, parent, editedFields(n, slices.DeleteFunc(slices.Clone(edits), done)))
	}
}

// extend appends the entries of more to the collection n.
func (e *edit) extend(n, parent *syntax.Node, more object.Node) {
	switch {
	case n.Style() == syntax.Block:
		e.extendBlock(n, more)
	case len(n.Written()) > 0:
		e.extendFlow(n, more)
	case parent == nil || strings.Contains(e.src[n.Start():n.End()], "#"):
		// An empty collection stays if it is the whole document, or holds a comment.
		w := e.flowWriter(n)
		w.entries(more, "")
		e.splice(n.End()-1, n.End()-1, w.text.String())
	default:
		e.replace(n, parent, more)
	}
}

// replace writes value in place of a scalar, an empty collection or an alias.
func (e *edit) replace(n, parent *syntax.Node, value object.Node) {
	if parent.Style() == syntax.Block {
		e.replaceInBlock(n, parent, value)
	} else {
		e.replaceInFlow(n, parent, value)
	}
}
