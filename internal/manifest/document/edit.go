package document

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// errMisread means that no text that we can print reads as the edits intend.
var errMisread = errors.New("cannot add to this document: the result would not read as planned")

// Editor edits the documents of one file. The zero value is ready to use.
type Editor struct {
	// layout is that of the latest documents, for one that doesn't show its own.
	layout layout
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// Observe takes note of how a document is laid out. It must come before Edit.
func (e *Editor) Observe(d *Document) {
	var own layout
	own.learn(d.Root)
	e.layout = layout{
		newline: cmp.Or(lineEnd.FindString(d.text), e.layout.newline, "\n"),
		indent:  cmp.Or(own.indent, e.layout.indent),
		dashEnd: cmp.Or(own.dashEnd, e.layout.dashEnd),
	}
}

// Edit returns a document's text with the edits made. It tries the ways to write
// that, the gentlest first, until one parses back to the right data. So an
// addition that would show up through an alias is never kept.
func (e *Editor) Edit(d *Document, edits []object.Edit) (string, error) {
	if err := checkEdits(d.Root, edits); err != nil {
		return "", err
	}
	want := object.Edited(d.Root, edits)
	if d.isJSON {
		text, err := printJSON(want, d.text)
		return strings.ReplaceAll(text, "\n", e.layout.newline), err
	}
	p := &printer{layout: e.layout}
	for _, write := range []func() string{
		func() string { return spliceLines(d, want, p) },
		func() string { return reprint(d, p.build(want, d.Root), p) },
		// The library cannot print a comment in every place where it can read one.
		func() string { return reprint(d, withoutComments(p.build(want, d.Root)), p) },
	} {
		text := write()
		if p.err != nil {
			return "", p.err
		}
		if readsAs(text, want) {
			return text, nil
		}
	}
	return "", errMisread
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

// reprint prints the whole document anew, with root as its content.
func reprint(d *Document, root *yaml.Node, p *printer) string {
	// With a brace first, kubectl would take the text for JSON.
	root.Style = 0
	root.HeadComment, root.LineComment = joinComments(root.HeadComment, root.LineComment), ""
	doc := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{root}}
	copyComments(doc, d.source)
	text := p.print(doc)
	if strings.HasPrefix(d.text, "--- ") || strings.HasPrefix(d.text, "---\t") {
		text = "---\n" + text // The content was on the marker's line.
	}
	return strings.ReplaceAll(text, "\n", p.newline)
}

func withoutComments(n *yaml.Node) *yaml.Node {
	copyComments(n, &yaml.Node{})
	for _, child := range n.Content {
		withoutComments(child)
	}
	return n
}

// readsAs reports whether text is a YAML document with the wanted data.
func readsAs(text string, want object.Node) bool {
	source, err := decodeYAML(text)
	if err != nil {
		return false
	}
	var r reader
	got := r.read(source.Content[0], 0)
	return r.err == nil && r.duplicate == nil && object.Equal(got, want)
}
