// Package document reads and edits the text of one YAML or JSON document.
// go.yaml.in/yaml and encoding/json do the parsing and the printing. This package
// gives values the meaning that Kubernetes does, and keeps a change small.
package document

import (
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Document is a parsed document.
type Document struct {
	Root *Node
	// Duplicate reports the first repeated key. Root holds the last value.
	Duplicate *Error

	text   string
	isJSON bool
	// source is the library's document node, which holds the outermost comments.
	source *yaml.Node
}

// Error is a fault in a document. Its cause never quotes a value, which may be a secret.
type Error struct {
	// Line counts from 1, at the start of the document's text.
	Line  int
	Cause string
	// Limit is true if the text may be valid but is more than we take.
	Limit bool
}

func (e *Error) Error() string { return e.Cause }

// Parse reads a text that holds one document. Any error is an *Error.
func Parse(text string) (*Document, error) {
	d := &Document{text: text, isJSON: isJSON(text)}
	var err error
	if d.isJSON {
		d.source, err = decodeJSON(text)
	} else {
		d.source, err = decodeYAML(text)
	}
	if err != nil {
		return nil, syntaxError(text, err)
	}
	var r reader
	d.Root = r.read(d.source.Content[0], 0)
	d.Duplicate = r.duplicate
	if r.err != nil {
		return nil, r.err
	}
	return d, nil
}

// toLF mends line ends for the library, which misplaces comments that end in CR LF.
var toLF = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeYAML ends the last line first, as kubectl does. That matters to a block scalar.
func decodeYAML(text string) (*yaml.Node, error) {
	text = toLF.Replace(text)
	if !endsLine(text) {
		text += "\n"
	}
	var doc, rest yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&doc); err != nil {
		return nil, err
	}
	// The library stops at the end of the first value, whatever follows.
	if err := decoder.Decode(&rest); !errors.Is(err, io.EOF) {
		return nil, errors.New("unexpected text after the end of the document")
	}
	return &doc, nil
}

const causeTemplate = "an unrendered template: render the file first"

var (
	// libraryError matches the line and the cause in an error of the YAML library.
	libraryError = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// anchorName is the one piece of the text that the library quotes.
	anchorName = regexp.MustCompile(`anchor '.*'`)
	// templateAction matches a line with an action of a Go, Jinja, ERB or Terraform template outside its quotes.
	templateAction = regexp.MustCompile(`^([^"'#]|"[^"]*"|'[^']*')*(\{\{|\{%|<%|%\{|\$\{)`)
)

// syntaxError gives the library's error a line. The library names none, or that
// of the map around the fault, so we look for the fewest lines that fail alike.
func syntaxError(text string, err error) *Error {
	match := libraryError.FindStringSubmatch(err.Error())
	cause := "invalid YAML or JSON: " + anchorName.ReplaceAllString(match[2], "anchor")
	if len(text) > maxSearched {
		line, _ := strconv.Atoi(match[1])
		return &Error{Line: max(line, 1), Cause: cause}
	}
	lines := slices.Collect(Lines(text))
	last := sort.Search(len(lines)-1, func(i int) bool {
		_, shorter := decodeYAML(strings.Join(lines[:i+1], ""))
		return shorter != nil && shorter.Error() == err.Error()
	})
	if templateAction.MatchString(lines[last]) {
		cause = causeTemplate
	}
	return &Error{Line: last + 1, Cause: cause}
}

// maxSearched is the largest text that is quick to parse a dozen times.
const maxSearched = 256 << 10

// Lines yields the lines of a text, each with its end, as the YAML library counts them.
func Lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := len(text)
			if i := strings.IndexFunc(text, isLineBreak); i >= 0 {
				_, size := utf8.DecodeRuneInString(text[i:])
				end = i + size
				if strings.HasPrefix(text[i:], "\r\n") {
					end++
				}
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func isLineBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func endsLine(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return isLineBreak(last)
}
