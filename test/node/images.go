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

// Pack pushes an image of static binaries, whose entrypoint is the first. It has an
// empty /home/user, in which any user may write.
func Pack(t *testing.T, image string, binaries ...string) {
	t.Helper()
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	err := archive.WriteHeader(&tar.Header{Name: "home/user/", Mode: 0o777})
	for _, binary := range binaries {
		content := tools.ReadFile(t, binary)
		headerErr := archive.WriteHeader(&tar.Header{Name: filepath.Base(binary), Mode: 0o755, Size: int64(len(content))})
		_, writeErr := archive.Write(content)
		err = errors.Join(err, headerErr, writeErr)
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "layer.tar")
	tools.WriteFile(t, path, layer.Bytes())

	reference := Registry + "/" + image
	crane(t, "append", "--new_layer", path, "--new_tag", reference)
	crane(t, "mutate", reference, "--set-platform", "linux/"+runtime.GOARCH, "--env", "PATH=/", "--entrypoint", "/"+filepath.Base(binaries[0]))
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
