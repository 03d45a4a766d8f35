package splice

import (
	"cmp"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// layout is how a document indents block style. A zero field is unknown.
type layout struct {
	newline string
	// step is how far a map is indented past its key.
	step int
	// dash is 1 more than how far a list is indented past its key.
	dash int
	// gap is how far a map is indented past its dash.
	gap int
}

func (l layout) or(other layout) layout {
	return layout{
		newline: cmp.Or(l.newline, other.newline),
		step:    cmp.Or(l.step, other.step),
		dash:    cmp.Or(l.dash, other.dash),
		gap:     cmp.Or(l.gap, other.gap),
	}
}

// complete fills in what is unknown: kubectl's layout, but with indented lists
// where the indentation is not kubectl's either.
func (l layout) complete() layout {
	if l.step > 2 {
		l.dash = cmp.Or(l.dash, l.step+1)
	}
	return l.or(layout{newline: "\n", step: 2, dash: 1, gap: 2})
}

// layoutOf takes the first instance of each habit.
func layoutOf(tree *syntax.Tree) layout {
	var l layout
	if i := strings.IndexByte(tree.Source, '\n'); i > 0 && tree.Source[i-1] == '\r' {
		l.newline = "\r\n"
	} else if i >= 0 {
		l.newline = "\n"
	}
	l.learn(tree.Root)
	return l
}

func (l *layout) learn(n *syntax.Node) {
	if n.Style() != syntax.Block || l.step > 0 && l.dash > 0 && l.gap > 0 {
		return
	}
	if n.Kind() == object.List {
		l.gap = cmp.Or(l.gap, dashGap(n))
		l.learn(n.Item(0))
		return
	}
	written := n.Written()
	for i := 1; i < len(written); i += 2 {
		value := &written[i]
		if value.Style() != syntax.Block {
			continue
		}
		if offset := value.Column() - n.Column(); value.Kind() == object.Map {
			l.step = cmp.Or(l.step, offset)
		} else {
			l.dash = cmp.Or(l.dash, offset+1)
		}
		l.learn(value)
	}
}

// dashGap returns the gap that a block list shows, or 0.
func dashGap(list *syntax.Node) int {
	if first := &list.Written()[0]; list.Kind() == object.List && first.Style() == syntax.Block {
		return max(first.Column()-list.Column(), 2)
	}
	return 0
}
