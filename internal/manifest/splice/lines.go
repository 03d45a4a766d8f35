package splice

import "strings"

// nextLine returns the start of the first line that begins at or after pos, or
// the end of the text.
func (e *edit) nextLine(pos int) int {
	if pos > 0 && e.src[pos-1] == '\n' {
		return pos
	}
	if i := strings.IndexByte(e.src[pos:], '\n'); i >= 0 {
		return pos + i + 1
	}
	return len(e.src)
}

// pastDeeper skips the lines at pos that are indented past column but hold no
// value. Such comments belong to what is above them, and an added block scalar
// would take them, or such white space, for its own.
func (e *edit) pastDeeper(pos, column int) int {
	end := pos
	for line := range strings.Lines(e.src[pos:]) {
		pos += len(line)
		line = strings.TrimRight(line, "\r\n")
		text := strings.TrimLeft(line, " \t")
		deeper := len(line)-len(text) > column
		switch {
		case text != "" && (text[0] != '#' || !deeper):
			return end
		case deeper:
			end = pos
		}
	}
	return end
}

// indentOf returns the white space before pos, if pos is first on its line.
func (e *edit) indentOf(pos int) (string, bool) {
	before := strings.TrimRight(e.src[:pos], " \t")
	return e.src[len(before):pos], strings.HasSuffix(before, "\n")
}

// insertLines adds whole lines at the start of a line or the end of the text.
func (e *edit) insertLines(pos int, lines string) {
	if e.unterminated(pos) && !e.terminated {
		e.terminated = true
		if strings.HasSuffix(e.src, "\r") {
			e.splice(pos, pos, "\n")
		} else {
			e.splice(pos, pos, e.layout.newline)
		}
	}
	e.splice(pos, pos, lines)
}

func (e *edit) unterminated(pos int) bool {
	return pos == len(e.src) && !strings.HasSuffix(e.src, "\n")
}
