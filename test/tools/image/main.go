// Command image wraps the product's binary in a container image, as a tarball
// for `crossplane xpkg build`. It needs no Docker, and the same binary always
// gives the same image. The Dockerfile describes the same image.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const product = "function-workspace-defaults"

func main() {
	arch := flag.String("arch", "", "the binary's GOARCH")
	binary := flag.String("binary", "", "path of the static Linux binary")
	version := flag.String("version", "", "the product's version")
	out := flag.String("o", "", "path of the tarball to write")
	flag.Parse()
	if err := write(*out, *binary, *arch, *version); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(out, binary, arch, version string) error {
	if out == "" || binary == "" || arch == "" || version == "" {
		return errors.New("cannot build an image: -arch, -binary, -version and -o are all required")
	}
	layer, err := binaryLayer(binary)
	if err != nil {
		return fmt.Errorf("cannot make a layer of %s: %w", binary, err)
	}
	image, err := mutate.ConfigFile(empty.Image, config(arch, version))
	if err != nil {
		return fmt.Errorf("cannot configure the image: %w", err)
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return fmt.Errorf("cannot add the binary to the image: %w", err)
	}
	tag, err := name.NewTag(product + ":" + arch)
	if err != nil {
		return fmt.Errorf("cannot name the image: %w", err)
	}
	if err := tarball.WriteToFile(out, tag, image); err != nil {
		return fmt.Errorf("cannot write %s: %w", out, err)
	}
	return nil
}

func config(arch, version string) *v1.ConfigFile {
	return &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// Numeric, or the kubelet cannot verify runAsNonRoot.
			User:         "65532:65532",
			Entrypoint:   []string{"/" + product},
			ExposedPorts: map[string]struct{}{"9443/tcp": {}},
			Labels: map[string]string{
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.source":   "https://github.com/workspace-defaults/" + product,
				"org.opencontainers.image.version":  version,
			},
		},
	}
}

// binaryLayer holds one file, which any user may run and none but root change.
func binaryLayer(path string) (v1.Layer, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: product, Mode: 0o755, Size: int64(len(binary))}); err != nil {
		return nil, err
	}
	if _, err := w.Write(binary); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompressedCaching)
}
