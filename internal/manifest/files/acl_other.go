//go:build !linux

package files

import "os"

// copyACL does nothing, as only Linux lets us read an ACL without a C library.
func copyACL(*os.File, string) (found bool, err error) { return false, nil }
