//go:build e2e

package node_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/platform"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	generatorUser = 1000
	// OpenShift picks a user like this, which no image could know.
	arbitraryUser = 1000680000
)

// TestImage runs the image from make xpkg with the examples' own security settings.
func TestImage(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		for name, check := range map[string]func(*testing.T, *node.Node){
			"Crossplane":    checkCrossplane,
			"Kratix":        checkKratix,
			"DecorateStdin": checkStdin,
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
	containers := examplePromise(t).Spec.Workflows.Resource.Configure[0].Spec.Containers
	return containers[len(containers)-1]
}

func examplePromise(t *testing.T) platform.Promise {
	return platform.ParsePromise(t, example(t, "kratix/promise.yaml")[0])
}

// checkKratix runs the step for the example's request, after a generator of another user.
func checkKratix(t *testing.T, n *node.Node) {
	kratix, promise, request := platform.Install(t, n), examplePromise(t), example(t, "kratix/request.yaml")[0]
	kratix.Serve(t, promise)
	request.SetNamespace(metav1.NamespaceDefault)
	n.MustApply(t, request)
	bare := string(tools.ReadFile(t, tools.InCheckout(t, "example/stack.yaml")))

	run := func(t *testing.T, user *int64, stackPath string) platform.Job {
		t.Parallel()
		generator := corev1.Container{
			Name: "generate", Image: node.WorkloadImage, SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(generatorUser))},
			Args: []string{
				"-write=/kratix/output/" + stackPath + "=" + bare,
				"-write=/kratix/output/NOTES.txt=not a manifest",
				"-write=/kratix/metadata/status.yaml=message: generated\n",
			},
		}
		step := kratixStep(t)
		step.Args, step.SecurityContext.RunAsUser = []string{"kratix"}, user
		pipeline := promise.Spec.Workflows.Resource.Configure[0]
		pipeline.Spec.Containers = []corev1.Container{generator, step}
		return kratix.Run(t, promise, pipeline, request)
	}
	t.Run("AsItsOwnUser", func(t *testing.T) { checkKratixOutput(t, run(t, nil, "stack.yaml")) })
	t.Run("AsAnyUser", func(t *testing.T) { checkKratixOutput(t, run(t, new(int64(arbitraryUser)), "stack.yaml")) })
	t.Run("InAnotherUsersDirectory", func(t *testing.T) {
		job := run(t, nil, "production/stack.yaml")
		if job.ExitCode != 1 || !strings.Contains(job.Log, "1000") {
			t.Errorf("want exit code 1 and the ID of the directory's owner, got %d: %s", job.ExitCode, job.Log)
		}
		got, _ := readWithMode(t, job.Dir("output"), "production/stack.yaml")
		if diff := cmp.Diff(bare, string(got)); diff != "" {
			t.Errorf("the file changed: -want, +got:\n%s", diff)
		}
	})
}

func readWithMode(t *testing.T, dir, name string) ([]byte, os.FileMode) {
	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	return tools.ReadFile(t, path), info.Mode()
}

func checkKratixOutput(t *testing.T, job platform.Job) {
	if job.ExitCode != 0 {
		t.Fatalf("the pipeline exits with %d: %s", job.ExitCode, job.Log)
	}

	// A replaced file changes owner. Its generator must still be able to write it, and Kratix to read it.
	const shared = 0o666
	output, mode := readWithMode(t, job.Dir("output"), "stack.yaml")
	if diff := cmp.Diff("4Gi 8Gi 6Gi", sizesOf(t, cluster.Parse(t, output)[0])); diff != "" || mode != shared {
		t.Errorf("the Stack has mode %v, and sizes: -want, +got:\n%s", mode, diff)
	}
	status, mode := readWithMode(t, job.Dir("metadata"), "status.yaml")
	if !strings.Contains(string(status), "message: generated\n") || !strings.Contains(string(status), "workspaceDefaults:") || mode != shared {
		t.Errorf("want the generator's status and ours, for all to write, got mode %v and:\n%s", mode, status)
	}
	if notes, mode := readWithMode(t, job.Dir("output"), "NOTES.txt"); string(notes) != "not a manifest" || mode != 0o644 {
		t.Errorf("a file that is no manifest now has mode %v and %q", mode, notes)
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
