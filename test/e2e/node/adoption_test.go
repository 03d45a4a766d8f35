//go:build e2e

package node_test

import (
	"context"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/platform"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// The scaled image has built-in sizes that fit the node's disk: 64Mi, 128Mi and 96Mi.
const (
	scaledBuild = "CGO_ENABLED=0 go build -trimpath -ldflags='-s -w -X github.com/workspace-defaults/function-workspace-defaults/internal/policy.builtInUnit=16Mi'"
	scaledDir   = packageDir + "/scaled"
	scaledImage = "platform/" + tools.ProductName + ":v0.1.0-scaled"
)

// Both generators make a bare Stack of a request, but for one whose name ends in "large". That writes more than either cap.
const (
	largeWorkspace = `{"spec": {"podTemplate": {"spec": {"containers": [{"name": "pulumi", "args": ["/share=150"]}]}}}}`

	adoptionTemplate = `
{{- $xr := .observed.composite.resource }}
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: {{ $xr.metadata.name }}
  annotations:
    {{ setResourceNameAnnotation "stack" }}
spec:
  stack: dev
  branch: {{ $xr.spec.branch }}
  {{- if hasSuffix "large" $xr.metadata.name }}
  workspaceTemplate: ` + largeWorkspace + `
  {{- end }}
`
	adoptionScript = `yq '{
  "apiVersion": "pulumi.com/v1", "kind": "Stack",
  "metadata": {"name": .metadata.name, "namespace": .metadata.namespace},
  "spec": {"stack": "dev", "branch": .spec.branch}
} | with(select(.metadata.name == "*large"); .spec.workspaceTemplate = ` + largeWorkspace + `)' /kratix/input/object.yaml >/kratix/output/stack.yaml`
)

// A host generates a Stack of each request, given as its name and branch. The policy is as for newComposition.
type host func(policy string, branches map[string]string)

// TestAdoption adds the step with no input to a fleet that runs, in each host, and then backs out.
func TestAdoption(t *testing.T) {
	if !node.Inside() {
		node.Require(t)
		tools.Output(t, exec.Command("make", "-C", tools.InCheckout(t), "xpkg", "ARCHES="+runtime.GOARCH, "OUT="+scaledDir, "BUILD="+scaledBuild))
	}
	onNode(t, func(t *testing.T, n *node.Node) {
		pushPackage(t, tools.InCheckout(t, scaledDir, "xpkg", tools.ProductName+"-"+runtime.GOARCH+".xpkg"), node.Registry+"/"+scaledImage)
		for name, start := range map[string]func(*testing.T, *node.Node, string) host{"crossplane": crossplaneHost, "kratix": kratixHost} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				tn := newTenant(t, n, name, "")
				checkAdoption(t, tn, start(t, n, tn.namespace))
			})
		}
	})
}

func checkAdoption(t *testing.T, tn *tenant, generate host) {
	const backOut = "profiles: [{name: back-out, skip: true}]\nrelease: [{percent: 100}]"
	f := newLiveFleet(t, tn.Cluster, tn.namespace)
	branches := map[string]string{"old": "main", "old-large": "main"}

	generate("", branches)
	f.runPods(tn, "old", "old-large")
	f.expect("The fleet runs before the step does.", map[string]int64{"old": 1, "old-large": 2}, nil)

	generate(noInput, branches)
	f.expect("Adding the step changes no spec.", nil, map[string]string{"old": "0 0 none", "old-large": "0 0 none"})

	branches["old-large"], branches["new"] = "next", "main"
	generate(noInput, branches)
	f.runPods(tn, "old-large", "new")
	f.expect("A Stack's next change brings it a request and no cap, while a new Stack has all three values.",
		each(1, "old-large", "new"), map[string]string{"old-large": "64Mi 0 none", "new": "64Mi 128Mi 96Mi"})

	// The kubelet evicts for every cap in one pass, so by this eviction it would have evicted the old Stack too.
	branches["new-large"] = "main"
	generate(noInput, branches)
	f.expect("A new Stack gets the caps however large it is.", each(1, "new-large"), map[string]string{"new-large": "64Mi 128Mi 96Mi"})
	f.runPods(tn)
	tn.awaitEviction()
	for _, eviction := range tn.evictions() {
		if eviction.InvolvedObject.Name != "new-large-workspace-0" {
			t.Fatalf("%s is evicted: %s", eviction.InvolvedObject.Name, eviction.Message)
		}
	}

	all := []string{"old", "old-large", "new", "new-large"}
	bare := map[string]string{"old": "0 0 none", "old-large": "0 0 none", "new": "0 0 none", "new-large": "0 0 none"}
	generate(backOut, branches)
	f.runPods(tn, all...)
	f.expect("Backing out withdraws the sizes, and wedges no Stack.", each(1, "old-large", "new", "new-large"), bare)
}

// runPods does the operator's part for every Stack, which fails if one is wedged. It then waits
// until each named Stack has installed, in a pod with the sizes that the Stack has now.
func (f liveFleet) runPods(tn *tenant, names ...string) {
	f.t.Helper()
	want := map[string]string{}
	for _, stack := range f.stacks() {
		f.check(operator.Reconcile(f.t.Context(), f.c, &stack))
		if slices.Contains(names, stack.GetName()) {
			want[stack.GetName()+"-workspace-0"] = sizesOf(f.t, &stack)
		}
	}
	tools.Eventually(f.t, "the pods of "+strings.Join(names, ", "), func(ctx context.Context) (bool, error) {
		installed := 0
		for _, pod := range tn.pods() {
			if want[pod.Name] == sizesOfPod(&pod) && tn.markIfInstalled(ctx, &pod) {
				installed++
			}
		}
		return installed == len(names), nil
	})
}

func crossplaneHost(t *testing.T, n *node.Node, namespace string) host {
	pushGenerator(t)
	c := startCrossplane(t, n)
	functions := example(t, "crossplane/functions.yaml")
	c.MustApply(t, functions[0], withSpec(t, functions[1], "package", "registry.example.com/"+scaledImage))
	c.MustApply(t, slices.Concat(example(t, "crossplane/rbac.yaml"), example(t, "crossplane/xrd.yaml"))...)
	c.awaitHealthy(t, "functions")
	return func(policy string, branches map[string]string) {
		for _, xr := range requestsLike(t, "crossplane/xr.yaml", namespace, branches) {
			c.reconcile(t, newComposition(t, "infrastructure", xr.GetKind(), adoptionTemplate, policy), xr, true)
		}
	}
}

func kratixHost(t *testing.T, n *node.Node, namespace string) host {
	kratix := platform.Install(t, n)
	kratix.Serve(t, examplePromise(t))
	return func(policy string, branches map[string]string) {
		containers := []corev1.Container{{Name: "generate", Image: platform.GeneratorImage, Command: []string{"sh", "-ec", adoptionScript}}}
		if policy != "" {
			step := kratixStep(t)
			step.Image, step.Args = scaledImage, []string{"kratix"}
			if policy != noInput {
				step.Args = append(step.Args, "--policy-inline", cases.Policy(policy))
			}
			containers = append(containers, step)
		}
		n.MustApply(t, promiseWith(t, containers))
		n.MustApply(t, requestsLike(t, "kratix/request.yaml", namespace, branches)...)
		kratix.Reconcile(t)
	}
}

// promiseWith returns the example's Promise, with other containers in its pipeline.
func promiseWith(t *testing.T, containers []corev1.Container) *unstructured.Unstructured {
	spec, err := k8sruntime.DefaultUnstructuredConverter.ToUnstructured(&corev1.PodSpec{Containers: containers})
	if err != nil {
		t.Fatal(err)
	}
	promise := example(t, "kratix/promise.yaml")[0]
	pipelines, _, _ := unstructured.NestedFieldNoCopy(promise.Object, "spec", "workflows", "resource", "configure")
	pipelines.([]any)[0].(map[string]any)["spec"] = spec
	return promise
}

func requestsLike(t *testing.T, exampleFile, namespace string, branches map[string]string) (requests []*unstructured.Unstructured) {
	for name, branch := range branches {
		request := withSpec(t, example(t, exampleFile)[0], "branch", branch)
		request.SetNamespace(namespace)
		request.SetName(name)
		requests = append(requests, request)
	}
	return requests
}
