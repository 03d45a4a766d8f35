package node

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	// Registry is where the node pulls every image from, whatever host its name has.
	// So manifests run as they are, once their images are pushed here.
	Registry = "127.0.0.1:5000"

	// WorkloadImage runs the program in test/node/workload.
	WorkloadImage = "test/workload:v1"

	sandboxImage = "test/sandbox:v1"
)

func startRegistry(t *testing.T) {
	tools.Start(t, exec.Command(tools.Path(t, "crane"), "registry", "serve", "--address", Registry)).AwaitListening(t, Registry)

	workload := filepath.Join(t.TempDir(), "workload")
	build := exec.Command("go", "build", "-C", tools.InCheckout(t), "-trimpath", "-ldflags=-s -w", "-o", workload, "./test/node/workload")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	tools.Output(t, build)
	Pack(t, WorkloadImage, workload)
	Alias(t, sandboxImage, "-stay")
}

// Pack pushes an image whose entrypoint is a static binary. It has an empty
// /home/user, in which any user may write.
func Pack(t *testing.T, image, binary string) {
	t.Helper()
	name, content := filepath.Base(binary), tools.ReadFile(t, binary)
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	err := errors.Join(
		archive.WriteHeader(&tar.Header{Name: "home/user/", Mode: 0o777}),
		archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}),
	)
	_, writeErr := archive.Write(content)
	if err := errors.Join(err, writeErr, archive.Close()); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "layer.tar")
	tools.WriteFile(t, path, layer.Bytes())

	reference := Registry + "/" + image
	crane(t, "append", "--new_layer", path, "--new_tag", reference)
	crane(t, "mutate", reference, "--set-platform", "linux/"+runtime.GOARCH, "--entrypoint", "/"+name)
}

// Alias pushes WorkloadImage under another name, with arguments that come before a container's own.
func Alias(t *testing.T, image string, args ...string) {
	t.Helper()
	entrypoint := strings.Join(append([]string{"/workload"}, args...), ",")
	crane(t, "mutate", Registry+"/"+WorkloadImage, "--entrypoint", entrypoint, "--tag", Registry+"/"+image)
}

func crane(t *testing.T, args ...string) {
	t.Helper()
	tools.Output(t, exec.Command(tools.Path(t, "crane"), args...))
}
