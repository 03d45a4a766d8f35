// Package splice turns edits to a parsed document into the smallest changes to
// its text, and checks the result by parsing it again.
package splice

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Splice replaces the text from Start to End, which is usually none.
type Splice struct {
	Start, End int
	Text       string
}

// Pieces yields src with the splices made. They must be in order.
func Pieces(src string, splices []Splice) iter.Seq[string] {
	return func(yield func(string) bool) {
		done := 0
		for _, s := range splices {
			if !yield(src[done:s.Start]) || !yield(s.Text) {
				return
			}
			done = s.End
		}
		yield(src[done:])
	}
}

// Apply returns src with the splices made.
func Apply(src string, splices []Splice) string {
	size := len(src)
	for _, s := range splices {
		size += len(s.Text) - (s.End - s.Start)
	}
	var b strings.Builder
	b.Grow(size)
	for piece := range Pieces(src, splices) {
		b.WriteString(piece)
	}
	return b.String()
}

// Editor edits the documents of one file. The zero value is ready to use.
type Editor struct {
	// layout is that of the latest documents, for one that doesn't show its own.
	layout layout
	// texts lets thousands of documents share one copy of the same addition.
	texts map[string]string
	buf   []byte
}

// Observe takes note of how a document is laid out.
func (ed *Editor) Observe(tree *syntax.Tree) {
	ed.layout = layoutOf(tree).or(ed.layout)
}

// Edit returns the splices that make the edits, in order.
func (ed *Editor) Edit(tree *syntax.Tree, edits []object.Edit) ([]Splice, error) {
	changes, err := gather(tree.Root, edits)
	if err != nil {
		return nil, err
	}
	e := edit{Editor: ed, tree: tree, src: tree.Source, layout: ed.layout.complete()}
	if e.visit(tree.Root, nil, changes); e.err != nil {
		return nil, e.err
	}
	slices.SortStableFunc(e.splices, func(a, b Splice) int { return cmp.Compare(a.Start, b.Start) })
	if err := verify(tree, e.splices, changes); err != nil {
		return nil, fmt.Errorf("cannot add to this document: %w", err)
	}
	return e.splices, nil
}

func (ed *Editor) intern(text []byte) string {
	if known, ok := ed.texts[string(text)]; ok {
		return known
	}
	if ed.texts == nil {
		ed.texts = map[string]string{}
	}
	s := string(text)
	ed.texts[s] = s
	return s
}

// ErrMisread means that the edited text would not read as the edits intend.
var ErrMisread = errors.New("the result would not read as planned: rewrite it in plain block style, without tags or anchors")
