//go:build render

package render

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// A composition is a folder with xr.yaml, composition.yaml and functions.yaml.
type composition struct {
	xrd      string // Defaults to xrd.yaml.
	required string // A file of resources that functions ask Crossplane for.
	ours     string // The address of our function, if it is already running.
}

func (c composition) render(t *testing.T) []byte {
	return tools.Output(t, c.command(t, "composition.yaml"))
}

func (c composition) command(t *testing.T, compositionFile string) *exec.Cmd {
	t.Helper()
	args := []string{
		"composition", "render", "xr.yaml", compositionFile, c.serveFunctions(t),
		"--crossplane-binary=" + tools.Path(t, "crossplane-core"),
		"--xrd=" + cmp.Or(c.xrd, "xrd.yaml"),
	}
	if c.required != "" {
		args = append(args, "--required-resources="+c.required)
	}
	return exec.Command(tools.Path(t, "crossplane"), args...)
}

// serveFunctions starts each function in functions.yaml as a process, and
// returns a copy of that file which points at them.
func (c composition) serveFunctions(t *testing.T) (path string) {
	t.Helper()
	var stream []byte
	for _, function := range cluster.ReadFile(t, "functions.yaml") {
		address := c.ours
		if address == "" || function.GetName() != tools.ProductName {
			_, address = tools.StartFunction(t, function.GetName())
		}
		function.SetAnnotations(map[string]string{
			"render.crossplane.io/runtime":                    "Development",
			"render.crossplane.io/runtime-development-target": address,
		})
		document, err := yaml.Marshal(function.Object)
		if err != nil {
			t.Fatal(err)
		}
		stream = append(append(stream, "---\n"...), document...)
	}
	path = filepath.Join(t.TempDir(), "functions.yaml")
	tools.WriteFile(t, path, stream)
	return path
}

// edited returns a copy of composition.yaml with one piece of text replaced.
func edited(t *testing.T, from, to string) (path string) {
	t.Helper()
	text := string(tools.ReadFile(t, "composition.yaml"))
	if strings.Count(text, from) != 1 {
		t.Fatalf("composition.yaml must have %q once", from)
	}
	path = filepath.Join(t.TempDir(), "composition.yaml")
	tools.WriteFile(t, path, []byte(strings.Replace(text, from, to, 1)))
	return path
}

func TestBadPolicyStopsThePipeline(t *testing.T) {
	cases := map[string]struct {
		reason   string
		example  string
		c        composition
		from, to string
		want     string
	}{
		"BadQuantity": {
			reason:  "Crossplane does not validate input, so the function must, and name the field.",
			example: "crossplane", from: "request: 4Gi", to: "request: 4GB",
			want: "defaults.storage.request",
		},
		"MissingEnvironmentKey": {
			reason:  "A mistyped key must not fall back to the built-in values.",
			example: "crossplane-environment", from: "fromEnvironment: workspaceDefaults", to: "fromEnvironment: mistyped",
			c:    composition{xrd: "../crossplane/xrd.yaml", required: "environmentconfig.yaml"},
			want: "mistyped",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Chdir(tools.InCheckout(t, "example", tc.example))
			out, err := tc.c.command(t, edited(t, tc.from, tc.to)).CombinedOutput()
			if err == nil || !strings.Contains(string(out), tc.want) {
				t.Errorf("%s\nwant a failure that mentions %q, got %v:\n%s", tc.reason, tc.want, err, out)
			}
		})
	}
}
