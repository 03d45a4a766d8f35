package tools

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
)

const isolatedVariable = "TOOLS_ISOLATED"

// RunIsolated runs a package's tests in a network namespace whose only
// interface is loopback, and returns their exit code. It is for the TestMain of
// packages that start a program which cannot be told where to listen. Nothing
// can be downloaded from in there, so the product and the named tools are made
// ready first. Where there are no namespaces, it says so and runs the tests as
// they are.
func RunIsolated(m *testing.M, names ...string) int {
	code, err := runIsolated(m, names)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

func runIsolated(m *testing.M, names []string) (int, error) {
	if os.Getenv(isolatedVariable) != "" {
		if err := raiseLoopback(); err != nil {
			return 0, fmt.Errorf("cannot bring loopback up (to run without a network namespace, set TOOLS_NO_ISOLATION=true): %w", err)
		}
		return m.Run(), nil
	}
	if os.Getenv("TOOLS_NO_ISOLATION") == "true" {
		return m.Run(), nil
	}
	if _, err := get(names...); err != nil {
		return 0, err
	}
	if _, err := product(); err != nil {
		return 0, err
	}

	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env = append(os.Environ(), isolatedVariable+"=true")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	runtime.LockOSThread() // See Start.
	defer runtime.UnlockOSThread()
	dieWithParent(cmd)
	if err := startWithOwnNetwork(cmd); err != nil {
		fmt.Fprintf(os.Stderr, "Cannot make a network namespace, so test servers may listen on every interface: %v\n", err)
		return m.Run(), nil
	}
	err := cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exit.ExitCode(), nil
	}
	return 0, err
}
