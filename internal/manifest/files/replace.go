package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Replace gives a file new content in one step, or creates it. It is for the Kratix step:
// whoever could write the file before still can, even if that takes a wider mode.
func Replace(path string, data []byte) error {
	r := &replacement{name: path, path: realPath(path), write: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return r.failed(err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("cannot replace %s: it is not a regular file", path)
	default:
		r.old = info
	}
	if err := removeAll(leftoversOf(r.path)); err != nil {
		return err
	}
	_, err = replaceAll([]*replacement{r}, keepWriters)
	return err
}

// replacement is new content for one file. It is written beside the file and
// renamed over it, which is atomic and works on another user's file too.
type replacement struct {
	name, path string
	// old describes the file as it was read, or is nil if there is none.
	old   fs.FileInfo
	write func(io.Writer) error
	// temporary is the staged file, until it is renamed.
	temporary string
}

// replaceAll renames the first new file into place only when all are written and
// checked.
func replaceAll(replacements []*replacement, setAccess accessRule) (changed []string, err error) {
	defer func() {
		for _, r := range replacements {
			if r.temporary != "" {
				err = errors.Join(err, removeAll([]string{r.temporary}))
			}
		}
	}()
	for _, r := range replacements {
		if err := r.stage(setAccess); err != nil {
			return nil, r.failed(err)
		}
	}
	for _, r := range replacements {
		if err := r.check(); err != nil {
			return nil, r.failed(err)
		}
	}
	for _, r := range replacements {
		if err := os.Rename(r.temporary, r.path); err != nil {
			return changed, r.failed(err)
		}
		r.temporary = ""
		changed = append(changed, r.name)
	}
	return changed, nil
}

// stage writes the new content to a temporary file beside the old one.
func (r *replacement) stage(setAccess accessRule) (err error) {
	temporary := filepath.Join(filepath.Dir(r.path), temporaryPrefix+nameHash(r.path)+"-"+rand.Text()[:8]+temporarySuffix)
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	r.temporary = temporary
	defer func() { err = cmp.Or(err, f.Close()) }()

	if err := r.write(f); err != nil {
		return err
	}
	if err := setAccess(f, r.path, r.old); err != nil {
		return err
	}
	// Some file systems report a full disk only now.
	return f.Sync()
}

// check finds what would stop the rename, or make it lose someone's change.
func (r *replacement) check() error {
	if r.old == nil {
		return nil
	}
	now, err := os.Stat(r.path)
	if err != nil {
		return err
	}
	if !os.SameFile(now, r.old) || now.Size() != r.old.Size() || !now.ModTime().Equal(r.old.ModTime()) {
		return errors.New("it changed while it was being decorated: run again")
	}
	if r.stickyForbids() {
		return fs.ErrPermission
	}
	return nil
}

// A temporary file is named after the file that it replaces, so that a run
// clears no leftovers but those of its own files. Later versions must go on
// recognizing these names.
const (
	temporaryPrefix = ".workspace-defaults-"
	temporarySuffix = ".tmp"
)

// isTemporary reports whether a name is that of one of our temporary files.
func isTemporary(name string) bool {
	return strings.HasPrefix(name, temporaryPrefix) && strings.HasSuffix(name, temporarySuffix)
}

// nameHash stands in for a file's name, which may be too long to add to.
func nameHash(path string) string {
	h := fnv.New32a()
	_, _ = h.Write([]byte(filepath.Base(path))) // A hash never fails.
	return fmt.Sprintf("%08x", h.Sum32())
}

// leftoversOf returns the temporary files that a killed run made for paths.
func leftoversOf(paths ...string) []string {
	hashes := map[string]map[string]bool{}
	for _, path := range paths {
		dir := filepath.Dir(path)
		if hashes[dir] == nil {
			hashes[dir] = map[string]bool{}
		}
		hashes[dir][nameHash(path)] = true
	}
	var leftovers []string
	for dir, wanted := range hashes {
		entries, _ := os.ReadDir(dir) // A directory need not be listable to be written.
		for _, entry := range entries {
			hash, _, _ := strings.Cut(strings.TrimPrefix(entry.Name(), temporaryPrefix), "-")
			if isTemporary(entry.Name()) && wanted[hash] {
				leftovers = append(leftovers, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return leftovers
}

// removeAll removes temporary files, which may be gone already.
func removeAll(paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove the temporary file %s: %w", path, cause(err))
		}
	}
	return nil
}
