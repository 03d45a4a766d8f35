package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

type result struct {
	code           int
	stdout, stderr string
}

func execute(t *testing.T, dir, stdin string, args ...string) result {
	cmd := exec.CommandContext(t.Context(), tools.Product(t), args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	return finish(t, cmd)
}

// finish runs a command to its end.
func finish(t *testing.T, cmd *exec.Cmd) result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"stack.yaml":  stack,
		"broken.yaml": stack + "  config: [\n",
		"zero.yaml":   stack + "  workspaceTemplate: {spec: {resources: {requests: {ephemeral-storage: 0}}}}\n",
		"policy.yaml": cases.Policy("rollout: Never"),
		"done.yaml":   execute(t, dir, stack, "decorate").stdout,
	} {
		tools.WriteFile(t, filepath.Join(dir, name), []byte(content))
	}
	const quiet = " --metrics-address= --address=127.0.0.1:0"
	// An empty stdout or stderr must be empty; any other is a part to find.
	for line, want := range map[string]result{
		"--version":                                    {0, "function-workspace-defaults ", ""},
		"--help":                                       {0, "roll-nodes", ""},
		"decorate":                                     {0, "sizeLimit: 6Gi", ""},
		"decorate stack.yaml -":                        {0, "6Gi\n---\napiVersion", ""},
		"decorate zero.yaml":                           {0, "sizeLimit: 6Gi", "warning: zero.yaml:1: Stack app: its ephemeral-storage request is 0"},
		"decorate absent.yaml":                         {1, "", "absent.yaml"},
		"decorate stack.yaml broken.yaml":              {1, "", "broken.yaml:"},
		"decorate -w stack.yaml broken.yaml":           {1, "", "broken.yaml:"},
		"decorate --policy policy.yaml stack.yaml":     {1, "", `policy.yaml: invalid policy: rollout: "Never" is not known`},
		"decorate --policy absent.yaml stack.yaml":     {1, "", `cannot read policy file "absent.yaml"`},
		"decorate --policy= stack.yaml":                {1, "", `cannot read policy file ""`},
		"decorate --policy-inline= stack.yaml":         {1, "", "--policy-inline"},
		"decorate --policy a --policy-inline b":        {2, "", "can't be used together"},
		"decorate -w":                                  {2, "", "-w needs files"},
		"decorate --unknown":                           {2, "", "unknown flag"},
		"decoarte":                                     {2, "", "decoarte"},
		"explain --check done.yaml":                    {0, "0 objects would get values", ""},
		"explain --check stack.yaml":                   {1, "added", "check failed: 1 object would get values"},
		"explain -o yaml":                              {2, "", "--output"},
		"explain --node-disk 17GB":                     {2, "", "did you mean 17G or 17Gi?"},
		"explain --against policy.yaml":                {1, "", "policy.yaml: invalid policy"},
		"kratix --output-dir absent":                   {1, "", "absent: no such directory"},
		"kratix --output-dir . --metadata-dir gone":    {1, "", "gone: no such directory"},
		"serve" + quiet:                                {1, "", "no TLS certificates"},
		"--tls-certs-dir absent" + quiet:               {1, "", "it must hold tls.crt"},
		"--insecure --policy policy.yaml" + quiet:      {1, "", "policy.yaml: invalid policy"},
		"--insecure --max-recv-message-size 0" + quiet: {2, "", "must be from 1"},
	} {
		got := execute(t, dir, stack, strings.Fields(line)...)
		has := func(text, part string) bool { return strings.Contains(text, part) && (part != "" || text == "") }
		if got.code != want.code || !has(got.stdout, want.stdout) || !has(got.stderr, want.stderr) || strings.Contains(got.stderr, "goroutine") {
			t.Errorf("%s:\nwant %+v\ngot  %+v", line, want, got)
		}
	}
	if got := string(tools.ReadFile(t, filepath.Join(dir, "stack.yaml"))); got != stack {
		t.Errorf("a command that failed rewrote stack.yaml:\n%s", got)
	}
}

func TestNamespaceFlag(t *testing.T) {
	t.Parallel()
	policy := cases.Policy("profiles: [{name: legacy, match: {namespaces: [old]}, skip: true}]")
	if got := execute(t, "", stack, "decorate", "--namespace=old", "--policy-inline", policy); got.code != 0 || got.stderr != "" || !strings.Contains(got.stdout, "cpu: 100m") || strings.Contains(got.stdout, "Gi") {
		t.Errorf("with --namespace: got %+v", got)
	}
	if got := execute(t, "", stack, "decorate", "--policy-inline", policy); !strings.Contains(got.stdout, "4Gi") || !strings.Contains(got.stderr, "namespace is not known") {
		t.Errorf("without --namespace: got %+v", got)
	}
}

func TestKRMFunction(t *testing.T) {
	t.Parallel()
	const list = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig:
  apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
  kind: WorkspaceDefaults
  defaults: {storage: {request: none, limit: none, emptyDirSizeLimit: none}, workspaceReclaimPolicy: Delete}
items:
- apiVersion: pulumi.com/v1
  kind: Stack
  spec:
    stack: dev
%s- apiVersion: pulumi.com/v1
  kind: Stack
  metadata: {name: bad, namespace: team}
  spec: 1
%s`
	const additions = `    workspaceReclaimPolicy: Delete
    workspaceTemplate:
      spec:
        podTemplate:
          spec:
            containers:
            - name: pulumi
              resources:
                requests:
                  cpu: 100m
`
	const results = `results:
- message: "left unchanged: spec is a number, but must be an object"
  severity: warning
  resourceRef:
    apiVersion: pulumi.com/v1
    kind: Stack
    name: bad
    namespace: team
`
	input, want := fmt.Sprintf(list, "", ""), fmt.Sprintf(list, additions, results)
	for _, stdin := range []string{input, want} {
		got := execute(t, "", stdin, "decorate")
		if diff := cmp.Diff(want, got.stdout); diff != "" || got.code != 0 {
			t.Errorf("exit code %d; -want, +got:\n%s", got.code, diff)
		}
	}
	if got := execute(t, "", strings.Replace(input, "Delete", "Drop", 1), "decorate"); got.code != 1 || got.stdout != "" || !strings.Contains(got.stderr, "functionConfig: invalid policy") {
		t.Errorf("a bad functionConfig gave %+v", got)
	}
}

func TestKratixKilledAndRestarted(t *testing.T) {
	t.Parallel()
	const count = 300
	output, metadata := t.TempDir(), t.TempDir()
	for i := range count {
		tools.WriteFile(t, filepath.Join(output, fmt.Sprintf("%d.yaml", i)), []byte(stack))
	}
	args := []string{"kratix", "--output-dir", output, "--metadata-dir", metadata}
	cmd := exec.CommandContext(t.Context(), tools.Product(t), args...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && len(must(os.ReadDir(output))) == count {
		// Spin until the step has a file of its own there.
		continue
	}
	_ = cmd.Process.Kill() // On a busy machine it may have ended; the checks hold either way.
	outcome := <-ended
	t.Logf("the step ended with %v, and left %d stray files", outcome, len(must(os.ReadDir(output)))-count)

	if got := execute(t, "", "", args...); got.code != 0 {
		t.Fatalf("the restart gave %+v", got)
	}
	want, entries := execute(t, "", stack, "decorate", "--record").stdout, must(os.ReadDir(output))
	want = strings.Replace(want, "decorate", "kratix", 1) // The record names its writer.
	if len(entries) != count || len(must(os.ReadDir(metadata))) != 1 {
		t.Errorf("%d files are in the output, want %d, or one strayed into the metadata", len(entries), count)
	}
	for _, entry := range entries {
		if got := string(tools.ReadFile(t, filepath.Join(output, entry.Name()))); got != want {
			t.Fatalf("%s holds:\n%s", entry.Name(), got)
		}
	}
}
