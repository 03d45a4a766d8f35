package syntax

import (
	"errors"
	"slices"
	"strings"
)

// Error is a fault at one place in a document. Its cause never quotes a value,
// which may be a secret.
type Error struct {
	Offset int
	Cause  string
	// Limit is true if the text may be valid but is more than we take.
	Limit bool
}

func (e *Error) Error() string { return e.Cause }

// IsLimit reports whether err is about one of the limits.
func IsLimit(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Limit
}

// OffsetOf returns the place that err is about, or 0.
func OffsetOf(err error) int {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return 0
	}
	return e.Offset
}

const (
	causeTab      = "a tab is used for indentation: use spaces"
	causeTemplate = "an unrendered template: render the file first"
	causeIndent   = "this line's indentation matches no map or list above it"
	causeSlashes  = "JSON and YAML have no // or /* comments: remove it"
	causeKey      = "a key must be a string, a number or a boolean"
)

// catch turns the panic with which the parser unwinds into an error.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// fail stops the parser with an error at offset.
func (p *parser) fail(offset int, cause string) {
	offset = min(offset, len(p.src))
	e := &Error{Offset: offset, Cause: cause}
	if cause != causeTab {
		p.diagnose(e)
	}
	panic(e)
}

// diagnose replaces a cause with the mistake behind it, if it is a common one.
func (p *parser) diagnose(e *Error) {
	start := strings.LastIndexByte(p.src[:e.Offset], '\n') + 1
	line := strings.TrimLeft(p.src[start:p.lineEnd(e.Offset)], " \t"+byteOrderMark)
	// A key that a no-break space has made into text runs on into the next line.
	above := strings.LastIndexByte(p.src[:max(start-1, 0)], '\n') + 1
	noBreak := strings.Index(p.src[above:p.lineEnd(e.Offset)], ":\u00a0")
	switch {
	case hasTemplate(line):
		e.Cause = causeTemplate
	case strings.HasPrefix(line, "```"):
		e.Cause = "a Markdown code fence: remove it"
	case strings.HasPrefix(line, "<<<<<<<"):
		e.Cause = "a merge conflict: resolve it"
	case isSlashComment(line):
		e.Cause = causeSlashes
	case noBreak >= 0:
		e.Offset, e.Cause = above+noBreak, "a no-break space (U+00A0) follows a colon: use a plain space"
	}
}

// isSlashComment reports whether text starts with a comment in the style of
// JavaScript.
func isSlashComment(text string) bool {
	return strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*")
}

// failLimit stops the parser because the document is over a limit.
func (p *parser) failLimit(offset int, cause string) {
	panic(&Error{Offset: offset, Cause: cause, Limit: true})
}

// templateOpeners start an action in Go, Jinja, ERB and Terraform templates.
var templateOpeners = []string{"{{", "{%", "<%", "%{", "${"}

// hasTemplate reports whether a line has a template action outside quotes and comments.
func hasTemplate(line string) bool {
	var quote byte
	for i := 0; i < len(line)-1; i++ {
		c, pair := line[i], line[i:i+2]
		switch {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case pair == " #":
			return false
		case slices.Contains(templateOpeners, pair):
			return true
		}
	}
	return false
}

// failUnexpected explains the text that follows a complete block-style value.
func (p *parser) failUnexpected() {
	switch {
	case p.startsLine():
		p.fail(p.pos, causeIndent)
	case p.peek() == ':':
		p.fail(p.pos, `unexpected ":": quote a value that holds ": ", or correct the indentation`)
	default:
		p.fail(p.pos, "unexpected text after a complete value: quote the whole value")
	}
}
