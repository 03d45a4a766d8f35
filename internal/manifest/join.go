package manifest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/splice"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
)

// Join writes files as one stream in UTF-8: JSON values one after another if
// that is all they hold, and otherwise YAML with a marker between documents.
func Join(w io.Writer, files []*File) error {
	parts := make([]part, 0, len(files))
	allJSON := true
	for _, f := range files {
		if p := newPart(f); f.open != nil || strings.TrimSpace(p.text[p.start:]) != "" {
			parts = append(parts, p)
			allJSON = allJSON && p.isJSON
		}
	}
	out := bufio.NewWriterSize(w, writeBuffer)
	for i, p := range parts {
		switch {
		case p.file.open != nil:
			if err := p.file.stream(func(r io.Reader) error { return copyDocuments(out, r) }); err != nil {
				return err
			}
		case allJSON:
			p.write(out, "", nil)
		default:
			p.write(out, p.opening(i == 0), p.markers)
		}
	}
	return out.Flush()
}

// copyDocuments adds a file that is too large to look into to a YAML stream.
func copyDocuments(out io.Writer, r io.Reader) error {
	text := bufio.NewReader(decodingReader(r))
	if head, _ := text.Peek(len(byteOrderMark)); string(head) == byteOrderMark {
		_, _ = text.Discard(len(head)) // It is in the buffer.
	}
	_, err := io.Copy(out, io.MultiReader(strings.NewReader("---\n"), text, strings.NewReader("\n")))
	return err
}

// part is a file as one of several in a stream.
type part struct {
	file *File
	text string
	// start is the offset after any byte-order mark.
	start  int
	isJSON bool
	// markers part the JSON values that follow one another.
	markers []splice.Splice
}

func newPart(f *File) part {
	p := part{file: f, text: f.text}
	if !f.Changed() {
		p.text, _ = f.encoding.decode(f.data)
	}
	p.start = len(p.text) - len(strings.TrimPrefix(p.text, byteOrderMark))
	for offset, text := range split(p.text) {
		begin := syntax.Begin(text)
		values := json.NewDecoder(strings.NewReader(text[begin:]))
		for rest := text[begin:]; startsJSON(rest) && values.Decode(new(json.RawMessage)) == nil; {
			rest = strings.TrimLeft(text[begin+int(values.InputOffset()):], " \t\r\n")
			at := offset + len(text) - len(rest)
			p.isJSON = at == len(p.text) && strings.TrimSpace(p.text[p.start:max(offset+begin, p.start)]) == ""
			if startsJSON(rest) {
				p.markers = append(p.markers, splice.Splice{Start: at, End: at, Text: markerAfter(p.text[:at])})
			}
		}
	}
	return p
}

func startsJSON(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

func markerAfter(text string) string {
	if strings.HasSuffix(text, "\n") {
		return "---\n"
	}
	return "\n---\n"
}

// opening returns what must come before the part in a YAML stream.
func (p part) opening(first bool) string {
	text := p.text[p.start:]
	line, _, _ := strings.Cut(text, "\n")
	switch {
	case markerOf(line) == "---":
		return ""
	case first && !strings.HasPrefix(strings.TrimSpace(text), "{"):
		return "" // With a brace first, kubectl would take the stream for JSON.
	case strings.HasPrefix(line, "%"):
		return "...\n"
	default:
		return "---\n"
	}
}

// write leaves any error for Flush to report.
func (p part) write(out *bufio.Writer, opening string, markers []splice.Splice) {
	splices := slices.Concat([]splice.Splice{{End: p.start, Text: opening}}, p.file.splices, markers)
	slices.SortStableFunc(splices, func(a, b splice.Splice) int { return cmp.Compare(a.Start, b.Start) })
	last := ""
	for piece := range splice.Pieces(p.text, splices) {
		_, _ = out.WriteString(piece)
		last = cmp.Or(piece, last)
	}
	if !strings.HasSuffix(last, "\n") {
		_ = out.WriteByte('\n')
	}
}
