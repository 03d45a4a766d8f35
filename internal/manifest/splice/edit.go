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
	// altered holds the anchors whose values have gained something. Their
	// aliases, which come later in the text, get a copy of the old value.
	altered map[int]bool
	// terminated is true once a last line without a line break has been given one.
	terminated bool
	err        error
}

func (e *edit) splice(start, end int, text string) {
	e.splices = append(e.splices, Splice{Start: start, End: end, Text: text})
}

func (e *edit) visit(n, parent *syntax.Node, c *change) {
	if c != nil && n.Anchor() != 0 && n.Style() != syntax.Alias {
		if e.altered == nil {
			e.altered = map[int]bool{}
		}
		e.altered[n.Anchor()] = true
	}
	switch {
	case c == nil && len(e.altered) == 0:
	case c != nil && c.value != nil:
		e.replace(n, parent, c.value)
	case n.Style() == syntax.Alias:
		e.visitAlias(n, parent, c)
	case n.Kind() == object.List:
		e.visitList(n, parent, c)
	case n.Kind() == object.Map:
		e.visitMap(n, parent, c)
	}
}

func (e *edit) visitAlias(n, parent *syntax.Node, c *change) {
	altered := e.altered[n.Anchor()]
	switch {
	case c != nil && !altered && n.Kind() == object.Map:
		e.replace(n, parent, merged{fieldsOver(n, c.below), e.src[n.Start():n.End()]})
	case c != nil || altered:
		e.replace(n, parent, c.over(copied{n}))
	}
}

func (e *edit) visitList(n, parent *syntax.Node, c *change) {
	for i := range n.Len() {
		e.visit(n.Item(i), n, c.item(i))
	}
	if c != nil && len(c.appends) > 0 {
		e.extend(n, parent, object.NewList(c.appends...))
	}
}

func (e *edit) visitMap(n, parent *syntax.Node, c *change) {
	if n.Style() == syntax.Pair && c != nil {
		e.splice(n.Start(), n.Start(), "{")
		defer e.splice(n.End(), n.End(), e.padAfter(n)+"}")
	}
	for entry := range slices.Chunk(n.Written(), 2) {
		key, value := &entry[0], &entry[1]
		var below *change
		if key.Style() != syntax.Merge {
			below = c.field(key.Text())
		}
		if below != nil {
			below.written = true
			if n.Field(key.Text()).Start() != value.Start() {
				e.err = &syntax.Error{Offset: key.Start(), Cause: fmt.Sprintf(
					"cannot add to %.64q: YAML readers disagree on whether the merge key below it overrides it: put << first", key.Text())}
				return
			}
		}
		e.visit(value, n, below)
	}
	if c == nil {
		return
	}
	// An inherited field is overridden by a copy, like a new one.
	if missing := slices.DeleteFunc(slices.Clone(c.below), func(c *change) bool { return c.written }); len(missing) > 0 {
		e.extend(n, parent, fieldsOver(n, missing))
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
		w := e.flowWriter(n)
		w.entries(more, "")
		e.splice(n.End()-1, n.End()-1, e.text(w.writer))
	default:
		e.replace(n, parent, more)
	}
}

// replace writes value in place of a null, an empty collection or an alias.
func (e *edit) replace(n, parent *syntax.Node, value object.Node) {
	if parent.Style() == syntax.Block {
		e.replaceInBlock(n, parent, value)
	} else {
		e.replaceInFlow(n, parent, value)
	}
}

func (e *edit) writer() writer {
	return writer{buf: e.buf[:0], layout: e.layout}
}

func (e *edit) text(w writer) string {
	e.buf = w.buf
	return e.intern(w.buf)
}
