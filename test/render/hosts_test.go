//go:build render

package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// renderWith runs example/render on the Composition or Promise in the working directory.
func renderWith(flags ...string) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		return tools.Output(t, renderCommand(t, ".", flags...))
	}
}

func renderCommand(t *testing.T, dir string, flags ...string) *exec.Cmd {
	t.Setenv("PRODUCT_BINARY", tools.Product(t))
	return exec.Command(tools.InCheckout(t, "example", "render"), append([]string{dir}, flags...)...)
}

// TestReadme runs the make targets that the README begins with, and compares with what it says that they print.
func TestReadme(t *testing.T) {
	readme := string(tools.ReadFile(t, tools.InCheckout(t, "README.md")))
	var want map[string]any
	decodeYAML(t, regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readme)[1], &want)
	// A reader has no binary yet, so the targets must build one.
	t.Setenv("PRODUCT_BINARY", "")
	for _, target := range []string{"render-crossplane", "render-kratix"} {
		if !strings.Contains(readme, "\nmake "+target) {
			t.Errorf("the README does not show make %s", target)
		}
		objects := cluster.Parse(t, tools.Output(t, exec.Command("make", "--no-print-directory", "-C", tools.InCheckout(t), target)))
		spec, _ := objects[len(objects)-1].Object["spec"].(map[string]any)
		if diff := cmp.Diff(want["workspaceTemplate"], spec["workspaceTemplate"]); diff != "" || spec["workspaceTemplate"] == nil {
			t.Errorf("make %s: -README, +got:\n%s", target, diff)
		}
	}
}

// Crossplane's CLI reads no other version up to 1.16, which is not pinned here.
func TestFunctionsAreV1beta1(t *testing.T) {
	files, err := filepath.Glob(tools.InCheckout(t, "example", "*", "functions.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("cannot find the examples' Functions: %v", err)
	}
	for _, file := range files {
		for _, function := range cluster.ReadFile(t, file) {
			if got := function.GetAPIVersion(); got != "pkg.crossplane.io/v1beta1" {
				t.Errorf("%s: %s is %s", file, function.GetName(), got)
			}
		}
	}
}

func TestBadPolicyStopsThePipeline(t *testing.T) {
	cases := map[string]struct{ reason, input, want string }{
		"BadQuantity": {
			reason: "Crossplane does not validate input, so the function must, and name the field.",
			input:  "defaults: {storage: {request: 4GB}}",
			want:   "defaults.storage.request",
		},
		"MissingEnvironmentKey": {
			reason: "A mistyped key must not fall back to the built-in values.",
			input:  "fromEnvironment: mistyped",
			want:   "mistyped",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(tools.InCheckout(t, "example", "crossplane-environment"))); err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(dir, "composition.yaml")
			tools.WriteFile(t, path, []byte(strings.Replace(string(tools.ReadFile(t, path)), "fromEnvironment: workspaceDefaults", tc.input, 1)))
			out, err := renderCommand(t, dir, "--required-resources=environmentconfig.yaml").CombinedOutput()
			if err == nil || !strings.Contains(string(out), tc.want) {
				t.Errorf("%s\nwant a failure that mentions %q, got %v:\n%s", tc.reason, tc.want, err, out)
			}
		})
	}
}
