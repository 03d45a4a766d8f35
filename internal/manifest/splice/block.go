package splice

import (
	"cmp"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// extendBlock adds the entries of more below a block-style collection.
func (e *edit) extendBlock(n *syntax.Node, more object.Node) {
	w := blockWriter{writer: writer{layout: e.layout}, literals: true}
	w.layout.gap = cmp.Or(dashGap(n), w.layout.gap)
	w.entries(more, n.Column(), false)
	e.insertLines(e.endOfBlock(n), w.text.String())
}

// endOfBlock returns where lines that join a block collection go.
func (e *edit) endOfBlock(n *syntax.Node) int {
	end, written := n.End(), n.Written()
	// To most readers, though not to kubectl, a line break after a block scalar
	// that ends the file would change its value. So go above it if possible.
	last := len(written) - 2
	if n.Kind() == object.Map && e.unterminated(end) && endsInLiteral(n) && written[last].Style() != syntax.Merge {
		indent, startsLine := e.indentOf(written[0].Start())
		if last > 0 {
			end = written[last-1].End()
		} else if startsLine && len(indent) == n.Column() {
			return written[0].Start() - len(indent)
		}
	}
	return e.skipIndented(e.nextLine(end), n.Column())
}

// endsInLiteral reports whether a collection's last value is a block scalar that ends
// in a line break.
func endsInLiteral(n *syntax.Node) bool {
	for n.Style() == syntax.Block {
		n = &n.Written()[len(n.Written())-1]
	}
	return n.Style() == syntax.Literal && strings.HasSuffix(n.Text(), "\n")
}

// replaceInBlock writes value in place of n, whose parent is in block style.
func (e *edit) replaceInBlock(n, parent *syntax.Node, value object.Node) {
	below, column := e.nextLine(n.End()), parent.Column()
	w := blockWriter{writer: writer{layout: e.layout}, literals: e.skipIndented(below, column) == below}
	switch {
	case n.Lead() == 0: // An explicit key with no ":" yet.
		w.indent(column)
		w.write(":")
		w.value(value, column, false)
		e.insertLines(below, w.text.String())
		return
	case strings.Contains(e.src[n.Lead():n.Start()], "#"):
		// The old value has a line of its own, below a comment.
		flow := e.flowWriter(parent)
		flow.value(value, "")
		e.splice(n.Start(), n.End(), flow.text.String())
		return
	}

	// What remains of the old line, such as a comment, stays on it.
	w.value(value, column, parent.Kind() == object.List)
	head, tail, _ := strings.Cut(w.text.String(), e.layout.newline)
	switch {
	case strings.HasSuffix(e.src[n.Start():n.End()], "\n"): // A block scalar takes in its last line break.
		head += e.layout.newline
	case strings.HasPrefix(e.src[n.End():], "#"):
		head += " "
	}
	if head != "" || n.Lead() < n.End() {
		e.splice(n.Lead(), n.End(), head)
	}
	if tail != "" {
		e.insertLines(below, tail)
	}
}

// blockWriter writes block-style YAML.
type blockWriter struct {
	writer
	// literals allows block scalars.
	literals bool
}

// indent writes n spaces.
func (w *blockWriter) indent(n int) { w.write(strings.Repeat(" ", n)) }

// entries writes a collection's lines. If started, the first is already indented.
func (w *blockWriter) entries(n object.Node, column int, started bool) {
	start := func() {
		if !started {
			w.indent(column)
		}
		started = false
	}
	m, isMerged := n.(merged)
	if isMerged {
		start()
		w.write("<<: ", m.alias, w.layout.newline)
	}
	for _, key := range n.Keys() {
		start()
		w.string(key, false)
		w.write(":")
		w.value(n.Get(key), column, false)
	}
	for i := range n.Len() {
		start()
		w.write("-")
		w.value(n.Index(i), column, true)
	}
}

// value writes what follows the colon of a key, or a dash, at the given column.
func (w *blockWriter) value(n object.Node, column int, dash bool) {
	inner := column + w.layout.step
	if dash {
		inner = column + w.layout.gap
	}
	switch {
	case n.Kind() == object.String && w.literals && fitsLiteral(n.Text()):
		w.literal(n.Text(), inner)
	case isLeaf(n):
		w.write(" ")
		w.leaf(n, false)
		w.write(w.layout.newline)
	case dash:
		w.indent(w.layout.gap - 1)
		w.entries(n, inner, true)
	default:
		if n.Kind() == object.List {
			inner = column + w.layout.dashEnd - 1
		}
		w.write(w.layout.newline)
		w.entries(n, inner, false)
	}
}

// literal writes text as a block scalar at the given column.
func (w *blockWriter) literal(text string, column int) {
	text, keepsBreak := strings.CutSuffix(text, "\n")
	w.write(" |")
	if !keepsBreak {
		w.write("-")
	}
	w.write(w.layout.newline)
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			w.indent(column)
		}
		w.write(line, w.layout.newline)
	}
}

// fitsLiteral reports whether text has several lines and can be written with
// | or |- alone.
func fitsLiteral(text string) bool {
	return strings.Contains(text, "\n") && text[0] > ' ' && !strings.HasSuffix(text, "\n\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && needsEscape(r) })
}
