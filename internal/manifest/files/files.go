// Package files finds, reads and replaces manifest files. It plans every file
// before it writes anything.
package files

import (
	"errors"
	"fmt"
	"io"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
)

// Print writes the decorated inputs to out, or nothing if any input fails. No
// path, or "-", means stdin. One input keeps its encoding; several make one
// stream in UTF-8.
func Print(paths []string, stdin io.Reader, out io.Writer, p manifest.Planner) error {
	var decorated []*manifest.File
	err := decorateEach(paths, stdin, p, func(f *manifest.File) { decorated = append(decorated, f) })
	if err != nil {
		return err
	}
	if len(decorated) == 1 {
		err = decorated[0].Write(out)
	} else {
		err = manifest.Join(out, decorated)
	}
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// Visit reads, plans and checks the inputs as Print does, and writes nothing.
func Visit(paths []string, stdin io.Reader, p manifest.Planner) error {
	return decorateEach(paths, stdin, p, func(*manifest.File) {})
}

// decorateEach passes each input to use, with its additions.
func decorateEach(paths []string, stdin io.Reader, p manifest.Planner, use func(*manifest.File)) error {
	found, err := find(paths)
	if err != nil {
		return err
	}
	for _, in := range found.inputs {
		f, err := found.decorate(in, stdin, p)
		if err != nil {
			return err
		}
		use(f)
	}
	return nil
}

// Rewrite decorates files in place, and returns those that it changed. It
// replaces the first only when the new content of all is safely on disk. It never
// widens a mode.
func Rewrite(paths []string, p manifest.Planner) (changed []string, err error) {
	changes, err := Plan(paths, p)
	if err != nil {
		return nil, err
	}
	return changes.write(keepAccess)
}

// Changes is the new content of some files, planned but not yet written.
type Changes struct {
	replacements []*replacement
	// leftovers are the temporary files of a run that was killed.
	leftovers []string
}

// Write is the second half of Rewrite, for the Kratix step: whoever could write a file
// before still can, even if that takes a wider mode.
func (c *Changes) Write() (changed []string, err error) { return c.write(keepWriters) }

// write replaces the files, and returns their names.
func (c *Changes) write(setAccess accessRule) (changed []string, err error) {
	if err := removeAll(c.leftovers); err != nil {
		return nil, err
	}
	return replaceAll(c.replacements, setAccess)
}

// Plan is the first half of Rewrite. It writes nothing.
func Plan(paths []string, p manifest.Planner) (*Changes, error) {
	found, err := find(paths)
	if err != nil {
		return nil, err
	}
	var replacements []*replacement
	var targets []string
	for _, in := range found.inputs {
		r, err := found.plan(in, p)
		if err != nil {
			return nil, err
		}
		if r != nil {
			replacements = append(replacements, r)
		}
		if in.named {
			targets = append(targets, in.real)
		}
	}
	return &Changes{replacements: replacements, leftovers: append(found.leftovers, leftoversOf(targets...)...)}, nil
}

// plan returns what replaces the input, or nil if it stays as it is.
func (s *inputs) plan(in input, p manifest.Planner) (*replacement, error) {
	if in.info == nil {
		return nil, errors.New("cannot rewrite standard input in place: name a file or a directory")
	}
	if !in.isRegular() {
		return nil, fmt.Errorf("cannot rewrite %s in place: it is not a regular file", in.name)
	}
	if !in.named && !s.contains(in.real) {
		p = outsider{Planner: p, target: in.real}
	}
	f, err := s.decorate(in, nil, p)
	if err != nil || !f.Changed() {
		return nil, err
	}
	var size byteCount
	_ = f.Write(&size) // Counting cannot fail.
	if size > manifest.MaxFileSize {
		return nil, fmt.Errorf("%s: with the additions, the file would be larger than the limit of %d MiB: split it", in.name, manifest.MaxFileSize>>20)
	}
	return &replacement{name: in.name, path: in.real, old: in.info, write: f.Write}, nil
}

// byteCount is a writer that only counts.
type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}
