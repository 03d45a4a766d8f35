package process

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// A tree's memory goes by its number of values, and these have 200,000.
func TestDenseDocumentsFitAKratixStep(t *testing.T) {
	t.Parallel()
	// Linux would count this process's memory in the peak of its own child.
	measure := filepath.Join(t.TempDir(), "measure")
	tools.Output(t, exec.Command("go", "build", "-o", measure, tools.InCheckout(t, "test", "bench", "measure", "main.go")))

	var keys strings.Builder
	for i := range 99_900 {
		fmt.Fprintf(&keys, "k%d,", i)
	}
	for name, tc := range map[string]struct{ value, want string }{
		"OverTheLimit": {"[" + strings.Repeat("1,", 10_000_000) + "]", "larger than the limit of 4 MiB"},
		"Numbers":      {"[" + strings.Repeat("1,", 199_900) + "]", "sizeLimit"},
		"Keys":         {"{" + keys.String() + "}", "sizeLimit"},
		"TaggedMaps":   {"!!seq [" + strings.Repeat("{a},", 66_000) + "]", "sizeLimit"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			tools.WriteFile(t, filepath.Join(dir, "s.yaml"), []byte(stack+"  dense: "+tc.value+"\n"))
			out, _ := exec.Command(measure, filepath.Join(dir, "figures"), "sh", "-c", `"$0" decorate "$1" || true`, tools.Product(t), filepath.Join(dir, "s.yaml")).CombinedOutput()
			if !strings.Contains(string(out), tc.want) {
				t.Fatalf("want %q, got %.200s", tc.want, out)
			}
			var nanoseconds, peak int64
			if _, err := fmt.Sscan(string(tools.ReadFile(t, filepath.Join(dir, "figures"))), &nanoseconds, &peak); err != nil {
				t.Fatal(err)
			}
			t.Logf("peak memory: %d MiB", peak>>20)
			if peak >= 256<<20 {
				t.Error("that is over a Kratix step's default limit")
			}
		})
	}
}
