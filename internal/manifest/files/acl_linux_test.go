package files

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

// shareWithStep does what setfacl -m u:1000:rw does to a file of mode 0600.
func shareWithStep(t *testing.T, path, attribute string) {
	type entry struct {
		Tag, Permissions uint16
		ID               uint32
	}
	const owner, user, group, mask, others, nobody = 0x01, 0x02, 0x04, 0x10, 0x20, 1<<32 - 1
	version := binary.LittleEndian.AppendUint32(nil, 2)
	acl, err := binary.Append(version, binary.LittleEndian, []entry{{owner, 6, nobody}, {user, 6, step}, {group, 0, nobody}, {mask, 6, nobody}, {others, 0, nobody}})
	must(t, err)
	err = unix.Setxattr(path, attribute, acl, 0)
	if errors.Is(err, unix.ENOTSUP) && os.Getenv("CI") != "true" {
		t.Skip("the temporary directory has no ACLs")
	}
	must(t, err)
}

// permissions returns a file's mode and its encoded ACL.
func permissions(t *testing.T, path string) [2]string {
	acl := make([]byte, maxAttributeSize)
	size, err := unix.Getxattr(path, aclAttribute, acl)
	if errors.Is(err, unix.ENODATA) {
		size, err = 0, nil
	}
	must(t, err)
	return [2]string{stat(t, path).Mode().String(), string(acl[:size])}
}

func TestACLsStayAsTheyWere(t *testing.T) {
	for reason, shared := range map[string]struct{ path, attribute string }{
		"Without its ACL, a file's group would get what the mask allows.": {"a.yaml", aclAttribute},
		"A new file inherits an ACL that the old one did not have.":       {".", "system.posix_acl_default"},
	} {
		t.Run(reason, func(t *testing.T) {
			enter(t, tree{"a.yaml": stack})
			shareWithStep(t, shared.path, shared.attribute)
			want := permissions(t, "a.yaml")
			_, err := Rewrite([]string{"a.yaml"}, planner())
			must(t, err)
			expect(t, tree{"a.yaml": decorated})
			if diff := cmp.Diff(want, permissions(t, "a.yaml")); diff != "" {
				t.Errorf("mode and ACL: -before, +after:\n%s", diff)
			}
		})
	}
}

func TestAnACLIsNotGivenToAnotherGroup(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make another user's files")
	}
	enter(t, tree{"a.yaml": stack})
	must(t, errors.Join(os.Chmod("..", 0o755), os.Chmod(".", 0o777), os.Chown("a.yaml", generator, generator)))
	shareWithStep(t, "a.yaml", aclAttribute)

	must(t, syscall.Seteuid(step))
	_, hidden := os.Stat(realPath("."))
	_, err := Rewrite([]string{"a.yaml"}, planner())
	must(t, syscall.Seteuid(0))
	if hidden != nil {
		t.Skip("other users cannot reach the temporary directory:", hidden)
	}
	if !strings.HasPrefix(errorText(err), "cannot replace a.yaml: it has an ACL") {
		t.Errorf("Rewrite() error = %v, want one about the ACL", err)
	}
	expect(t, tree{"a.yaml": stack})
}
