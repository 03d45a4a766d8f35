//go:build e2e

package node_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	generatorUser = 1000
	kratixUser    = 65532
	// OpenShift picks a user like this, which no image could know.
	arbitraryUser = 1000680000
)

// TestImage runs the image from make xpkg with the examples' own security settings.
func TestImage(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		for name, check := range map[string]func(*testing.T, *node.Node){
			"Crossplane":                    checkCrossplane,
			"Kratix":                        func(t *testing.T, n *node.Node) { checkKratix(t, n, nil) },
			"KratixAsAnyUser":               func(t *testing.T, n *node.Node) { checkKratix(t, n, new(int64(arbitraryUser))) },
			"KratixInAnotherUsersDirectory": checkKratixFails,
			"DecorateStdin":                 checkStdin,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				check(t, n)
			})
		}
	})
}

// kratixStep returns our container as the example's Promise has it.
func kratixStep(t *testing.T) corev1.Container {
	var promise struct {
		Spec struct {
			Workflows struct {
				Resource struct {
					Configure []struct{ Spec corev1.PodSpec }
				}
			}
		}
	}
	if err := yaml.Unmarshal(tools.ReadFile(t, tools.InCheckout(t, "example/kratix/promise.yaml")), &promise); err != nil {
		t.Fatal(err)
	}
	containers := promise.Spec.Workflows.Resource.Configure[0].Spec.Containers
	return containers[len(containers)-1]
}

// startPipeline stands in for Kratix: it makes a pod in which the step follows a reader
// and a generator of another user, which writes a Stack to the given place in the output.
func startPipeline(t *testing.T, n *node.Node, step corev1.Container, stackPath string) *corev1.Pod {
	workload := func(name string, user int64, args ...string) corev1.Container {
		return corev1.Container{Name: name, Image: node.WorkloadImage, Args: args, SecurityContext: &corev1.SecurityContext{RunAsUser: &user}}
	}
	write := func(path, exampleFile string) string {
		return "-write=" + path + "=" + string(tools.ReadFile(t, tools.InCheckout(t, "example", exampleFile)))
	}
	step.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	step.Env = []corev1.EnvVar{
		{Name: "KRATIX_WORKFLOW_TYPE", Value: "resource"},
		{Name: "KRATIX_WORKFLOW_ACTION", Value: "configure"},
		{Name: "KRATIX_PIPELINE_NAME", Value: "configure"},
	}
	spec := corev1.PodSpec{
		InitContainers: []corev1.Container{
			workload("reader", kratixUser, write("/kratix/input/object.yaml", "kratix/request.yaml")),
			workload("generate", generatorUser, write("/kratix/output/"+stackPath, "stack.yaml"),
				"-write=/kratix/output/NOTES.txt=not a manifest", "-write=/kratix/metadata/status.yaml=message: generated\n"),
			step,
		},
		// The volumes last only as long as the pod runs.
		Containers: []corev1.Container{workload("stay", kratixUser, "-stay")},
	}
	for _, name := range []string{"input", "output", "metadata"} {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name})
		for i := range spec.InitContainers {
			c := &spec.InitContainers[i]
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/kratix/" + name, ReadOnly: name == "input" && c.Name != "reader"})
		}
	}
	pod, err := n.Client.CoreV1().Pods("default").Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pipeline-"}, Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return pod
}

// awaitStep returns the step's exit code and, if it failed, its log.
func awaitStep(t *testing.T, n *node.Node, pod *corev1.Pod, step string) (code int32, log string) {
	pods := n.Client.CoreV1().Pods(pod.Namespace)
	tools.Eventually(t, "the step to end", func(ctx context.Context) (bool, error) {
		live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		for _, status := range live.Status.InitContainerStatuses {
			for _, ended := range []*corev1.ContainerStateTerminated{status.LastTerminationState.Terminated, status.State.Terminated} {
				if status.Name == step && ended != nil {
					code, log = ended.ExitCode, ended.Message
					return true, nil
				}
			}
		}
		return false, nil
	})
	return code, log
}

// readVolume returns a file of a pod's emptyDir, and its mode.
func readVolume(t *testing.T, pod *corev1.Pod, path string) ([]byte, os.FileMode) {
	path = filepath.Join(node.Disk, "kubelet/pods", string(pod.UID), "volumes/kubernetes.io~empty-dir", path)
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return tools.ReadFile(t, path), info.Mode()
}

func checkKratix(t *testing.T, n *node.Node, user *int64) {
	step := kratixStep(t)
	step.SecurityContext.RunAsUser = user
	pod := startPipeline(t, n, step, "stack.yaml")
	if code, log := awaitStep(t, n, pod, step.Name); code != 0 {
		t.Fatalf("the step exits with %d: %s", code, log)
	}

	// A replaced file changes owner. Its generator must still be able to write it, and Kratix to read it.
	const shared = 0o666
	output, mode := readVolume(t, pod, "output/stack.yaml")
	if diff := cmp.Diff("3Gi 6Gi 5Gi", sizesOf(t, cluster.Parse(t, output)[0])); diff != "" || mode != shared {
		t.Errorf("the Stack has mode %v, and sizes: -want, +got:\n%s", mode, diff)
	}
	status, mode := readVolume(t, pod, "metadata/status.yaml")
	if !strings.Contains(string(status), "message: generated\n") || !strings.Contains(string(status), "workspaceDefaults:") || mode != shared {
		t.Errorf("want the generator's status and ours, for all to write, got mode %v and:\n%s", mode, status)
	}
	if notes, mode := readVolume(t, pod, "output/NOTES.txt"); string(notes) != "not a manifest" || mode != 0o644 {
		t.Errorf("a file that is no manifest now has mode %v and %q", mode, notes)
	}
}

func checkKratixFails(t *testing.T, n *node.Node) {
	step := kratixStep(t)
	pod := startPipeline(t, n, step, "production/stack.yaml")
	if code, log := awaitStep(t, n, pod, step.Name); code != 1 || !strings.Contains(log, "1000") {
		t.Errorf("want exit code 1 and the ID of the directory's owner, got %d: %s", code, log)
	}
	got, _ := readVolume(t, pod, "output/production/stack.yaml")
	if diff := cmp.Diff(string(tools.ReadFile(t, tools.InCheckout(t, "example/stack.yaml"))), string(got)); diff != "" {
		t.Errorf("the file changed: -want, +got:\n%s", diff)
	}
}

// checkStdin pipes so much through a container that a temporary file would be tempting. It has nowhere to put one.
func checkStdin(t *testing.T, n *node.Node) {
	const copies = 20_000
	repeated := func(file string) string {
		return strings.Repeat("---\n"+string(tools.ReadFile(t, tools.InCheckout(t, "example", file))), copies)
	}
	container := kratixStep(t)
	container.Args, container.Stdin, container.StdinOnce = []string{"decorate"}, true, true
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "decorate"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{container}, RestartPolicy: corev1.RestartPolicyNever},
	}
	if _, err := n.Client.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	tools.Output(t, n.Kubectl(t, "wait", "pod/decorate", "--for=condition=Ready", "--timeout=5m"))
	attach := n.Kubectl(t, "attach", "decorate", "--stdin", "--quiet")
	attach.Stdin = strings.NewReader(repeated("stack.yaml"))
	if string(tools.Output(t, attach)) != repeated("stack.expected.yaml") {
		t.Error("the output is not the decorated Stacks")
	}
}
