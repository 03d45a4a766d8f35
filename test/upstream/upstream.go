// Package upstream finds the CRDs and sample manifests of other projects, which this
// repository pins but does not carry. make upstream downloads them.
package upstream

import (
	"cmp"
	_ "embed"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

//go:embed pins.tsv
var pins string

// Files returns the pinned files whose names match a pattern, such as crds/*.yaml. If one
// is missing, it skips the test, or fails it in CI.
func Files(tb testing.TB, pattern string) []string {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		return find(tb, pattern, tb.Fatalf)
	}
	return find(tb, pattern, tb.Skipf)
}

// Require is like Files, but a missing file always fails the test.
func Require(tb testing.TB, pattern string) []string {
	tb.Helper()
	return find(tb, pattern, tb.Fatalf)
}

func find(tb testing.TB, pattern string, missing func(format string, args ...any)) []string {
	tb.Helper()
	dir := directory(tb)
	var files []string
	for line := range strings.Lines(pins) {
		name, _, _ := strings.Cut(line, "\t")
		if matches, _ := path.Match(pattern, name); !matches {
			continue
		}
		file := filepath.Join(dir, name)
		if _, err := os.Stat(file); err != nil {
			missing("%v: run make upstream", err)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		tb.Fatalf("no file in test/upstream/pins.tsv matches %s", pattern)
	}
	slices.Sort(files)
	return files
}

// directory prefers a copy that several checkouts share to the cache that the script get fills.
func directory(tb testing.TB) string {
	shared := tools.InCheckout(tb, "..", "shared", "upstream")
	if _, err := os.Stat(shared); err == nil {
		return shared
	}
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return filepath.Join(cmp.Or(os.Getenv("TOOLS_CACHE"), filepath.Join(caches, tools.ProductName)), "upstream")
}
