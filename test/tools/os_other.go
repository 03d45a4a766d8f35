//go:build !linux

package tools

import (
	"errors"
	"os/exec"
)

func dieWithParent(*exec.Cmd) {}

func startWithOwnNetwork(*exec.Cmd) error { return errors.ErrUnsupported }

func raiseLoopback() error { return errors.ErrUnsupported }
