package document

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// layout is how a document lays out block style. A zero field is unknown.
type layout struct {
	newline string
	// indent is how far a map is indented past its key.
	indent int
	// dashEnd is how far past its key a list's dash ends: 1 if it is not indented.
	dashEnd int
}

// learn fills in the unknown fields from the first map and the first list under n.
func (l *layout) learn(n *Node) {
	for _, value := range n.values {
		if !isBlock(value.source) || l.indent > 0 && l.dashEnd > 0 {
			continue
		}
		if value.key != nil && !hasProperties(value.source) {
			offset := value.source.Column - value.key.Column
			if value.kind == object.Map {
				l.indent = cmp.Or(l.indent, offset)
			} else {
				l.dashEnd = cmp.Or(l.dashEnd, offset+1)
			}
		}
		l.learn(value)
	}
}

// printer prints values in a layout. It writes out every alias, so nothing that
// it prints is shared with another place.
type printer struct {
	layout
	// err is set if a value was printed that YAML readers disagree on.
	err error
}

// print returns the lines of a tree, or none if the library cannot print it.
func (p *printer) print(tree *yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(max(p.indent, 2))
	// With any other indentation, the library's compact lists may be invalid.
	if p.indent <= 2 && p.dashEnd <= 2 {
		encoder.CompactSeqIndent()
	}
	if encoder.Encode(tree) != nil || encoder.Close() != nil {
		return ""
	}
	return out.String()
}

// build returns the library's tree for value, with the comments, quotes and
// spellings of the old value in its place. old may be nil.
func (p *printer) build(value object.Node, old *Node) *yaml.Node {
	n := &yaml.Node{}
	switch {
	case value.Kind() == object.Map:
		n.Kind = yaml.MappingNode
		for _, key := range value.Keys() {
			n.Content = append(n.Content, p.buildEntry(key, value.Get(key), old.field(key))...)
		}
	case value.Kind() == object.List:
		n.Kind = yaml.SequenceNode
		for i := range value.Len() {
			n.Content = append(n.Content, p.buildItem(value.Index(i), old.item(i)))
		}
	case value == old && old.written().Value != "":
		n = respell(old.written())
	case value.Kind() == object.String:
		n = newString(value.Text())
	default:
		n.Kind, n.Value = yaml.ScalarNode, spelling(value)
	}
	if old == nil {
		return n
	}
	// The library prints flow style on one line, which suits only what had one.
	written := old.written()
	if n.Kind != yaml.ScalarNode && written.Style&yaml.FlowStyle != 0 && len(written.Content) > 0 && lastLeaf(written).Line == written.Line {
		n.Style = yaml.FlowStyle
	}
	copyComments(n, old.source)
	return n
}

// buildItem returns a list's entry.
func (p *printer) buildItem(value object.Node, old *Node) *yaml.Node {
	n := p.build(value, old)
	if isBlock(n) {
		// The library drops the line comment of a block.
		n.Content[0].HeadComment, n.LineComment = joinComments(n.LineComment, n.Content[0].HeadComment), ""
	}
	return n
}

// buildEntry returns a map's key and value.
func (p *printer) buildEntry(name string, value object.Node, old *Node) []*yaml.Node {
	key, n := newString(name), p.build(value, old)
	if old == nil {
		return []*yaml.Node{key, n}
	}
	if old.ambiguous {
		p.err = &Error{Line: old.key.Line, Cause: fmt.Sprintf(
			"YAML readers disagree on whether this %.64q overrides the one above the merge key: put << first in its map", name)}
	}
	if old.key.Kind == yaml.ScalarNode {
		key = respell(old.key)
	}
	copyComments(key, old.key)
	// The library misplaces the comments of a value that is not on its key's line.
	key.HeadComment, n.HeadComment = joinComments(key.HeadComment, n.HeadComment), ""
	comment := strings.TrimSpace(key.LineComment + " " + n.LineComment)
	if isBlock(n) {
		key.LineComment, n.LineComment = comment, ""
	} else {
		key.LineComment, n.LineComment = "", comment
	}
	return []*yaml.Node{key, n}
}

func copyComments(to, from *yaml.Node) {
	to.HeadComment, to.LineComment, to.FootComment = from.HeadComment, from.LineComment, from.FootComment
}

func joinComments(a, b string) string { return strings.TrimSpace(a + "\n" + b) }

// respell returns a scalar as it was typed, unless the library would mangle its lines.
func respell(written *yaml.Node) *yaml.Node {
	if written.Tag == "!!str" && (strings.ContainsFunc(written.Value, isLineBreak) || written.Style&yaml.FoldedStyle != 0) {
		return newString(written.Value)
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Style: written.Style, Value: written.Value}
	if written.Style&yaml.TaggedStyle != 0 {
		n.Tag = written.Tag
	}
	return n
}

// spelling returns a null, a boolean or a number as text.
func spelling(value object.Node) string { return cmp.Or(value.Text(), "null") }

// plainText matches a word, a phrase or a path, and a quantity such as 4Gi or
// 1h30m. A date, a time or a hexadecimal number does not match.
var plainText = regexp.MustCompile(`^([a-zA-Z/]([-\w./:@=+ ]*[-\w./@=+])?|\d[-\da-wyzA-WYZ./_@=+ ]*[a-wyzA-WYZ])$`)

// newString quotes a text unless every YAML reader, of version 1.1 or 1.2, takes it for a string.
func newString(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case fitsLiteral(text):
		n.Style = yaml.LiteralStyle
	case strings.Contains(text, `"`) && !strings.ContainsFunc(text, isUnprintable):
		n.Style = yaml.SingleQuotedStyle // JSON, such as our record, reads better without escapes.
	case !plainText.MatchString(text) || strings.Contains(text, ": ") || booleans[text] != "":
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// fitsLiteral reports whether text has several lines and can be written with | or |- alone.
func fitsLiteral(text string) bool {
	return strings.Contains(text, "\n") && text[0] > ' ' && !strings.HasSuffix(text, "\n\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && isUnprintable(r) })
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }
