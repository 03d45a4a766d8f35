//go:build !linux

package node

import (
	"errors"
	"os/exec"
)

func runInNamespaces(*exec.Cmd) error { return errors.ErrUnsupported }
