//go:build e2e

package node_test

import (
	"context"
	"crypto/rand"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// checkCrossplane follows example/crossplane: Crossplane installs the package, runs it under the
// restricted Pod Security Standard, calls it over mutual TLS, and composes a Stack.
func checkCrossplane(t *testing.T, n *node.Node) {
	pushGenerator(t)
	c := startCrossplane(t, n)
	for _, file := range []string{"quota.yaml", "runtime-config.yaml", "function.yaml"} {
		c.MustApply(t, example(t, "crossplane-runtime/"+file)...)
	}
	c.MustApply(t, example(t, "crossplane/functions.yaml")[0])
	c.awaitHealthy(t, "functions")
	tools.Eventually(t, "both replicas to pass their probes", func(ctx context.Context) (bool, error) {
		pods, err := c.Client.CoreV1().Pods(crossplaneNamespace).List(ctx, metav1.ListOptions{LabelSelector: "pkg.crossplane.io/function=" + tools.ProductName})
		return err == nil && len(pods.Items) == 2 && isReady(&pods.Items[0]) && isReady(&pods.Items[1]), err
	})

	c.EnsureNamespace(t, "team-a")
	c.MustApply(t, example(t, "crossplane/rbac.yaml")...)
	c.MustApply(t, example(t, "crossplane/xrd.yaml")...)
	xr := example(t, "crossplane/xr.yaml")[0]

	const (
		larger = "defaults: {storage: {request: 5Gi}}\n"
		capped = "defaults: {storage: {request: 5Gi, emptyDirSizeLimit: 7Gi}}\n"
	)
	steps := []struct {
		reason string
		policy string
		branch string
		stops  bool
		want   state
	}{
		{
			reason: "A new Stack has the defaults from its first generation, and later reconciles change nothing.",
			policy: noInput,
			want:   state{Reason: "Applied", Generation: 1, Request: "4Gi", Limit: "8Gi", Share: "6Gi"},
		},
		{
			reason: "A new policy runs no pulumi up.",
			policy: larger,
			want:   state{Reason: "Held", Generation: 1, Request: "4Gi", Limit: "8Gi", Share: "6Gi"},
		},
		{
			reason: "The Stack's next change brings the new defaults with it.",
			policy: larger, branch: "next",
			want: state{Reason: "Applied", Generation: 2, Request: "5Gi", Limit: "8Gi", Share: "6Gi"},
		},
		{
			reason: "A Stack whose defaults have moved on is held at those.",
			policy: capped,
			want:   state{Reason: "Held", Generation: 2, Request: "5Gi", Limit: "8Gi", Share: "6Gi"},
		},
		{
			reason: "Immediate releases what was held.",
			policy: capped + "rollout: Immediate",
			want:   state{Reason: "Applied", Generation: 3, Request: "5Gi", Limit: "8Gi", Share: "7Gi"},
		},
		{
			reason: "A bad policy stops the pipeline, and strips nothing from the live Stack.",
			policy: "defaults: {storage: {request: 5GB}}", stops: true,
			want: state{Reason: "InvalidPolicy", Generation: 3, Request: "5Gi", Limit: "8Gi", Share: "7Gi"},
		},
	}
	// Our step is the file's last lines.
	composition := string(tools.ReadFile(t, tools.InCheckout(t, "example", "crossplane", "composition.yaml")))
	for _, step := range steps {
		text := composition + stepInput(t, step.policy)
		if step.branch != "" {
			xr = withSpec(t, xr, "branch", step.branch)
		}
		conditions := c.reconcile(t, cluster.Parse(t, []byte(text))[0], xr, !step.stops)
		if diff := cmp.Diff(step.want, c.state(t, xr, conditions)); diff != "" {
			t.Fatalf("%s\n-want, +got:\n%s", step.reason, diff)
		}
	}
	c.MustDelete(t, xr)
	t.Run("Rollout", func(t *testing.T) { checkRollout(t, c) })
}

func withSpec(t *testing.T, object *unstructured.Unstructured, field, value string) *unstructured.Unstructured {
	t.Helper()
	if err := unstructured.SetNestedField(object.Object, value, "spec", field); err != nil {
		t.Fatal(err)
	}
	return object
}

// reconcile applies a Composition and a composite, and has Crossplane compose them
// three times. The first may have begun before the change, and the last would
// show a spec that goes on changing. It returns the composite's conditions.
func (c controlPlane) reconcile(t *testing.T, composition, xr *unstructured.Unstructured, succeeds bool) (conditions []metav1.Condition) {
	t.Helper()
	for range 3 {
		// A new label makes a new revision, and so forces a reconcile.
		composition.SetLabels(map[string]string{"round": rand.Text()})
		conditions = c.reconcileOnce(t, composition, xr, succeeds)
	}
	return conditions
}

// reconcileOnce waits until Crossplane has composed the composite, or failed to.
func (c controlPlane) reconcileOnce(t *testing.T, composition, xr *unstructured.Unstructured, succeeds bool) (conditions []metav1.Condition) {
	t.Helper()
	// A composite's generation rises with its own spec, which includes the
	// revision of the Composition that it uses.
	var before int64
	if object, err := c.Get(t.Context(), xr); err == nil {
		before = object.GetGeneration()
	}
	c.MustApply(t, composition)
	tools.Eventually(t, "the composite's kind to be served", func(ctx context.Context) (bool, error) {
		_, err := c.Apply(ctx, xr)
		return err == nil, nil
	})
	defer func() {
		if t.Failed() {
			t.Logf("The composite's conditions: %+v", conditions)
		}
	}()
	tools.Eventually(t, "the composite to be reconciled", func(ctx context.Context) (bool, error) {
		live, err := c.Get(ctx, xr)
		if err != nil {
			return false, err
		}
		conditions = conditionsOf(t, live)
		synced := meta.FindStatusCondition(conditions, "Synced")
		return synced != nil && (synced.Status == metav1.ConditionTrue) == succeeds &&
			synced.ObservedGeneration == live.GetGeneration() && live.GetGeneration() > before, nil
	})
	return conditions
}

func conditionsOf(t *testing.T, object *unstructured.Unstructured) []metav1.Condition {
	t.Helper()
	var typed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
		t.Fatal(err)
	}
	return typed.Status.Conditions
}

// state is the reason of our condition, and what the live Stack has.
type state struct {
	Reason                string
	Generation            int64
	Request, Limit, Share string
}

func (c controlPlane) state(t *testing.T, xr *unstructured.Unstructured, conditions []metav1.Condition) state {
	t.Helper()
	ours := meta.FindStatusCondition(conditions, "WorkspaceDefaults")
	if ours == nil {
		t.Fatalf("the composite has no WorkspaceDefaults condition: %+v", conditions)
	}
	// The Stack has its composite's name.
	key := xr.DeepCopy()
	key.SetAPIVersion("pulumi.com/v1")
	key.SetKind("Stack")
	stack, err := c.Get(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	pod, err := operator.Pod(stack)
	if err != nil {
		t.Fatal(err)
	}
	resources := pod.Spec.Containers[0].Resources
	return state{
		Reason:     ours.Reason,
		Generation: stack.GetGeneration(),
		Request:    resources.Requests.StorageEphemeral().String(),
		Limit:      resources.Limits.StorageEphemeral().String(),
		Share:      pod.Spec.Volumes[0].EmptyDir.SizeLimit.String(),
	}
}
