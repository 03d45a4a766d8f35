// Package tools gives tests the real programs that they run: those pinned in
// the directories beside this file, and the product itself.
package tools

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var root = sync.OnceValues(func() (string, error) {
	out, err := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}"))
	return strings.TrimSpace(string(out)), err
})

var product = sync.OnceValues(func() (string, error) {
	given := os.Getenv("PRODUCT_BINARY")
	if given != "" {
		return given, nil
	}
	dir, err := root()
	if err != nil {
		return "", err
	}
	// A fixed path lets go build skip the link when nothing has changed.
	path := filepath.Join(dir, "_output", "test", ProductName)
	_, err = output(exec.Command("go", "build", "-C", dir, "-o", path, "."))
	return path, err
})

// InCheckout returns the absolute form of a path relative to the checkout.
func InCheckout(tb testing.TB, elem ...string) string {
	tb.Helper()
	dir, err := root()
	if err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

// Product returns the path of the product's binary: PRODUCT_BINARY if that is
// set, and otherwise one built from the checkout.
func Product(tb testing.TB) string {
	tb.Helper()
	path, err := product()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// Path returns the path of a pinned tool, building or installing it if need
// be. The script named get, beside this file, lists the names.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path, err := get(name)
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// SkipUnlessCI skips a test that this machine cannot run. In CI it fails the test.
func SkipUnlessCI(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("cannot run in CI: %s", why)
	}
	tb.Skipf("skipped: %s", why)
}

// Output runs a command to its end and returns its stdout. If the command
// fails, so does the test, with the command's stderr.
func Output(tb testing.TB, cmd *exec.Cmd) []byte {
	tb.Helper()
	out, err := output(cmd)
	if err != nil {
		tb.Fatal(err)
	}
	return out
}

func get(names ...string) (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}
	out, err := output(exec.Command(filepath.Join(dir, "test", "tools", "get"), names...))
	return strings.TrimSpace(string(out)), err
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

// ReadFile returns a file's content, or fails the test.
func ReadFile(tb testing.TB, path string) []byte {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

// WriteFile writes a file and its directories, or fails the test.
func WriteFile(tb testing.TB, path string, content []byte) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		tb.Fatal(err)
	}
}
