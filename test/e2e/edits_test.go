//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// life is one Stack behind one host, with the policy and the generator that it has now.
type life struct {
	c    *cluster.Cluster
	name string
	host host
	// policy is the body of one, and workspace the generator's workspaceTemplate.spec.
	policy, workspace string
	live              *unstructured.Unstructured
	patched           bool
	// needsNewWorkspace says that an edit has taken the Stack's own resources away, in a way that
	// no step can see. That stops a Stack that has no step too, until its Workspace is deleted.
	needsNewWorkspace bool
	// diary lists the edits so far, for a failure's message.
	diary []string
}

func (l *life) generated(t *testing.T) *unstructured.Unstructured {
	return cluster.Parse(t, fmt.Appendf(nil,
		"{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: %s, namespace: default}, spec: {stack: dev, workspaceTemplate: {spec: {%s}}}}", l.name, l.workspace))[0]
}

// apply sends a Stack as the host's applier does, and then does the operator's part.
func (l *life) apply(t *testing.T, stack *unstructured.Unstructured) {
	t.Helper()
	must := func(what string, err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s is refused: %v\nafter:\n%s\nsent: %v", what, err, strings.Join(l.diary, "\n"), stack.Object["spec"])
		}
	}
	live, err := l.c.ApplyAs(t.Context(), l.host.manager, stack)
	must("the Stack", err)
	l.live, err = operator.AddFinalizer(t.Context(), l.c, live)
	must("its finalizer", err)
	workspace, err := operator.Workspace(l.live)
	must("its template", err)
	if l.needsNewWorkspace {
		l.c.MustDelete(t, workspace)
		l.needsNewWorkspace = false
	}
	workspace, err = l.c.ApplyAs(t.Context(), operator.FieldManager, workspace)
	must("the operator's Workspace", err)
	must("the pod", admitPod(t, l.c, workspace))
}

// settle runs the step until the spec stays as it is, and returns how often that changed it.
func (l *life) settle(t *testing.T) int {
	t.Helper()
	l.diary = append(l.diary, fmt.Sprintf("policy {%s}, generator {%s}", strings.ReplaceAll(l.policy, "\n", ", "), l.workspace))
	for changes := range 3 {
		before := l.live
		stack := l.host.run(t, cases.Policy(l.policy), l.generated(t), before)
		if l.host.stateless && hasOwnResources(before) && !hasOwnResources(stack) {
			l.needsNewWorkspace = true
		}
		l.apply(t, stack)
		if hasResources(before) && !hasResources(l.live) {
			t.Fatalf("the container has lost its last resource after:\n%s", strings.Join(l.diary, "\n"))
		}
		if before != nil && before.GetGeneration() == l.live.GetGeneration() {
			return changes
		}
	}
	t.Fatalf("the spec keeps changing after:\n%s", strings.Join(l.diary, "\n"))
	return 0
}

// patch sets the live Stack's resources, as a tenant can with kubectl.
func (l *life) patch(t *testing.T, resources string) {
	t.Helper()
	l.diary = append(l.diary, "patch "+resources)
	l.patched, l.needsNewWorkspace = resources != "null", resources == "null"
	client, err := l.c.Resource(l.live)
	if err == nil {
		body := fmt.Appendf(nil, `{"spec": {"workspaceTemplate": {"spec": {"resources": %s}}}}`, resources)
		l.live, err = client.Patch(t.Context(), l.name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: "kubectl-patch"})
	}
	if err != nil {
		t.Fatal(err)
	}
}

// hasOwnResources reports whether a Stack has resources outside its podTemplate.
func hasOwnResources(stack *unstructured.Unstructured) bool {
	if stack == nil {
		return false
	}
	resources, _, _ := unstructured.NestedMap(stack.Object, "spec", "workspaceTemplate", "spec", "resources")
	return len(resources) > 0
}

// hasResources reports whether a Stack's pulumi container has a request or a limit.
func hasResources(stack *unstructured.Unstructured) bool {
	if stack == nil {
		return false
	}
	containers, _, _ := unstructured.NestedSlice(stack.Object, "spec", "workspaceTemplate", "spec", "podTemplate", "spec", "containers")
	return slices.ContainsFunc(containers, func(entry any) bool {
		container, _ := entry.(map[string]any)
		requests, _, _ := unstructured.NestedMap(container, "resources", "requests")
		limits, _, _ := unstructured.NestedMap(container, "resources", "limits")
		return container["name"] == "pulumi" && len(requests)+len(limits) > 0
	})
}

// checkEdits checks that no sequence of edits gives an apply that the API server refuses.
func checkEdits(t *testing.T, c *cluster.Cluster) {
	const seeds, edits = 14, 12
	for name, newHost := range startHosts(t) {
		for seed := range uint64(seeds) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 27))
				l := &life{c: c, name: fmt.Sprint("edits-", name, seed), host: newHost(t), workspace: randomWorkspace(random)}
				if seed%2 == 0 {
					l.diary = []string{"it runs without the step"}
					l.apply(t, l.host.without(l.generated(t)))
				}
				changes := l.settle(t)
				for range edits {
					l.edit(t, random)
					changes += l.settle(t)
				}
				if changes < 2 {
					t.Errorf("the edits changed the spec only %d times, which shows little", changes)
				}
			})
		}
	}
}

// edit changes the policy, the generator or the live Stack. The generator and a patch never set
// the same size, as the API server would then refuse to drop it, with or without our step.
func (l *life) edit(t *testing.T, random *rand.Rand) {
	setsSizes := func(workspace string) bool { return strings.Contains(workspace, "ephemeral-storage") }
	choice, workspace := random.IntN(6), randomWorkspace(random)
	switch {
	case choice == 0 && l.patched:
		l.patch(t, "null")
	case choice == 0 && !setsSizes(l.workspace):
		l.patch(t, `{"requests": {"ephemeral-storage": "1Gi"}, "limits": {"ephemeral-storage": "30Gi"}}`)
	case choice <= 2 && (!l.patched || !setsSizes(workspace)):
		l.workspace = workspace
	default:
		l.policy = randomPolicy(random)
	}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

const noSizes = "request: none, limit: none, emptyDirSizeLimit: none"

func randomPolicy(random *rand.Rand) string {
	return fmt.Sprintf("defaults: {storage: {%s}, workspaceTemplate: {spec: {%s}}}\nprofiles: [%s]\n%s",
		pick(random, "", "request: 1Gi, limit: 20Gi, emptyDirSizeLimit: 10Gi", "limit: none", "emptyDirSizeLimit: none", noSizes),
		pick(random, "", "", "env: [{name: A, value: a}]", "resources: {requests: {memory: 1Gi}}", "podTemplate: {spec: {initContainers: [{name: warm, image: busybox}]}}"),
		pick(random, "", "", "", "{name: all, skip: true}"),
		pick(random, "", "rollout: Immediate", "release: [{percent: 100}]"))
}

func randomWorkspace(random *rand.Rand) string {
	const container = "containers: [{name: pulumi, workingDir: /share}]"
	return "image: " + pick(random, "a", "b") + pick(random, "", "",
		", resources: {requests: {ephemeral-storage: 9Gi}}",
		", resources: {limits: {ephemeral-storage: 2Gi}}",
		", resources: {requests: {cpu: 250m}}",
		", podTemplate: {spec: {"+container+"}}",
		", podTemplate: {spec: {"+container+", volumes: [{name: tmp, emptyDir: {}}]}}")
}

// checkWithdrawals checks that each edit which once stopped a Stack changes its spec just once.
func checkWithdrawals(t *testing.T, c *cluster.Cluster) {
	const (
		immediate = "rollout: Immediate\n"
		emptyDir  = "podTemplate: {spec: {containers: [{name: pulumi}], volumes: [{name: tmp, emptyDir: {}}]}}"
	)
	for name, newHost := range startHosts(t) {
		for edit, tc := range map[string]struct{ before, after, policy, sizes string }{
			"own-limit": {after: "resources: {limits: {ephemeral-storage: 2Gi}}", sizes: "request 0, limit 2Gi, 1 size limits"},
			"skip":      {policy: "profiles: [{name: all, skip: true}]", sizes: "request 0, limit 0, 0 size limits"},
			"no-sizes":  {policy: "defaults: {storage: {" + noSizes + "}}", sizes: "request 0, limit 0, 0 size limits"},
			"empty-dir": {before: emptyDir, after: emptyDir, policy: "defaults: {storage: {emptyDirSizeLimit: none}}", sizes: "request 4Gi, limit 8Gi, 0 size limits"},
		} {
			t.Run(name+"/"+edit, func(t *testing.T) {
				l := &life{c: c, name: name + "-" + edit, host: newHost(t), workspace: "image: a, " + tc.before}
				l.settle(t)
				l.policy, l.workspace = immediate+tc.policy, "image: a, "+tc.after
				if changes := l.settle(t); changes != 1 {
					t.Errorf("the spec changed %d times, want once", changes)
				}
				if got := diskSizes(t, l.live); got != tc.sizes {
					t.Errorf("the pod has %s, want %s", got, tc.sizes)
				}
			})
		}
	}
}

// diskSizes describes a Stack's pod. A request that only repeats the limit counts as none.
func diskSizes(t *testing.T, stack *unstructured.Unstructured) string {
	pod, err := podOf(stack)
	if err != nil {
		t.Fatal(err)
	}
	resources := pod.Spec.Containers[0].Resources
	request, limit := resources.Requests.StorageEphemeral(), resources.Limits.StorageEphemeral()
	if request.Equal(*limit) {
		request.Set(0)
	}
	sizeLimits := 0
	for _, v := range pod.Spec.Volumes {
		if v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil && !v.EmptyDir.SizeLimit.IsZero() {
			sizeLimits++
		}
	}
	return fmt.Sprintf("request %s, limit %s, %d size limits", request, limit, sizeLimits)
}

// checkBackOut follows "Back out" in docs/rollout.md.
func checkBackOut(t *testing.T, c *cluster.Cluster) {
	for name, newHost := range startHosts(t) {
		for _, way := range []string{"at-once", "in-waves"} {
			t.Run(name+"/"+way, func(t *testing.T) {
				l := &life{c: c, name: name + "-" + way, host: newHost(t), workspace: "image: a"}
				l.settle(t)
				want := l.live.GetGeneration() + 1
				if way == "in-waves" {
					l.policy = "profiles: [{name: back-out, skip: true}]\nrelease: [{percent: 100}]"
					l.settle(t)
				}
				l.workspace += ", podTemplate: {spec: {containers: [{name: pulumi, resources: {requests: {cpu: 100m}}}]}}"
				l.apply(t, l.generated(t))
				if got := diskSizes(t, l.live); got != "request 0, limit 0, 0 size limits" || l.live.GetGeneration() != want {
					t.Errorf("the pod has %s at generation %d, want no sizes at %d", got, l.live.GetGeneration(), want)
				}
			})
		}
	}
}
