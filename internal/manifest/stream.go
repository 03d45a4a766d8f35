package manifest

import (
	"errors"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/document"
)

const byteOrderMark = "\ufeff"

// toUTF8 reads text as kubectl does: UTF-8, or UTF-16 with its mark. It drops the mark.
func toUTF8() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// decode cannot fail: what is not valid UTF-16 is replaced.
func decode(data string) string {
	text, _, _ := transform.String(toUTF8(), data)
	return text
}

// part is the text of one document, without the markers, directives and comments before it.
type part struct {
	text string
	// offset and line are where it starts in its file.
	offset, line int
	isJSON       bool
	// followsJSON is true if only a JSON value, and no marker, comes before it.
	followsJSON bool
}

var (
	// marker matches a line that starts or ends a document. YAML allows it nowhere else.
	marker = regexp.MustCompile(`^(---($|[\s#])|\.\.\.(\s*$|\s+#))`)
	// noContent matches a line with at most a directive, or a marker and a comment.
	noContent = regexp.MustCompile(`^(%YAML |%TAG |(---|\.\.\.)?\s*(#|$))`)
	// comments matches white space and comments.
	comments = regexp.MustCompile(`^(\s|#[^\r\n]*)*`)
)

// split cuts a file's text into its documents, and leaves out the empty ones.
// Each is then parsed by itself, so a broken one does not hide the others.
func split(text string) iter.Seq[part] {
	return func(yield func(part) bool) {
		var current part
		end, number := 0, 0
		// flush yields the document that ends here, if one has begun.
		flush := func() bool {
			found := current
			found.text, current = text[found.offset:end], part{}
			return found.line == 0 || splitJSON(found, yield)
		}
		for line := range document.Lines(text) {
			number++
			bare := strings.TrimPrefix(line, byteOrderMark) // Files joined by cat keep their marks.
			if marker.MatchString(bare) && !flush() {
				return
			}
			end += len(line)
			if current.line == 0 && !noContent.MatchString(bare) {
				current = part{offset: end - len(bare), line: number}
			}
		}
		flush()
	}
}

// splitJSON yields each of the JSON values in p, which need no marker between
// them. What is not quite JSON is left to be read as YAML, as kubectl does.
func splitJSON(p part, yield func(part) bool) bool {
	for p.text != "" {
		end := document.JSONLength(p.text)
		if end == 0 {
			return yield(p)
		}
		next := end + len(comments.FindString(p.text[end:]))
		if next < len(p.text) && p.text[next] != '{' && p.text[next] != '[' {
			return yield(p)
		}
		value := p
		value.text, value.isJSON = p.text[:end], true
		if !yield(value) {
			return false
		}
		p = part{text: p.text[next:], offset: p.offset + next, line: p.line + strings.Count(p.text[:next], "\n"), followsJSON: true}
	}
	return true
}

// describe returns a parsed part as callers see it.
func (p part) describe(file string, doc *document.Document) Document {
	return Document{File: file, Line: p.line + doc.Root.Line() - 1, Root: doc.Root, linesAbove: p.line - 1}
}

// fault places err at the line that it is about, or else at the start of the part.
func (p part) fault(file string, err error) error {
	line := p.line
	if inner, ok := errors.AsType[*document.Error](err); ok {
		line += inner.Line - 1
	}
	return &Error{File: file, Line: line, Err: err}
}
