//go:build render

// Package render runs each example the way its users would, with the real
// programs, and compares the result with the expected output beside it.
package render

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

var update = flag.Bool("update", false, "rewrite the expected output")

// examples holds a way to run each folder of example/.
var examples = map[string]func(t *testing.T) []byte{
	"argocd":                  argoGenerate,
	"crossplane":              renderWith("--xrd=xrd.yaml"),
	"crossplane-devworkspace": renderWith("--xrd=xrd.yaml"),
	"crossplane-environment":  renderWith("--xrd=../crossplane/xrd.yaml", "--required-resources=environmentconfig.yaml"),
	"crossplane-v1":           renderWith("--xrd=xrd.yaml"),
	"do-not-disrupt":          decorate("--policy", "policy.yaml", "../stack.yaml"),
	"flux":                    fluxAdmission,
	"helm":                    helmTemplate,
	"kratix":                  renderWith(),
	"kratix-devworkspace":     renderWith(),
	"kustomize":               kustomizeBuild,
	"size-tiers":              decorate("--policy", "policy.yaml", "stacks.yaml"),
}

func TestMain(m *testing.M) {
	// Other projects' functions serve metrics on every interface.
	os.Exit(tools.RunIsolated(m, "crossplane", "crossplane-core", "function-environment-configs",
		"function-go-templating", "helm", "helm3", "kustomize", "yq"))
}

func TestPlainStack(t *testing.T) {
	t.Chdir(tools.InCheckout(t, "example"))
	compare(t, "stack.expected.yaml", decorate("stack.yaml")(t))
}

func TestExamples(t *testing.T) {
	root := tools.InCheckout(t, "example")
	entries, err := os.ReadDir(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		// Packages under test/e2e run these examples, as they need a cluster.
		if !entry.IsDir() || slices.Contains([]string{"audit", "crossplane-runtime", "karpenter"}, entry.Name()) {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			run, ok := examples[entry.Name()]
			if !ok {
				t.Fatal("no test runs this example: add it to the table of examples")
			}
			t.Chdir(filepath.Join(root, entry.Name()))
			compare(t, "expected.yaml", run(t))
		})
	}
}

func decorate(args ...string) func(*testing.T) []byte {
	return func(t *testing.T) []byte {
		return tools.Output(t, exec.Command(tools.Product(t), append([]string{"decorate"}, args...)...))
	}
}

func compare(t *testing.T, path string, got []byte) {
	t.Helper()
	// Every example is about disk, so none may record a run that added nothing.
	if !strings.Contains(string(got), "ephemeral-storage") {
		t.Fatalf("the output is not decorated:\n%s", got)
	}
	if *update {
		tools.WriteFile(t, path, got)
		return
	}
	if diff := cmp.Diff(string(tools.ReadFile(t, path)), string(got)); diff != "" {
		t.Errorf("the output differs from %s; if it should, run make render-update: -want, +got:\n%s", path, diff)
	}
}

// onPath puts programs on PATH for the rest of the test.
func onPath(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		t.Setenv("PATH", filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	}
}
