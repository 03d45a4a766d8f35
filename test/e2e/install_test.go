//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// go install refuses a module that has a replace directive, or a file whose
// name is not portable. Nothing inside the checkout notices either.
func TestGoInstall(t *testing.T) {
	t.Parallel()
	const module, version = "github.com/workspace-defaults/" + tools.ProductName, "v0.99.0"
	repository, home := t.TempDir(), t.TempDir()
	tools.Output(t, exec.Command("git", "clone", "--quiet", "--bare", tools.InCheckout(t), repository))
	tools.Output(t, exec.Command("git", "-C", repository, "update-ref", "refs/tags/"+version, "HEAD"))
	downloads := strings.TrimSpace(string(tools.Output(t, exec.Command("go", "env", "GOMODCACHE")))) + "/cache/download"

	// With -trimpath and no cgo, the build reuses what make xpkg compiled.
	install := exec.Command("go", "install", "-trimpath", "-modcacherw", module+"@"+version)
	install.Dir = home
	install.Env = append(os.Environ(),
		"CGO_ENABLED=0",
		"GOBIN="+home,
		// A cache of its own keeps the made-up version out of the real one,
		// which supplies the dependencies.
		"GOMODCACHE="+filepath.Join(home, "mod"),
		"GOPROXY=file://"+downloads,
		"GOSUMDB=off",
		"GONOPROXY="+module,
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf",
		"GIT_CONFIG_VALUE_0=https://"+module,
	)
	tools.Output(t, install)

	binary := filepath.Join(home, tools.ProductName)
	if got := string(tools.Output(t, exec.Command(binary, "--version"))); !strings.Contains(got, version) {
		t.Errorf("--version prints %q, want %s", got, version)
	}
	got := tools.Output(t, exec.Command(binary, "decorate", tools.InCheckout(t, "example", "stack.yaml")))
	want := tools.ReadFile(t, tools.InCheckout(t, "example", "stack.expected.yaml"))
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("decorate: -want, +got:\n%s", diff)
	}
}
