//go:build linux

package files

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The users of two pipeline containers.
const generator, step = 65532, 1000

func stat(t *testing.T, path string) fs.FileInfo {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info
}

func TestModes(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	enter(t, tree{"a.yaml": stack, "same.yaml": decorated, "status.yaml": "old"})
	must(t, os.Chmod("a.yaml", 0o444))
	must(t, os.Chmod("status.yaml", 0o666))
	must(t, os.WriteFile(temporaryPrefix+nameHash("new.yaml")+"-KILLED00"+temporarySuffix, nil, 0o600))
	same := stat(t, "same.yaml")

	_, err := Rewrite([]string{"a.yaml", "same.yaml"}, planner())
	must(t, err)
	must(t, Replace("status.yaml", []byte("new")))
	must(t, Replace("new.yaml", []byte("new")))

	expect(t, tree{"a.yaml": decorated, "same.yaml": decorated, "status.yaml": "new", "new.yaml": "new"})
	for path, want := range map[string]fs.FileMode{"a.yaml": 0o444, "status.yaml": 0o666, "new.yaml": 0o644} {
		got := stat(t, path).Mode()
		if got != want {
			t.Errorf("%s has mode %v, want %v", path, got, want)
		}
	}
	if !os.SameFile(same, stat(t, "same.yaml")) {
		t.Error("a file with nothing to add was replaced")
	}
}

func TestPipes(t *testing.T) {
	enter(t, nil)
	must(t, syscall.Mkfifo("pipe.yaml", 0o644))
	// Opening the pipe would block any of these.
	_, err := Rewrite([]string{"."}, planner())
	must(t, err)
	_, err = Rewrite([]string{"pipe.yaml"}, planner())
	want := []string{"cannot rewrite pipe.yaml in place: it is not a regular file", "cannot replace pipe.yaml: it is not a regular file"}
	if diff := cmp.Diff(want, []string{errorText(err), errorText(Replace("pipe.yaml", nil))}); diff != "" {
		t.Errorf("errors: -want, +got:\n%s", diff)
	}

	written := make(chan error)
	go func() { written <- os.WriteFile("pipe.yaml", []byte(stack), 0) }()
	var out strings.Builder
	must(t, Print([]string{"pipe.yaml"}, nil, &out, planner()))
	must(t, <-written)
	if out.String() != decorated {
		t.Errorf("Print() of a named pipe = %q", out.String())
	}
}

// A limit on file size stands in for a full disk.
func TestFullDisk(t *testing.T) {
	files := tree{"a.yaml": stack, "b.yaml": stack + strings.Repeat("#\n", 1<<20)}
	enter(t, files)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	_, err := Rewrite([]string{"."}, planner())
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	if want := "cannot replace b.yaml: file too large"; errorText(err) != want {
		t.Errorf("Rewrite() error = %v, want %s", err, want)
	}
	expect(t, files)
}

func TestOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make another user's files")
	}
	const denied = " and this is user 1000: make it "
	const runAs = "run as its owner (in a pod, securityContext.runAsUser: 65532)"
	cases := map[string]struct {
		user, wantOwner int
		dir, file       fs.FileMode
		// loses is what the file's mode loses.
		loses fs.FileMode
		err   string
	}{
		"Root":            {user: 0, dir: 0o755, file: 0o600, wantOwner: generator},
		"SharedDirectory": {user: step, dir: 0o777, file: 0o644, wantOwner: step},
		"GroupCouldWrite": {user: step, dir: 0o777, file: 0o664, loses: 0o020, wantOwner: step},
		"GroupWasShutOut": {user: step, dir: 0o777, file: 0o604, loses: 0o004, wantOwner: step},
		"Setuid":          {user: step, dir: 0o777, file: 0o755 | fs.ModeSetuid, loses: fs.ModeSetuid, wantOwner: step},
		"SetuidKept":      {user: 0, dir: 0o777, file: 0o755 | fs.ModeSetuid, wantOwner: generator},
		"TheirDirectory": {
			user: step, dir: 0o755, file: 0o666, wantOwner: generator,
			err: "cannot replace d/s.yaml: permission denied: DIR/d belongs to user 65532 with mode 0755," + denied + "writable, or " + runAs,
		},
		"StickyDirectory": {
			user: step, dir: 0o777 | fs.ModeSticky, file: 0o666, wantOwner: generator,
			err: "cannot replace d/s.yaml: permission denied: its directory is sticky and it belongs to user 65532: clear the directory's sticky bit, or " + runAs,
		},
		"PrivateFile": {
			user: step, dir: 0o777, file: 0o600, wantOwner: generator,
			err: "cannot read d/s.yaml: permission denied: d/s.yaml belongs to user 65532 with mode 0600," + denied + "readable, or " + runAs,
		},
		"PrivateDirectory": {
			user: step, dir: 0o700, file: 0o644, wantOwner: generator,
			err: "cannot read d: permission denied: d belongs to user 65532 with mode 0700," + denied + "readable, or " + runAs,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			enter(t, tree{"a.yaml": stack, "d/s.yaml": stack})
			for path, mode := range map[string]fs.FileMode{"..": 0o755, ".": 0o777, "d": tc.dir, "d/s.yaml": tc.file} {
				must(t, os.Chown(path, generator, generator))
				must(t, os.Chmod(path, mode))
			}
			must(t, syscall.Seteuid(tc.user))
			_, hidden := os.Stat(realPath("."))
			_, err := Rewrite([]string{"."}, planner())
			must(t, syscall.Seteuid(0))
			if hidden != nil {
				t.Skip("other users cannot reach the temporary directory:", hidden)
			}

			if diff := cmp.Diff(strings.Replace(tc.err, "DIR", realPath("."), 1), errorText(err)); diff != "" {
				t.Errorf("Rewrite() error: -want, +got:\n%s", diff)
			}
			want := decorated
			if tc.err != "" {
				want = stack
			}
			expect(t, tree{"a.yaml": want, "d/s.yaml": want})
			info := stat(t, "d/s.yaml")
			if info.Mode() != tc.file&^tc.loses || ownerOf(info).user != tc.wantOwner {
				t.Errorf("the file has mode %v and owner %d, want %v and %d", info.Mode(), ownerOf(info).user, tc.file&^tc.loses, tc.wantOwner)
			}
		})
	}
}
