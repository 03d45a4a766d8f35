//go:build e2e

package node_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/platform"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const gettingStarted = "getting-started.md"

// readersStacks are the Stacks that run before the reader opens the manual.
var readersStacks = map[string]string{"billing": "main", "orders": "main"}

// A manualHost says how the reader edits the example of one host.
type manualHost struct {
	file string
	// other marks the commands that are for the other host.
	other string
	// steps and generator are yq's paths to the pipeline, and to the text that makes the Stack.
	steps, generator string
	// addToSpec returns what to append to the generator, so that the Stack's spec has these fields.
	addToSpec func(fields string) string
	// await returns once the host has acted on what was applied.
	await func()
}

func TestManualWithCrossplane(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		r := newReader(t, n)
		r.host = manualHost{
			file: "example/crossplane/composition.yaml", other: "example/kratix",
			steps: ".spec.pipeline", generator: ".spec.pipeline[0].input.inline.template",
			addToSpec: func(fields string) string { return "  " + strings.ReplaceAll(fields, "\n", "\n  ") },
			await:     r.awaitComposites,
		}
		pushGenerator(t)
		c := startCrossplane(t, n)
		c.MustApply(t, example(t, "crossplane/functions.yaml")[0])
		c.MustApply(t, slices.Concat(example(t, "crossplane/rbac.yaml"), example(t, "crossplane/xrd.yaml"))...)
		c.awaitHealthy(t, "functions")
		r.mustRun("kubectl wait --for=condition=Established --timeout=5m -f example/crossplane/xrd.yaml")
		r.applyWithoutStep("")
		n.MustApply(t, requestsLike(t, "crossplane/xr.yaml", r.namespace, readersStacks)...)

		r.followCalmPath()
		r.follow("crossplane.md", "## The example")
	})
}

func TestManualWithKratix(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		r := newReader(t, n)
		kratix := platform.Install(t, n)
		const containers = ".spec.workflows.resource.configure[0].spec.containers"
		r.host = manualHost{
			file: "example/kratix/promise.yaml", other: "example/crossplane",
			steps: containers, generator: containers + "[0].args[0]",
			addToSpec: func(fields string) string {
				return "fields='" + fields + "' yq -i '.spec += env(fields)' /kratix/output/stack.yaml"
			},
			await: func() { kratix.Reconcile(t) },
		}
		r.applyWithoutStep("")
		n.MustApply(t, requestsLike(t, "kratix/request.yaml", r.namespace, readersStacks)...)
		kratix.Reconcile(t)

		r.followCalmPath()
	})
}

func TestManualInAnIncident(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		r := newReader(t, n)
		for name := range readersStacks {
			r.create(stack(name, "/share=97 /home/user=100"))
		}
		r.awaitMeasured(len(readersStacks))
		fleet := newLiveFleet(t, n.Cluster, r.namespace)
		fleet.expect("The fleet runs.", each(2, "billing", "orders"), nil)

		// This leaves room for one workspace.
		taken := fillDisk(t, 100*mebibyte)
		r.awaitEviction()
		r.follow(gettingStarted, "## Install")
		commands := r.commands(gettingStarted, "## In an incident")
		r.mustRun(commands[0])
		// The suggestion says that the fleet does not fit. This stands for adding a node.
		if err := os.Remove(taken); err != nil {
			t.Fatal(err)
		}
		r.mustRun(commands[1])
		r.mustRun(commands[2])

		fleet.expect("Admission changes no Stack.", nil, nil)
		r.expectPods("a request and no cap", requestOnly)
	})
}

// These match what sizesOfPod returns.
var (
	noSizes     = regexp.MustCompile(`^0 0 none$`)
	requestOnly = regexp.MustCompile(`^\d+.i 0 none$`)
	allSizes    = regexp.MustCompile(`^\d+.i \d+.i \d+.i$`)
)

// followCalmPath follows the first path of the getting-started page, the guide to caps, and then the way back.
func (r *reader) followCalmPath() {
	r.awaitMeasured(len(readersStacks))
	fleet := newLiveFleet(r.t, r.Cluster, r.namespace)
	fleet.expect("The fleet runs.", each(1, "billing", "orders"), nil)

	r.follow(gettingStarted, "## Install")
	r.follow(gettingStarted, "### 1. Add the step")
	fleet.expect("Adding the step runs no pulumi up.", nil, nil)
	r.expectPods("no sizes", noSizes)

	r.follow(gettingStarted, "### 2. Size it")
	r.follow(gettingStarted, "### 3. Release it")
	fleet.expect("A release runs pulumi up once.", each(1, "billing", "orders"), nil)
	r.expectPods("a request and no cap", requestOnly)
	r.mustRun("function-workspace-defaults explain --check policy.yaml " + r.host.file)

	r.follow(gettingStarted, "### 4. Turn on alerts")
	// The monitor is ready only while its samples succeed.
	r.mustRun("kubectl --namespace " + auditNamespace + " rollout status deployment/audit --timeout=5m")

	r.follow("caps.md", "## 1. Measure the peaks")
	r.mustRun(r.commands(gettingStarted, "### 2. Size it")[1])
	r.follow(gettingStarted, "### 3. Release it")
	r.follow("caps.md", "## 3. Give them to admission")
	fleet.expect("The caps run pulumi up once.", each(1, "billing", "orders"), nil)
	r.expectPods("a request and both caps", allSizes)

	r.backOut(fleet)
}

// backOut follows both ways to remove the step. Admission stays, and goes on sizing the pods.
func (r *reader) backOut(fleet liveFleet) {
	const page, heading = "rollout.md", "## Back out"
	all := []string{"billing", "orders"}
	bare := map[string]string{"billing": "0 0 none", "orders": "0 0 none"}

	r.applyWithoutStep("")
	fleet.expect("Removing the step takes the sizes away.", each(1, all...), bare)
	if err := r.operate(r.t.Context()); !apierrors.IsInvalid(err) {
		r.t.Fatalf("the recipes are needless unless the operator is now refused, but got %v", err)
	}
	for _, name := range all {
		r.mustRun(strings.ReplaceAll(r.commands(page, heading)[0], "billing", name))
	}
	r.awaitOperator()

	r.follow(gettingStarted, "### 3. Release it")
	fleet.expect("The step can come back.", each(1, all...), nil)
	r.awaitOperator()

	// The page indents the block, as part of a list.
	fields := strings.ReplaceAll(strings.TrimSpace(r.blocks(page, heading, "yaml")[0]), "\n   ", "\n")
	r.applyWithoutStep(r.host.addToSpec(fields))
	fleet.expect("One edit takes the sizes away.", each(1, all...), bare)
	r.awaitOperator()
	r.expectPods("admission's sizes", allSizes)
	r.repeat("function-workspace-defaults audit --check")
}

// applyWithoutStep applies the host's example less our step, and with more text in its generator.
func (r *reader) applyWithoutStep(more string) {
	edit := fmt.Sprintf("del(%s[-1]) | %s += strenv(MORE)", r.host.steps, r.host.generator)
	cmd := r.shell("yq '" + edit + "' " + r.host.file + " | kubectl apply -f -")
	cmd.Env = append(cmd.Env, "MORE="+more)
	tools.Output(r.t, cmd)
	r.host.await()
}

// A reader runs the manual's commands in a copy of the examples, beside a stand-in for the operator.
type reader struct {
	*tenant
	dir  string
	host manualHost
}

func newReader(t *testing.T, n *node.Node) *reader {
	r := &reader{tenant: newTenant(t, n, "team-a", ""), dir: t.TempDir(), host: manualHost{await: func() {}}}
	if err := os.CopyFS(filepath.Join(r.dir, "example"), os.DirFS(tools.InCheckout(t, "example"))); err != nil {
		t.Fatal(err)
	}
	tools.WriteFile(t, filepath.Join(r.dir, "Makefile"), tools.ReadFile(t, tools.InCheckout(t, "Makefile")))
	// The examples' Stacks need these.
	r.mustRun("kubectl -n team-a create serviceaccount pulumi")
	r.mustRun("kubectl -n team-a create secret generic pulumi --from-literal=accessToken=none")
	tools.Repeat(t, time.Second, r.operate)
	return r
}

// operate makes one pass of the operator.
func (r *reader) operate(ctx context.Context) error {
	resource := schema.GroupVersionResource{Group: "pulumi.com", Version: "v1", Resource: "stacks"}
	stacks, err := r.Dynamic.Resource(resource).Namespace(r.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	pods, err := r.Client.CoreV1().Pods(r.namespace).List(ctx, metav1.ListOptions{LabelSelector: workspacePods})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		r.markIfInstalled(ctx, &pod)
	}
	for _, stack := range stacks.Items {
		err = errors.Join(err, operator.Reconcile(ctx, r.Cluster, &stack))
	}
	return err
}

// awaitOperator waits for a pass in which no write is refused, so no Stack is wedged.
func (r *reader) awaitOperator() {
	r.t.Helper()
	tools.Eventually(r.t, "the operator to apply every Workspace", func(ctx context.Context) (bool, error) {
		return r.operate(ctx) == nil, nil
	})
}

const workspacePods = "auto.pulumi.com/component=workspace"

// blocks returns the code in one language between a heading and the next.
func (r *reader) blocks(page, heading, language string) (blocks []string) {
	_, text, _ := strings.Cut(string(tools.ReadFile(r.t, tools.InCheckout(r.t, "docs", page))), "\n"+heading+"\n")
	text, _, _ = strings.Cut(text, "\n##")
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		r.t.Fatalf("%s has no %s under %q", page, language, heading)
	}
	return blocks
}

// commands returns the reader's blocks of commands under a heading, less what cannot run here.
func (r *reader) commands(page, heading string) (commands []string) {
	here := strings.NewReplacer(
		"go install .", "go install -C '"+tools.InCheckout(r.t)+"' .",
		// TestPackage pushes, and the node has the image already.
		"make push examples", "make examples",
		"--for 1h ", "--for 2s ",
		"--for 24h ", "--for 2s ",
		"sleep 30", "sleep 2",
	)
	for _, block := range r.blocks(page, heading, "shell") {
		if r.host.other == "" || !strings.Contains(block, r.host.other) {
			commands = append(commands, here.Replace(block))
		}
	}
	return commands
}

func (r *reader) follow(page, heading string) {
	for _, block := range r.commands(page, heading) {
		if strings.Contains(block, "--check") {
			r.repeat(block)
			continue
		}
		r.mustRun(block)
		r.host.await()
	}
}

// repeat runs commands that end in a check until that passes, and no Stack is held.
func (r *reader) repeat(commands string) {
	var out []byte
	defer func() { r.t.Logf("%s\n%s", commands, out) }()
	tools.Eventually(r.t, "the check to pass", func(context.Context) (bool, error) {
		var err error
		out, err = r.shell(commands).CombinedOutput()
		return err == nil && !strings.Contains(string(out), "Held"), nil
	})
}

func (r *reader) mustRun(commands string) {
	r.t.Helper()
	r.t.Logf("%s\n%s", commands, tools.Output(r.t, r.shell(commands)))
}

func (r *reader) shell(commands string) *exec.Cmd {
	path := []string{r.dir, filepath.Dir(tools.Path(r.t, "kubectl")), filepath.Dir(tools.Path(r.t, "yq")), os.Getenv("PATH")}
	cmd := exec.Command("timeout", "10m", "bash", "-euo", "pipefail", "-c", commands)
	cmd.Dir = r.dir
	cmd.Env = slices.Concat(r.Kubectl(r.t).Env, []string{"GOBIN=" + r.dir, "PATH=" + strings.Join(path, ":")})
	return cmd
}

// awaitComposites waits until each composite has been composed by the latest revision of the Composition.
func (r *reader) awaitComposites() {
	const done = `
latest=$(kubectl get compositionrevisions -o yaml | yq '.items | sort_by(.spec.revision) | .[-1]')
[ "$(yq -o json '.spec.pipeline' <<<"$latest")" = "$(kubectl get composition infrastructure -o yaml | yq -o json .spec.pipeline)" ]
kubectl -n team-a get infrastructures -o yaml | revision=$(yq .metadata.name <<<"$latest") yq -e '.items | all_c(
	.spec.crossplane.compositionRevisionRef.name == strenv(revision) and
	(.metadata.generation as $now | .status.conditions | any_c(.type == "Synced" and .status == "True" and .observedGeneration == $now)))'`
	tools.Eventually(r.t, "Crossplane to compose", func(context.Context) (bool, error) { return r.shell(done).Run() == nil, nil })
}

// expectPods waits until each of readersStacks has a pod with such sizes, and is measured.
func (r *reader) expectPods(what string, sizes *regexp.Regexp) {
	r.t.Helper()
	tools.Eventually(r.t, "every pod to have "+what, func(ctx context.Context) (bool, error) {
		for name := range readersStacks {
			pod, err := r.Client.CoreV1().Pods(r.namespace).Get(ctx, name+"-workspace-0", metav1.GetOptions{})
			if err != nil || !isReady(pod) || !sizes.MatchString(sizesOfPod(pod)) {
				return false, nil //nolint:nilerr // A pod is absent while it is replaced.
			}
		}
		return true, nil
	})
	r.awaitMeasured(len(readersStacks))
}

// awaitMeasured waits until so many workspaces have installed, and the kubelet has figures for them.
func (tn *tenant) awaitMeasured(count int) {
	tn.t.Helper()
	tools.Eventually(tn.t, fmt.Sprint(count, " workspaces to be measured"), func(context.Context) (bool, error) {
		return tn.report().measured(0) == count, nil
	})
}
