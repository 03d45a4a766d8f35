package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// aclAttribute is the extended attribute that holds a file's ACL.
	aclAttribute = "system.posix_acl_access"
	// maxAttributeSize is Linux's limit on the value of an extended attribute.
	maxAttributeSize = 64 << 10
)

// copyACL gives f the ACL of the file at path, and reports whether there is one. If not, f
// loses any ACL that it has inherited from its directory.
func copyACL(f *os.File, path string) (found bool, err error) {
	acl := make([]byte, maxAttributeSize)
	size, err := unix.Getxattr(path, aclAttribute, acl)
	if err == nil {
		return true, unix.Fsetxattr(int(f.Fd()), aclAttribute, acl[:size], 0)
	}
	if errors.Is(err, unix.ENODATA) {
		err = unix.Fremovexattr(int(f.Fd()), aclAttribute)
	}
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) {
		return false, nil
	}
	return false, err
}
