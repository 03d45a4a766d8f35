//go:build e2e

package e2e

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	packageVersion = "v0.0.0-e2e"
	inputCRD       = "workspacedefaults.workspacedefaults.fn.crossplane.io"
)

// TestPackage publishes the package as docs/getting-started.md says to, and then uses
// only what it can read back from the registry.
func TestPackage(t *testing.T) {
	t.Parallel()
	registry := tools.FreeAddress(t)
	tools.Start(t, exec.Command(tools.Path(t, "crane"), "registry", "serve", "--address", registry)).AwaitListening(t, registry)
	repository := registry + "/platform/" + tools.ProductName
	tools.Output(t, exec.Command("make", "-C", tools.InCheckout(t), "push",
		"REPOSITORY="+repository, "VERSION="+packageVersion, "ARCHES=amd64 arm64", "OUT="+t.TempDir()))
	image := repository + ":" + packageVersion

	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		t.Run(arch, func(t *testing.T) {
			checkConfig(t, image, arch)
			checkFiles(t, pull(t, image, arch), machine)
			checkPackageLayer(t, image, arch)
		})
	}
	t.Run("Validate", func(t *testing.T) { checkValidate(t, image) })
}

type imageConfig struct {
	User         string
	Entrypoint   []string
	Cmd          []string
	ExposedPorts map[string]struct{}
	Labels       map[string]string
}

func checkConfig(t *testing.T, image, arch string) {
	var got struct {
		OS, Architecture string
		Config           imageConfig
	}
	craneJSON(t, &got, "config", image, "--platform=linux/"+arch)
	if got.OS != "linux" || got.Architecture != arch {
		t.Errorf("the image is for %s/%s", got.OS, got.Architecture)
	}
	// Crossplane adds labels of its own.
	maps.DeleteFunc(got.Config.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "io.crossplane.xpkg") })
	want := imageConfig{
		User:         "65532:65532",
		Entrypoint:   []string{"/" + tools.ProductName},
		ExposedPorts: map[string]struct{}{"9443/tcp": {}},
		Labels: map[string]string{
			"org.opencontainers.image.licenses": "Apache-2.0",
			"org.opencontainers.image.source":   "https://github.com/workspace-defaults/" + tools.ProductName,
			"org.opencontainers.image.version":  packageVersion,
		},
	}
	if diff := cmp.Diff(want, got.Config); diff != "" {
		t.Errorf("the image's configuration: -want, +got:\n%s", diff)
	}
	if diff := cmp.Diff(want, dockerfileConfig(t)); diff != "" {
		t.Errorf("the Dockerfile's configuration: -want, +got:\n%s", diff)
	}
}

// dockerfileConfig reads the Dockerfile's instructions. Nothing here builds it.
func dockerfileConfig(t *testing.T) imageConfig {
	config := imageConfig{ExposedPorts: map[string]struct{}{}, Labels: map[string]string{}}
	for line := range strings.Lines(string(tools.ReadFile(t, tools.InCheckout(t, "Dockerfile")))) {
		switch instruction, argument, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "USER":
			config.User = argument
		case "EXPOSE":
			config.ExposedPorts[argument] = struct{}{}
		case "LABEL":
			key, value, _ := strings.Cut(argument, "=")
			config.Labels[key] = strings.ReplaceAll(value, "$VERSION", packageVersion)
		case "CMD":
			config.Cmd = []string{argument}
		case "ENTRYPOINT":
			if err := json.Unmarshal([]byte(argument), &config.Entrypoint); err != nil {
				t.Fatal(err)
			}
		}
	}
	return config
}

func checkFiles(t *testing.T, files map[string][]byte, machine elf.Machine) {
	if diff := cmp.Diff([]string{tools.ProductName, "package.yaml"}, slices.Sorted(maps.Keys(files))); diff != "" {
		t.Fatalf("the image's files: -want, +got:\n%s", diff)
	}
	binary, err := elf.NewFile(bytes.NewReader(files[tools.ProductName]))
	if err != nil {
		t.Fatal(err)
	}
	if binary.Machine != machine {
		t.Errorf("the binary is for %s, want %s", binary.Machine, machine)
	}
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the binary needs a dynamic linker")
	}

	var objects []string
	for _, object := range cluster.Parse(t, files["package.yaml"]) {
		objects = append(objects, fmt.Sprint(object.GetAPIVersion(), " ", object.GetKind(), " ", object.GetName()))
	}
	want := []string{
		"meta.pkg.crossplane.io/v1beta1 Function " + tools.ProductName,
		"apiextensions.k8s.io/v1 CustomResourceDefinition " + inputCRD,
	}
	if diff := cmp.Diff(want, objects); diff != "" {
		t.Errorf("package.yaml: -want, +got:\n%s", diff)
	}
}

// Crossplane downloads only the layer so marked, if there is one.
func checkPackageLayer(t *testing.T, image, arch string) {
	var manifest struct {
		Layers []struct{ Annotations map[string]string }
	}
	craneJSON(t, &manifest, "manifest", image, "--platform=linux/"+arch)
	var marks []string
	for _, layer := range manifest.Layers {
		marks = append(marks, layer.Annotations["io.crossplane.xpkg"])
	}
	if diff := cmp.Diff([]string{"", "base"}, marks); diff != "" {
		t.Errorf("the layers' marks: -want, +got:\n%s", diff)
	}
}

func checkValidate(t *testing.T, image string) {
	validate := func(policy string) ([]byte, error) {
		// The command always loads one image's schemas, by default Crossplane's
		// own. Giving it ours keeps it off the network, and is what is tested.
		cmd := exec.Command(tools.Path(t, "crossplane"), "resource", "validate", t.TempDir(), "-",
			"--crossplane-image="+image, "--cache-dir="+t.TempDir(), "--error-on-missing-schemas")
		cmd.Stdin = strings.NewReader(policy)
		return cmd.CombinedOutput()
	}
	policy := string(tools.ReadFile(t, tools.InCheckout(t, "example", "size-tiers", "policy.yaml")))
	if out, err := validate(policy); err != nil {
		t.Errorf("a good policy fails: %v\n%s", err, out)
	}
	const field = "profiles[1].storage.request"
	if out, err := validate(strings.Replace(policy, "12Gi", "12GB", 1)); err == nil || !bytes.Contains(out, []byte(field)) {
		t.Errorf("a bad policy: want a failure that names %s, got %v:\n%s", field, err, out)
	}
}
