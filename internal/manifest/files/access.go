package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The permission bits that we look at.
const (
	userWrite  fs.FileMode = 0o200
	groupWrite fs.FileMode = 0o020
	otherWrite fs.FileMode = 0o002
	otherRead  fs.FileMode = 0o004
)

// owner is the user and the group that a file belongs to.
type owner struct{ user, group int }

// access is who may do what with a file or a directory.
type access struct {
	owner
	mode fs.FileMode
}

// accessOf returns the owner and the mode of a file or a directory.
func accessOf(info fs.FileInfo) access { return access{ownerOf(info), info.Mode()} }

// accessRule sets who may use f, which will replace the file at path that old describes.
type accessRule func(f *os.File, path string, old fs.FileInfo) error

// keepAccess gives f the owner, group, mode and ACL of the file that it replaces, as far
// as we may. Nobody gains access if we may not.
func keepAccess(f *os.File, path string, old fs.FileInfo) error {
	was := accessOf(old)
	// The group goes first, so that its permissions are never another group's.
	groupKept := f.Chown(-1, was.group) == nil || hasGroup(f, was.group)
	hasACL, err := copyACL(f, path)
	if err != nil {
		return err
	}
	mode := was.mode.Perm()
	if !groupKept {
		if hasACL {
			return fmt.Errorf("it has an ACL, which would mean something else without its group %d: run as a member of that group", was.group)
		}
		mode = modeForAnyGroup(mode)
	}
	// The mode goes before the owner, as we may not be allowed to set it on another user's file.
	if err := f.Chmod(mode); err != nil {
		return err
	}
	// A setuid or setgid bit must not pass to another owner, and a change of owner clears it.
	if f.Chown(was.user, -1) == nil && groupKept && mode != was.mode {
		return f.Chmod(was.mode)
	}
	return nil
}

// hasGroup reports whether f belongs to a group. Some file systems refuse every Chown.
func hasGroup(f *os.File, group int) bool {
	info, err := f.Stat()
	return err == nil && ownerOf(info).group == group
}

// modeForAnyGroup leaves the group and the others only what both had, as a user may move
// from either class to the other when the file's group changes.
func modeForAnyGroup(mode fs.FileMode) fs.FileMode {
	both := mode >> 3 & mode & 0o7
	return mode&0o700 | both<<3 | both
}

// keepWriters makes f writable for whoever could write the old file or, if that
// is nil, could have created one. The containers of a Kratix pipeline may run as
// different users with no group in common, and a later one may append to it.
func keepWriters(f *os.File, path string, old fs.FileInfo) error {
	dir, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	if old == nil {
		return f.Chmod(0o644 | dir.Mode()&(groupWrite|otherWrite))
	}
	if err := keepAccess(f, path, old); err != nil {
		return err
	}
	now, err := f.Stat()
	if err != nil {
		return err
	}
	mode := modeAfter(accessOf(old), ownerOf(now), accessOf(dir))
	if mode == now.Mode() {
		return nil
	}
	return f.Chmod(mode)
}

// modeAfter returns the mode for a file that now has the given owner. It adds
// write permission only if someone would otherwise lose it.
func modeAfter(was access, now owner, dir access) fs.FileMode {
	if now == was.owner {
		return was.mode
	}
	mode := was.mode.Perm() // A setuid or setgid bit must not pass to another owner.
	openToAll := dir.mode&otherWrite != 0
	// Root needs no permission, except in a container that drops its capabilities.
	userLoses := now.user != was.user && mode&userWrite != 0 && (was.user != 0 || openToAll)
	groupLoses := now.group != was.group && mode&groupWrite != 0
	// Users who share the directory through its group need nothing more than that.
	sharedGroup := !openToAll && dir.mode&groupWrite != 0 && dir.group == now.group
	switch {
	case !userLoses && !groupLoses:
		return mode
	case sharedGroup && !groupLoses, mode&otherRead == 0:
		return mode | groupWrite
	default:
		return mode | groupWrite | otherWrite
	}
}
