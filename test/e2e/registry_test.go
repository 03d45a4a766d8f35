//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

type file struct {
	mode    int64
	content []byte
}

// pull returns an image's file system.
func pull(t *testing.T, image, arch string) map[string]file {
	t.Helper()
	archive := tar.NewReader(bytes.NewReader(crane(t, "export", image, "-", "--platform=linux/"+arch)))
	files := map[string]file{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		if err != nil {
			t.Fatal(err)
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Clean(header.Name)] = file{header.Mode, content}
	}
}

// unpack writes the file system of this machine's image to a directory.
func unpack(t *testing.T, image string) (root string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("The image's binary runs only on Linux.")
	}
	root = t.TempDir()
	for name, f := range pull(t, image, runtime.GOARCH) {
		tools.WriteFile(t, filepath.Join(root, name), f.content)
		if err := os.Chmod(filepath.Join(root, name), os.FileMode(f.mode)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func crane(t *testing.T, args ...string) []byte {
	t.Helper()
	return tools.Output(t, exec.Command(tools.Path(t, "crane"), args...))
}

func craneJSON(t *testing.T, into any, args ...string) {
	t.Helper()
	if err := json.Unmarshal(crane(t, args...), into); err != nil {
		t.Fatal(err)
	}
}
