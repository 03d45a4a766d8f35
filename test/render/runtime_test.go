//go:build render

package render

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// renderAsDeployed stands in for the kubelet: it starts the function with the
// DeploymentRuntimeConfig's arguments and mounted policy, and calls its probes.
// Then it renders a Composition whose step has no input.
func renderAsDeployed(t *testing.T) []byte {
	var config struct {
		Spec struct{ DeploymentTemplate appsv1.Deployment }
	}
	var policy corev1.ConfigMap
	decode(t, "runtime-config.yaml", &config)
	decode(t, "policy.yaml", &policy)
	pod := config.Spec.DeploymentTemplate.Spec.Template.Spec
	container, volume := pod.Containers[0], pod.Volumes[0]
	mount, port := container.VolumeMounts[0], container.Ports[0]
	if mount.Name != volume.Name || volume.ConfigMap.Name != policy.Name {
		t.Fatalf("the container does not mount ConfigMap %s", policy.Name)
	}

	mounted, health := t.TempDir(), tools.FreeAddress(t)
	for name, content := range policy.Data {
		tools.WriteFile(t, filepath.Join(mounted, name), []byte(content))
	}
	moved := strings.NewReplacer(mount.MountPath, mounted, fmt.Sprint(":", port.ContainerPort), health)
	var args []string
	for _, arg := range container.Args {
		args = append(args, moved.Replace(arg))
	}
	server, address := tools.StartFunction(t, tools.ProductName, args...)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		if probe.HTTPGet.Port.String() != port.Name {
			t.Fatalf("a probe does not use port %s", port.Name)
		}
		server.Await(t, func(ctx context.Context) error { return getOK(ctx, "http://"+health+probe.HTTPGet.Path) })
	}

	var out []byte
	t.Run("NoInput", func(t *testing.T) {
		t.Chdir("../crossplane-v1")
		out = composition{ours: address}.render(t)
	})
	return out
}

func getOK(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}

func decode(t *testing.T, path string, into any) {
	t.Helper()
	if err := yaml.Unmarshal(tools.ReadFile(t, path), into); err != nil {
		t.Fatalf("cannot decode %s: %v", path, err)
	}
}
