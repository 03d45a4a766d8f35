package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

const causeEscape = `an invalid escape in double quotes: write a backslash as \\`

// closingQuote returns the offset of the quote that matches the next one, or
// the length of the text.
func (p *parser) closingQuote() int {
	src, quote := p.src, p.peek()
	for i := p.pos + 1; i < len(src); i++ {
		switch c := src[i]; {
		case c == '\\' && quote == '"', c == '\'' && quote == '\'' && p.at(i+1) == '\'':
			i++
		case c == quote:
			return i
		}
	}
	return len(src)
}

func (p *parser) quoted() Node {
	start, end := p.pos, p.closingQuote()
	if end == len(p.src) {
		p.fail(start, "the quote on this line is never closed")
	}
	p.checkSize(end)
	n := newNode(object.String, Quoted, start, end+1)
	if n.text = p.src[start+1 : end]; strings.ContainsAny(n.text, "\\'\n") {
		n.text = p.unquote(end)
	}
	p.pos = end + 1
	return n
}

func (p *parser) unquote(end int) string {
	var b strings.Builder
	quote := p.peek()
	for p.pos++; p.pos < end; {
		switch c, from := p.peek(), p.pos; {
		case c <= ' ':
			if breaks := p.skipWhite(); breaks > 0 {
				writeFold(&b, breaks)
			} else {
				b.WriteString(p.src[from:p.pos])
			}
		case c == '\\' && quote == '"':
			p.unescape(&b)
		case c == quote:
			b.WriteByte(c)
			p.pos += 2
		default:
			b.WriteByte(c)
			p.pos++
		}
	}
	return b.String()
}

func (p *parser) unescape(b *strings.Builder) {
	const names = "0abt\tnvfre \"'/\\N_LP"
	values := [len(names)]rune{0, '\a', '\b', '\t', '\t', '\n', '\v', '\f', '\r', 0x1b, ' ', '"', '\'', '/', '\\', 0x85, 0xa0, 0x2028, 0x2029}

	p.pos++
	c := p.peek()
	if isBreak(c) {
		writeBreaks(b, p.skipWhite()-1)
		return
	}
	p.pos++
	if i := strings.IndexByte(names, c); i >= 0 {
		b.WriteRune(values[i])
		return
	}
	i := strings.IndexByte("xuU", c)
	if i < 0 {
		p.fail(p.pos-1, causeEscape)
	}
	end := min(p.pos+2<<i, len(p.src))
	code, err := strconv.ParseUint(p.src[p.pos:end], 16, 31)
	if err != nil || !utf8.ValidRune(rune(code)) {
		p.fail(p.pos-1, causeEscape)
	}
	b.WriteRune(rune(code))
	p.pos = end
}
