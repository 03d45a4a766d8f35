//go:build render

package render

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func kustomizeBuild(t *testing.T) []byte {
	return tools.Output(t, kustomize(t, "."))
}

func kustomize(t *testing.T, dir string) *exec.Cmd {
	onPath(t, tools.Product(t))
	return exec.Command(tools.Path(t, "kustomize"), "build", "--enable-alpha-plugins", "--enable-exec", dir)
}

func TestBadPolicyFailsKustomize(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(tools.InCheckout(t, "example", "kustomize"))
	for _, name := range []string{"kustomization.yaml", "policy.yaml", "stack.yaml"} {
		tools.WriteFile(t, dir+"/"+name, []byte(strings.ReplaceAll(string(tools.ReadFile(t, name)), "request: 6Gi", "request: 6GB")))
	}
	const want = "profiles[0].storage.request"
	if out, err := kustomize(t, dir).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
		t.Errorf("want a failure that mentions %q, got %v:\n%s", want, err, out)
	}
}

// helmTemplate returns what Helm 4 prints, having checked that Helm 3, which
// starts post-renderers another way, makes the same objects.
func helmTemplate(t *testing.T) []byte {
	onPath(t, tools.Product(t))
	for _, home := range []string{"HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"} {
		t.Setenv(home, t.TempDir())
	}
	t.Setenv("HELM_PLUGINS", filepath.Join(os.Getenv("HELM_DATA_HOME"), "plugins"))
	helm := func(tool, args string) []byte {
		return tools.Output(t, exec.Command(tools.Path(t, tool), strings.Fields(args)...))
	}
	const template = "template website ./chart --namespace team-a "
	const policy = " --post-renderer-args --policy=policy.yaml"

	helm("helm", "plugin install ./plugin")
	v4 := helm("helm", template+"--post-renderer workspace-defaults"+policy)
	t.Setenv("HELM_PLUGINS", t.TempDir())
	v3 := helm("helm3", template+"--post-renderer function-workspace-defaults --post-renderer-args decorate --post-renderer-args --record"+policy)
	if diff := cmp.Diff(cluster.Parse(t, v4), cluster.Parse(t, v3)); diff != "" {
		t.Errorf("-Helm 4, +Helm 3:\n%s", diff)
	}
	return v4
}
