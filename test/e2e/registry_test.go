//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// pull returns an image's file system.
func pull(t *testing.T, image, arch string) map[string][]byte {
	t.Helper()
	archive := tar.NewReader(bytes.NewReader(crane(t, "export", image, "-", "--platform=linux/"+arch)))
	files := map[string][]byte{}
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
		files[filepath.Clean(header.Name)] = content
	}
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
