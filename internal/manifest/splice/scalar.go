package splice

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// writer holds what block and flow style have in common.
type writer struct {
	buf    []byte
	layout layout
	// json quotes every string.
	json bool
}

func (w *writer) write(texts ...string) {
	for _, text := range texts {
		w.buf = append(w.buf, text...)
	}
}

// isLeaf reports whether n is a scalar or an empty collection.
func isLeaf(n object.Node) bool {
	return n.Len() == 0 && len(n.Keys()) == 0
}

func bracketsOf(n object.Node) string {
	if n.Kind() == object.List {
		return "[]"
	}
	return "{}"
}

func (w *writer) leaf(n object.Node, inFlow bool) {
	switch n.Kind() {
	case object.Null:
		w.write("null")
	case object.String:
		w.string(n.Text(), inFlow)
	case object.List, object.Map:
		w.write(bracketsOf(n))
	default:
		if original, ok := n.(copied); ok {
			w.write(original.Spelling())
		} else {
			w.write(n.Text())
		}
	}
}

func (w *writer) string(text string, inFlow bool) {
	if !w.json && isSafePlain(text) && (!inFlow || !strings.Contains(text, ":")) {
		w.write(text)
		return
	}
	w.write(`"`)
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			w.write(`\`, `"\nrt`[i:i+1])
		case needsEscape(r):
			w.buf = fmt.Appendf(w.buf, `\u%04x`, r)
		default:
			w.buf = utf8.AppendRune(w.buf, r)
		}
	}
	w.write(`"`)
}

func needsEscape(r rune) bool {
	return r < ' ' || 0x7f <= r && r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
}

// isSafePlain reports whether every YAML reader, of version 1.1 or 1.2, takes
// the unquoted text for the same string. When in doubt it says no.
func isSafePlain(text string) bool {
	if text == "" || syntax.Resolve(text) != object.String || strings.Contains(text, ": ") {
		return false
	}
	for i := range len(text) {
		if c := text[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte("-./_:@=+ ", c) < 0 {
			return false
		}
	}
	first, last := text[0], text[len(text)-1]
	if isDigit(first) {
		// Such as 4Gi or 1h30m, but no date, time or hexadecimal number.
		return isLetter(last) && !strings.ContainsAny(text, ":xX")
	}
	return (isLetter(first) || first == '/') && last != ' ' && last != ':'
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
