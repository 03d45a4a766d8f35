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

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// standInDocker starts the image's entrypoint as docker run would: with the caller's
// stdin, an empty environment, and no arguments, given that the image comes last.
const standInDocker = `#!/bin/sh
[ "$1" = run ] || exit 0
echo "$@" >"$0.arguments"
exec env -i "$ENTRYPOINT"
`

func TestKustomizeRunsTheImageAsAContainerFunction(t *testing.T) {
	const image = "registry.example.com/platform/function-workspace-defaults:v0.1.0"
	example, dir := tools.InCheckout(t, "example", "kustomize"), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	policy := filepath.Join(dir, "policy.yaml")
	execFunction := regexp.MustCompile(`exec:\n.*path:.*\n.*args:.*`)
	tools.WriteFile(t, policy, execFunction.ReplaceAll(tools.ReadFile(t, policy), []byte("container: {image: "+image+"}")))

	docker := filepath.Join(t.TempDir(), "docker")
	if err := os.WriteFile(docker, []byte(standInDocker), 0o755); err != nil {
		t.Fatal(err)
	}
	onPath(t, docker)
	t.Setenv("ENTRYPOINT", tools.Product(t))

	got := tools.Output(t, exec.Command(tools.Path(t, "kustomize"), "build", "--enable-alpha-plugins", dir))
	// A container takes no arguments, so it lacks the example's --record.
	record := regexp.MustCompile(` +annotations:\n +workspacedefaults.fn.crossplane.io/applied: .*\n`)
	want := record.ReplaceAll(tools.ReadFile(t, filepath.Join(example, "expected.yaml")), nil)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("-as an exec function without its record, +as a container:\n%s", diff)
	}
	arguments := string(tools.ReadFile(t, docker+".arguments"))
	if !strings.HasSuffix(arguments, image+"\n") || !strings.Contains(arguments, " -i ") || strings.Contains(arguments, " -t ") {
		t.Errorf("the stand-in is right only for a start with stdin, no terminal and no arguments, but kustomize ran: docker %s", arguments)
	}
}
