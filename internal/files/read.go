package files

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
)

// sniffAbove is the size from which a file is searched before it is loaded.
const sniffAbove = 1 << 20

func (in input) decorate(stdin io.Reader, p manifest.Planner) (*manifest.File, error) {
	if in.info == nil {
		return in.decorateFrom(stdin, 0, p)
	}
	f, err := os.Open(in.path())
	if err != nil {
		return nil, readError(in.name, err)
	}
	defer f.Close()

	size := in.info.Size()
	if in.info.Mode().IsRegular() && size > sniffAbove {
		ours, err := manifest.Sniff(io.NewSectionReader(f, 0, size), size, p.APIGroups())
		switch {
		case err != nil:
			return nil, readError(in.name, err)
		case !ours:
			return manifest.Unread(func() (io.ReadCloser, error) { return os.Open(in.path()) }), nil
		case size > manifest.MaxFileSize:
			return nil, manifest.TooLarge(in.name)
		}
	}
	return in.decorateFrom(f, size, p)
}

// path returns the path to open. That of a pipe works only as it was given.
func (in input) path() string {
	if in.named {
		return in.name
	}
	return in.real
}

func (in input) decorateFrom(r io.Reader, size int64, p manifest.Planner) (*manifest.File, error) {
	var data strings.Builder
	data.Grow(int(min(size, manifest.MaxFileSize)))
	buf := make([]byte, min(cmp.Or(size, 64<<10), 64<<10))
	if _, err := io.CopyBuffer(&data, io.LimitReader(r, manifest.MaxFileSize+1), buf); err != nil {
		return nil, readError(in.name, err)
	}
	if data.Len() > manifest.MaxFileSize {
		return nil, manifest.TooLarge(in.name)
	}
	return manifest.Decorate(in.name, data.String(), p)
}
