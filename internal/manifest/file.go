package manifest

import (
	"bufio"
	"io"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/splice"
)

const writeBuffer = 64 << 10

// File is a file's content with its additions, ready to be written. It holds
// the original and the additions apart, so it costs little more than the first.
type File struct {
	encoding encoding
	// data is the content as it was read, if it has no splices.
	data string
	// text is the decoded content, if it has.
	text    string
	splices []splice.Splice
	// open stands in for data in a file that was never loaded.
	open func() (io.ReadCloser, error)
}

// Unread returns a large file with none of our objects, which is opened only if
// it is written.
func Unread(open func() (io.ReadCloser, error)) *File { return &File{open: open} }

// Changed reports whether anything was added.
func (f *File) Changed() bool { return len(f.splices) > 0 }

// Write writes the content in the encoding that it came in.
func (f *File) Write(w io.Writer) error {
	if f.open != nil {
		return f.stream(func(r io.Reader) error {
			_, err := io.Copy(w, r)
			return err
		})
	}
	out := bufio.NewWriterSize(w, min(len(f.data)+2*len(f.text), writeBuffer))
	if !f.Changed() {
		_, _ = out.WriteString(f.data) // Flush reports the error.
		return out.Flush()
	}
	for piece := range splice.Pieces(f.text, f.splices) {
		encoded, err := f.encoding.encode(piece)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(encoded)
	}
	return out.Flush()
}

func (f *File) stream(use func(io.Reader) error) error {
	r, err := f.open()
	if err != nil {
		return err
	}
	defer r.Close()
	return use(r)
}
