package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// splicer changes a block-style document by whole lines. It inserts new entries
// below the last one, and prints an entry anew if its value is not in block
// style. It goes by indentation, which odd layouts can fool, so its result must be checked.
type splicer struct {
	*printer
	lines []string
	// done counts the lines that out has passed.
	done int
	out  strings.Builder
}

// spliceLines returns the text of d, changed to say want. It returns none unless d is in block style.
func spliceLines(d *Document, want object.Node, p *printer) string {
	if !isBlock(d.Root.source) {
		return ""
	}
	s := splicer{printer: p, lines: slices.Collect(Lines(d.text))}
	s.update(d.Root, want)
	s.copyTo(len(s.lines))
	return s.out.String()
}

// update changes the entries of a block map or list, and then appends the new ones.
func (s *splicer) update(old *Node, want object.Node) {
	column := s.columnOf(old.source)
	added := &yaml.Node{Kind: old.source.Kind}
	for i := range want.Len() {
		if i < old.Len() {
			s.updateEntry(old.item(i), want.Index(i), "", column)
		} else {
			added.Content = append(added.Content, s.build(want.Index(i), nil))
		}
	}
	for _, key := range want.Keys() {
		field, value := old.field(key), want.Get(key)
		if field != nil && !field.inherited {
			s.updateEntry(field, value, key, column)
		} else if value != field {
			added.Content = append(added.Content, s.buildEntry(key, value, field)...)
		}
	}
	if len(added.Content) > 0 {
		s.copyTo(s.endOf(old.source, column))
		s.write(added, strings.Repeat(" ", column))
	}
}

// updateEntry changes one entry of a map or list whose keys or dashes are at column.
func (s *splicer) updateEntry(old *Node, want object.Node, key string, column int) {
	if want == old {
		return
	}
	if isBlock(old.source) {
		s.update(old, want)
		return
	}
	start, tree := old.source, s.buildItem(want, old)
	first := tree
	if old.key != nil {
		start, tree = old.key, &yaml.Node{Kind: yaml.MappingNode, Content: s.buildEntry(key, want, old)}
		first = tree.Content[0]
	}
	// The comments above and below the entry stay where they are, in the text.
	first.HeadComment, first.FootComment = "", ""
	end := s.endOf(old.source, column)
	for end > start.Line && isCommentOrBlank(s.lines[end-1]) {
		end--
	}
	s.copyTo(start.Line - 1)
	s.write(tree, string([]rune(s.lines[start.Line-1])[:start.Column-1]))
	s.done = max(s.done, end)
}

// columnOf returns the indentation of a block map's keys, or of a block list's dashes.
func (s *splicer) columnOf(n *yaml.Node) int {
	if !hasProperties(n) {
		return n.Column - 1
	}
	for _, line := range s.lines[n.Line:] {
		if !isCommentOrBlank(line) {
			return indentOf(line)
		}
	}
	return 0
}

// endOf returns how many lines there are up to the end of n, which is or ends an
// entry at column. A comment that is indented past column belongs to the entry.
func (s *splicer) endOf(n *yaml.Node, column int) int {
	last := lastLeaf(n)
	// The blank lines below a block scalar with "+" are part of its value.
	keepsBlanks := last.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && strings.HasSuffix("\n"+last.Value, "\n\n")
	end := min(last.Line, len(s.lines))
	for i := end; i < len(s.lines); i++ {
		text := strings.TrimSpace(s.lines[i])
		switch {
		case indentOf(s.lines[i]) > column, strings.IndexAny(text, "]}") == 0, text == "" && keepsBlanks:
			end = i + 1
		case text != "":
			return end
		}
	}
	return end
}

// copyTo passes on the lines before end as they are.
func (s *splicer) copyTo(end int) {
	for ; s.done < end; s.done++ {
		s.out.WriteString(s.lines[s.done])
	}
}

// write prints a tree. Its first line starts with lead, and the others with as many spaces.
func (s *splicer) write(tree *yaml.Node, lead string) {
	if s.out.Len() > 0 && !endsLine(s.out.String()) {
		s.out.WriteString(s.newline)
	}
	for line := range strings.Lines(s.print(tree)) {
		if line != "\n" {
			s.out.WriteString(lead)
		}
		s.out.WriteString(strings.TrimSuffix(line, "\n") + s.newline)
		lead = strings.Repeat(" ", len(lead))
	}
}

// isBlock reports whether n is a map or list that is laid out by indentation.
func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0 }

// hasProperties reports whether n has an anchor or a tag. Its position is then theirs.
func hasProperties(n *yaml.Node) bool { return n.Anchor != "" || n.Style&yaml.TaggedStyle != 0 }

// lastLeaf returns the node that starts last in the text of n.
func lastLeaf(n *yaml.Node) *yaml.Node {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func isCommentOrBlank(line string) bool {
	text := strings.TrimSpace(line)
	return text == "" || text[0] == '#'
}
