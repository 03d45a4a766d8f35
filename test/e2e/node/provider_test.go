//go:build e2e

package node_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// Crossplane's RBAC manager would give the provider these rights, which don't reach Stacks.
const providerOwnRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: provider-kubernetes}
rules:
  - {apiGroups: [kubernetes.crossplane.io], resources: ["*"], verbs: ["*"]}
  - {apiGroups: ["", coordination.k8s.io], resources: [secrets, configmaps, events, leases], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: provider-kubernetes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: provider-kubernetes}
subjects: [{kind: ServiceAccount, name: provider-kubernetes, namespace: crossplane-system}]
`

const serverSideApply = `
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata: {name: provider-kubernetes}
spec:
  deploymentTemplate:
    spec:
      selector: {}
      template: {spec: {containers: [{name: package-runtime, args: [--enable-server-side-apply]}]}}
`

// TestProvider installs example/crossplane-v1 as it is, with the real provider-kubernetes, and then
// follows Stacks behind Objects in both of the provider's modes.
func TestProvider(t *testing.T) {
	if !node.Inside() {
		node.Require(t)
		tools.Path(t, "provider-kubernetes")
		tools.Path(t, "provider-kubernetes-crds")
	}
	onNode(t, func(t *testing.T, n *node.Node) {
		c := installV1Example(t, n)
		t.Run("Example", func(t *testing.T) { checkV1Example(t, c) })
		t.Run("ClaimShowsWarning", func(t *testing.T) { checkClaimWarning(t, c) })
		t.Run("MergePatch", func(t *testing.T) { checkObjects(t, c, false) })
		c.switchToServerSideApply(t)
		t.Run("ServerSideApply", func(t *testing.T) { checkObjects(t, c, true) })
	})
}

func installV1Example(t *testing.T, n *node.Node) controlPlane {
	crds := t.TempDir()
	if err := os.CopyFS(crds, os.DirFS(tools.Path(t, "provider-kubernetes-crds"))); err != nil {
		t.Fatal(err)
	}
	pushPinned(t, example(t, "crossplane-v1/provider.yaml")[0], crds)
	pushPinned(t, example(t, "crossplane-v1/functions.yaml")[0], t.TempDir())
	c := startCrossplane(t, n)
	c.MustApply(t, cluster.Parse(t, []byte(providerOwnRights))...)
	// The example is for a namespace as Crossplane's chart makes it.
	tools.Output(t, c.Kubectl(t, "label", "namespace", crossplaneNamespace, "pod-security.kubernetes.io/enforce-"))

	apply := func(files ...string) {
		for _, file := range files {
			c.MustApply(t, example(t, "crossplane-v1/"+file)...)
		}
	}
	apply("provider.yaml", "functions.yaml", "xrd.yaml", "composition.yaml")
	c.awaitHealthy(t, "providers", "functions")
	tools.Output(t, c.Kubectl(t, "wait", "xrd", "--all", "--for=condition=Offered", "--timeout=5m"))
	apply("providerconfig.yaml")
	return c
}

func (c controlPlane) switchToServerSideApply(t *testing.T) {
	if _, err := c.ApplyAs(t.Context(), "mode", cluster.Parse(t, []byte(serverSideApply))[0]); err != nil {
		t.Fatal(err)
	}
	tools.Eventually(t, "the provider's pod to be replaced", func(ctx context.Context) (bool, error) {
		pods, err := c.Client.CoreV1().Pods(crossplaneNamespace).List(ctx, metav1.ListOptions{LabelSelector: "pkg.crossplane.io/provider"})
		return err == nil && len(pods.Items) == 1 && len(pods.Items[0].Spec.Containers[0].Args) == 1 && isReady(&pods.Items[0]), err
	})
}

// checkV1Example makes the example's claim, and then needs more disk now, with the annotation that docs/crossplane.md suggests.
func checkV1Example(t *testing.T, c controlPlane) {
	claim := example(t, "crossplane-v1/claim.yaml")[0]
	f := newLiveFleet(t, c.Cluster, claim.GetNamespace())
	c.MustApply(t, claim)
	if ours := c.awaitClaimCondition(t, claim); ours.Status != metav1.ConditionTrue {
		t.Errorf("want the claim to have no warning, got %+v", ours)
	}
	tools.Eventually(t, "the claim's Stack", func(context.Context) (bool, error) { return len(f.stacks()) > 0, nil })
	f.expect("The claim's Stack has the defaults from the start.", each(1, claim.GetName()), map[string]string{claim.GetName(): "4Gi 8Gi 6Gi"})

	f.patch(claim.GetName(), moreDisk)()
	tools.Output(t, c.Kubectl(t, "annotate", "objects.kubernetes.crossplane.io", "--overwrite", "refresh=now",
		"--selector", "crossplane.io/claim-namespace="+f.namespace+",crossplane.io/claim-name="+claim.GetName()))
	// Without the annotation this takes ten minutes, which is longer than we wait.
	tools.Eventually(t, "our sizes to give way", func(context.Context) (bool, error) {
		return sizesOf(t, &f.stacks()[0]) == "12Gi 24Gi 24Gi", nil
	})
}

const moreDisk = `[{op: add, path: /spec/workspaceTemplate/spec/resources, value: {requests: {ephemeral-storage: 12Gi}, limits: {ephemeral-storage: 24Gi}}}]`

func checkClaimWarning(t *testing.T, c controlPlane) {
	const (
		namespace = "warned"
		workspace = "{resources: {requests: {ephemeral-storage: 9Gi}, limits: {ephemeral-storage: 2Gi}}}"
	)
	c.EnsureNamespace(t, namespace)
	c.MustApply(t, objectStep{workspace: workspace, policy: noInput}.composition(t, namespace))
	claim := withComposition(t, example(t, "crossplane-v1/claim.yaml")[0], namespace)
	claim.SetNamespace(namespace)
	c.MustApply(t, claim)

	ours := c.awaitClaimCondition(t, claim)
	if ours.Status != metav1.ConditionFalse || !strings.Contains(ours.Message, "RequestAboveLimit") || strings.Contains(ours.Message, namespace) {
		t.Errorf("want the claim to say that a request is above its limit, and to name no object, got %+v", ours)
	}
}

func (c controlPlane) awaitClaimCondition(t *testing.T, claim *unstructured.Unstructured) (ours *metav1.Condition) {
	t.Helper()
	tools.Eventually(t, "the claim's condition", func(ctx context.Context) (bool, error) {
		live, err := c.Get(ctx, claim)
		if err != nil {
			return false, err
		}
		ours = meta.FindStatusCondition(conditionsOf(t, live), "WorkspaceSettings")
		return ours != nil, nil
	})
	return ours
}

// An objectStep is one state of a Composition that has one Object, with the Stack "app" in it.
type objectStep struct {
	reason string
	// policy is as for newComposition.
	policy string
	// name, branch and workspace change the Stack, and management the Object's managementPolicies.
	name, branch, workspace, management string
	// finalize has the operator make its first write beforehand, and patch is then made by hand.
	finalize bool
	patch    string

	// changed is how far the Stack's generation must rise, and sizes what its pod must then have.
	changed int64
	sizes   string
}

func (s objectStep) stackName() string { return cmp.Or(s.name, "app") }

// composition returns the Composition, whose Object and Stack's namespace have its name.
func (s objectStep) composition(t *testing.T, name string) *unstructured.Unstructured {
	template := fmt.Sprintf(`
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata: {name: %[1]s, annotations: {gotemplating.fn.crossplane.io/composition-resource-name: stack}}
spec:
  managementPolicies: %[2]s
  forProvider:
    manifest:
      apiVersion: pulumi.com/v1
      kind: Stack
      metadata: {namespace: %[1]s, name: %[3]s}
      spec:
        stack: dev
        branch: %[4]s
`, name, cmp.Or(s.management, `["*"]`), s.stackName(), cmp.Or(s.branch, "main"))
	if s.workspace != "" {
		template += "        workspaceTemplate: {spec: " + s.workspace + "}\n"
	}
	return newComposition(t, name, "XInfrastructure", template, s.policy)
}

func checkObjects(t *testing.T, c controlPlane, serverSide bool) {
	const (
		all       = "4Gi 8Gi 6Gi"
		container = "{podTemplate: {spec: {containers: [{name: pulumi, image: example}]}}}"
		limit     = "/spec/workspaceTemplate/spec/podTemplate/spec/containers/0/resources/limits/ephemeral-storage"
	)
	created := objectStep{reason: "A new Stack has the defaults.", policy: noInput, changed: 1, sizes: all}
	histories := map[string][]objectStep{
		"renamed": {
			created,
			{reason: "Another name is a new Stack.", policy: noInput, name: "other", changed: 1, sizes: all},
		},
		"update-only": {
			created,
			{reason: "An Object that may no longer create its Stack keeps the sizes.", policy: noInput, management: "[Observe, Update]", sizes: all},
			{reason: "So does its next change.", policy: noInput, management: "[Observe, Update]", branch: "next", changed: 1, sizes: all},
		},
		"step-added": {
			{reason: "The Stack exists before the step does.", workspace: container, changed: 1},
			{reason: "The operator gives its container empty resources.", workspace: container, finalize: true, changed: 1},
			{reason: "Adding the step re-runs nothing.", workspace: container, policy: noInput, sizes: "0 0 none"},
			{reason: "Its next change brings a request.", workspace: container, policy: noInput, branch: "next", changed: 1, sizes: "4Gi 0 none"},
		},
		"more-disk": {
			created,
			{reason: "Our sizes give way to a patch.", policy: noInput, patch: moreDisk, changed: 2, sizes: "12Gi 24Gi 24Gi"},
		},
	}
	// With server-side apply, the provider puts back what it owns before any function has seen the edit.
	if !serverSide {
		histories["limit-edited"] = []objectStep{
			created,
			{reason: "An edit of our limit stands.", policy: noInput, patch: "[{op: replace, path: " + limit + ", value: 20Gi}]", changed: 1, sizes: "4Gi 20Gi 6Gi"},
			{reason: "It outlasts the next change, and so does our request.", policy: noInput, branch: "next", changed: 1, sizes: "4Gi 20Gi 20Gi"},
		}
	}
	for name, steps := range histories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			followObject(t, c, fmt.Sprintf("%s-%t", name, serverSide), steps)
		})
	}
}

func followObject(t *testing.T, c controlPlane, name string, steps []objectStep) {
	f := newLiveFleet(t, c.Cluster, name)
	xr := withComposition(t, example(t, "crossplane-v1/xr.yaml")[0], name)
	xr.SetName(name)
	unstructured.RemoveNestedField(xr.Object, "spec", "claimRef")
	for _, step := range steps {
		if step.finalize {
			f.addFinalizers()
		}
		if step.patch != "" {
			f.patch(step.stackName(), step.patch)()
			f.pollProvider(step.stackName())
		}
		// The first round may have begun before the change, and the last would show a spec that goes on changing.
		for range 3 {
			composition := step.composition(t, name)
			composition.SetLabels(map[string]string{"round": rand.Text()})
			c.reconcileOnce(t, composition, xr, true)
			f.pollProvider(step.stackName())
		}
		changed, sizes := map[string]int64{}, map[string]string{}
		if step.changed != 0 {
			changed[step.stackName()] = step.changed
		}
		if step.sizes != "" {
			sizes[step.stackName()] = step.sizes
		}
		f.expect(step.reason, changed, sizes)
	}
}

func withComposition(t *testing.T, object *unstructured.Unstructured, name string) *unstructured.Unstructured {
	t.Helper()
	if err := unstructured.SetNestedField(object.Object, name, "spec", "compositionRef", "name"); err != nil {
		t.Fatal(err)
	}
	return object
}

// pollProvider has the provider reconcile the fleet's Object now. It knows that it has, when the
// Object's status shows a mark that it has just put on the Stack.
func (f liveFleet) pollProvider(stack string) {
	mark := rand.Text()
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"poll": %q}}}`, mark)
	tools.Eventually(f.t, "the provider to make the Stack", func(ctx context.Context) (bool, error) {
		_, err := f.client().Patch(ctx, stack, types.MergePatchType, patch, metav1.PatchOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	})
	objects := f.c.Dynamic.Resource(schema.GroupVersionResource{Group: "kubernetes.crossplane.io", Version: "v1alpha2", Resource: "objects"})
	_, err := objects.Patch(f.t.Context(), f.namespace, types.MergePatchType, patch, metav1.PatchOptions{})
	f.check(err)
	tools.Eventually(f.t, "the provider to see the Stack", func(ctx context.Context) (bool, error) {
		object, err := objects.Get(ctx, f.namespace, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		seen, _, _ := unstructured.NestedString(object.Object, "status", "atProvider", "manifest", "metadata", "annotations", "poll")
		return seen == mark, nil
	})
}
