package manifest

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"
)

// File is a file's content with its additions, ready to be written.
type File struct {
	// data is the content as it came.
	data string
	// pieces make up the new text, if anything was added.
	pieces []string
	// open stands in for data in a file that was never loaded.
	open func() (io.ReadCloser, error)
}

// Changed reports whether anything was added.
func (f *File) Changed() bool { return f.pieces != nil }

// Write writes the content: in UTF-8 if it has changed, and otherwise as it came.
func (f *File) Write(w io.Writer) error {
	if f.open != nil {
		return f.copyTo(w, transform.Nop)
	}
	if !f.Changed() {
		_, err := io.WriteString(w, f.data)
		return err
	}
	out := bufio.NewWriter(w)
	for _, piece := range f.pieces {
		_, _ = out.WriteString(piece) // The buffer keeps the first error for Flush.
	}
	return out.Flush()
}

// copyTo writes a file that was never loaded.
func (f *File) copyTo(w io.Writer, t transform.Transformer) error {
	r, err := f.open()
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, transform.NewReader(r, t))
	return err
}

// text returns a loaded file's content in UTF-8, with no byte-order mark.
func (f *File) text() string {
	if f.Changed() {
		return decode(strings.Join(f.pieces, ""))
	}
	return decode(f.data)
}

// isYAML reports whether the file has more than JSON values and white space.
func (f *File) isYAML() bool {
	text, end := f.text(), 0
	for p := range split(text) {
		if !p.isJSON || !isBlank(text[end:p.offset]) {
			return true
		}
		end = p.offset + len(p.text)
	}
	return f.open != nil || !isBlank(text[end:])
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// Join writes files as one stream in UTF-8: JSON values one after another if
// that is all they hold, and otherwise YAML with a marker between documents.
func Join(w io.Writer, files []*File) error {
	asYAML := slices.ContainsFunc(files, (*File).isYAML)
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	first := true
	for _, f := range files {
		text := f.text()
		switch {
		case f.open != nil:
			_, _ = out.WriteString("---\n")
			if err := f.copyTo(out, toUTF8()); err != nil {
				return err
			}
		case isBlank(text):
			continue
		case asYAML:
			text = opening(text, first) + withMarkers(text)
		}
		_, _ = out.WriteString(strings.TrimSuffix(text, "\n") + "\n")
		first = false
	}
	return out.Flush()
}

// opening returns what must come before a file's text in a YAML stream.
func opening(text string, first bool) string {
	switch {
	case strings.HasPrefix(text, "---") && marker.MatchString(text):
		return ""
	case first && !strings.HasPrefix(strings.TrimSpace(text), "{"):
		return "" // With a brace first, kubectl would take the stream for JSON.
	case strings.HasPrefix(text, "%"):
		return "...\n"
	default:
		return "---\n"
	}
}

// withMarkers puts a marker between JSON values that have none.
func withMarkers(text string) string {
	var out strings.Builder
	done := 0
	for p := range split(text) {
		if p.followsJSON {
			out.WriteString(strings.TrimSuffix(text[done:p.offset], "\n") + "\n---\n")
			done = p.offset
		}
	}
	return out.String() + text[done:]
}
