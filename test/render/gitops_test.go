//go:build render

package render

// Neither Argo CD nor Flux runs here. These tests run the commands that they are given.

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func fluxAdmission(t *testing.T) []byte {
	return tools.Output(t, exec.Command(tools.Product(t), "admission", "--policy", "policy.yaml", "--kinds", "Stack"))
}

func argoGenerate(t *testing.T) []byte {
	return tools.Output(t, argoPlugin(t, "app"))
}

func TestArgoPluginNeedsNoKustomization(t *testing.T) {
	t.Chdir(tools.InCheckout(t, "example", "argocd"))
	dir := t.TempDir()
	tools.WriteFile(t, filepath.Join(dir, "stack.yml"), tools.ReadFile(t, "app/stack.yaml"))
	tools.WriteFile(t, filepath.Join(dir, "README.md"), []byte("# Not a manifest"))
	got := cluster.Parse(t, tools.Output(t, argoPlugin(t, dir)))
	if diff := cmp.Diff(cluster.ReadFile(t, "expected.yaml"), got); diff != "" {
		t.Errorf("-with a kustomization, +without:\n%s", diff)
	}
}

func TestArgoPluginFails(t *testing.T) {
	const stack = "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: app}, spec: {workspaceTemplate: {spec: {resources: %s}}}}"
	for name, tc := range map[string]struct{ reason, file, text, want string }{
		"FailedBuild": {
			reason: "Argo CD would prune every object.",
			file:   "kustomization.yaml", text: "resources: [missing.yaml]", want: "missing.yaml",
		},
		"BrokenFile": {
			reason: "Argo CD would prune the file's Stack.",
			file:   "stack.yaml", text: fmt.Sprintf(stack, "{"), want: "stack.yaml",
		},
		"NoManifests": {
			reason: "Argo CD would prune every object.",
			file:   "notes.txt", want: "no objects",
		},
		"StackCannotStart": {
			reason: "Argo CD shows only a failed plugin's messages.",
			file:   "stack.yaml", text: fmt.Sprintf(stack, "{requests: {ephemeral-storage: 9Gi}, limits: {ephemeral-storage: 2Gi}}"),
			want: "above its limit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			tools.WriteFile(t, filepath.Join(dir, tc.file), []byte(tc.text))
			var stderr strings.Builder
			cmd := argoPlugin(t, dir)
			cmd.Stderr = &stderr
			if out, err := cmd.Output(); err == nil || len(out) > 0 || !strings.Contains(stderr.String(), tc.want) {
				t.Errorf("%s\nwant a failure that mentions %q, got %v:\n%s%s", tc.reason, tc.want, err, out, &stderr)
			}
		})
	}
}

// argoPlugin returns the command that the example's sidecar would run in a source directory.
func argoPlugin(t *testing.T, source string) *exec.Cmd {
	t.Helper()
	sidecar, files := argoSidecar(t)
	var plugin struct {
		Spec struct {
			Generate struct{ Command []string }
		}
	}
	// Argo CD looks for the plugin here.
	decodeYAML(t, files["/home/argocd/cmp-server/config/plugin.yaml"], &plugin)

	onPath(t, tools.Product(t), tools.Path(t, "kustomize"))
	command := plugin.Spec.Generate.Command
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = source
	cmd.Env = append(os.Environ(), "ARGOCD_APP_NAMESPACE=team-a")
	// Each of the sidecar's variables names a mounted file.
	for _, variable := range sidecar.Env {
		file := filepath.Join(t.TempDir(), path.Base(variable.Value))
		tools.WriteFile(t, file, []byte(files[variable.Value]))
		cmd.Env = append(cmd.Env, variable.Name+"="+file)
	}
	return cmd
}

// argoSidecar lays the example's component over a stand-in for Argo CD's Deployment.
// It returns the sidecar, and the files that it would have by their paths.
func argoSidecar(t *testing.T) (corev1.Container, map[string]string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "install"), os.DirFS(tools.InCheckout(t, "example", "argocd", "install"))); err != nil {
		t.Fatal(err)
	}
	tools.WriteFile(t, filepath.Join(dir, "kustomization.yaml"), []byte("{resources: [argocd.yaml], components: [install]}"))
	tools.WriteFile(t, filepath.Join(dir, "argocd.yaml"), []byte(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server},
		spec: {template: {spec: {containers: [{name: argocd-repo-server}]}}}}`))
	first, second, _ := strings.Cut(string(tools.Output(t, kustomize(t, dir))), "\n---\n")
	var config corev1.ConfigMap
	var server appsv1.Deployment
	decodeYAML(t, first, &config)
	decodeYAML(t, second, &server)

	pod := server.Spec.Template.Spec
	if len(pod.Containers) != 2 || pod.Containers[0].Name != server.Name {
		t.Fatalf("Argo CD's own container must stay first, as kubectl's default: got %v", pod.Containers)
	}
	sidecar := pod.Containers[1]
	mounts := map[string]string{}
	for _, mount := range sidecar.VolumeMounts {
		mounts[mount.Name] = mount.MountPath
	}
	files := map[string]string{}
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil && volume.ConfigMap.Name == config.Name {
			for name, content := range config.Data {
				files[path.Join(mounts[volume.Name], name)] = content
			}
		}
	}
	return sidecar, files
}

func decodeYAML(t *testing.T, text string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), into); err != nil || text == "" {
		t.Fatalf("cannot decode %q: %v", text, err)
	}
}
