//go:build e2e

package e2e

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

func checkTemplates(t *testing.T, c *cluster.Cluster) {
	const rounds = 1500
	accepted, warned := 0, 0
	for seed := range uint64(rounds) {
		text, own := cases.Clash(t, seed)
		policy, err := defaults.Load([]byte(text))
		stack := &unstructured.Unstructured{Object: own}
		if err != nil || admitWorkload(t, c, stack) != nil {
			continue
		}
		accepted++
		decorated := stack.DeepCopy()
		if len(policy.Decorate(decorated.Object).Warnings) > 0 {
			warned++
		}
		if err := admitWorkload(t, c, decorated); err != nil {
			spec, _ := json.Marshal(own["spec"])
			t.Errorf("seed %d: only the decorated Stack's pod is refused: %v\n%s%s", seed, err, text, spec)
		}
	}
	t.Logf("Of %d rounds, %d had a valid policy and pod, and %d of those got a warning.", rounds, accepted, warned)
	if warned < rounds/5 || accepted-warned < rounds/10 {
		t.Error("too few rounds had a conflict, or too few had none, to show much")
	}
}

// admitWorkload tries a Stack's StatefulSet and its pod, in a dry run. The
// operator applies the StatefulSet server-side, which is stricter than a create.
func admitWorkload(t *testing.T, c *cluster.Cluster, stack *unstructured.Unstructured) error {
	workspace, err := operator.Workspace(stack)
	if err != nil {
		return err
	}
	set, err := operator.StatefulSet(workspace)
	if err != nil {
		return err
	}
	body, err := json.Marshal(set)
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: operator.FieldManager, DryRun: []string{metav1.DryRunAll}}
	if _, err := c.Client.AppsV1().StatefulSets("default").Patch(t.Context(), set.Name, types.ApplyPatchType, body, options); err != nil {
		return err
	}
	return admitPod(t, c, workspace)
}

// The operator always sends the pulumi container's resources, so its apply of the
// Workspace empties that map when a Stack loses its sizes.
func checkWorkspaceWithdrawal(t *testing.T, c *cluster.Cluster) {
	stack := example(t, "stack.yaml")[0]
	c.EnsureNamespace(t, stack.GetNamespace())
	reconcile := func(object *unstructured.Unstructured) error {
		c.MustApply(t, object)
		return operator.Reconcile(t.Context(), c, object)
	}
	if err := reconcile(decorate(t, "", stack)); err != nil {
		t.Fatal(err)
	}
	if err := reconcile(stack); !errors.IsInvalid(err) {
		t.Fatalf("want the operator's apply of the Workspace refused, as docs/rollout.md says, got %v", err)
	}
	workspace, err := operator.Workspace(stack)
	if err != nil {
		t.Fatal(err)
	}
	c.MustDelete(t, workspace)
	sets := c.Client.AppsV1().StatefulSets(stack.GetNamespace())
	// The garbage collector would do this.
	if err := sets.Delete(t.Context(), stack.GetName()+"-workspace", metav1.DeleteOptions{}); err != nil && !errors.IsNotFound(err) {
		t.Fatal(err)
	}
	if err := reconcile(stack); err != nil {
		t.Fatal(err)
	}
	set, err := sets.Get(t.Context(), stack.GetName()+"-workspace", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	request := set.Spec.Template.Spec.Containers[0].Resources.Requests.StorageEphemeral()
	if !request.IsZero() {
		t.Errorf("the pod still requests %s of disk", request)
	}
}
