//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/upstream"
)

func checkCases(t *testing.T, c *cluster.Cluster) {
	for _, tc := range cases.All(t) {
		t.Run("Case/"+tc.Name, func(t *testing.T) { checkNoHarm(t, c, tc) })
	}
	t.Run("Upstream", func(t *testing.T) {
		for _, tc := range upstreamCases(t) {
			t.Run(tc.Name, func(t *testing.T) { checkNoHarm(t, c, tc) })
		}
	})
	t.Run("Control", func(t *testing.T) { checkRefusals(t, c) })
}

// upstreamCases returns the workspaces that other projects publish as samples.
func upstreamCases(t *testing.T) (all []cases.Case) {
	for _, file := range upstream.Files(t, "manifests/*/*.yaml") {
		folder, name := filepath.Base(filepath.Dir(file)), filepath.Base(file)
		// That file is not valid YAML as published.
		if !slices.Contains([]string{"devworkspace", "stack", "workspace"}, folder) || name == "pko-git-auth-refs.yaml" {
			continue
		}
		for _, object := range cluster.ReadFile(t, file) {
			if slices.Contains([]string{"DevWorkspace", "Stack", "Workspace"}, object.GetKind()) {
				// That sample has spec.git.revision, which the CRD lacks.
				all = append(all, cases.Case{Name: name, Input: object.Object, Invalid: name == "pko-custom-workspace.yaml"})
			}
		}
	}
	return all
}

// checkNoHarm checks that whatever the cluster accepts of an object, it still
// accepts once the object is decorated.
func checkNoHarm(t *testing.T, c *cluster.Cluster, tc cases.Case) {
	input := &unstructured.Unstructured{Object: tc.Input}
	decorated := decorate(t, tc.Policy, input)
	c.EnsureNamespace(t, input.GetNamespace())

	existing, err := create(t, c, input)
	if err != nil {
		if !tc.Invalid {
			t.Fatalf("the undecorated object is refused, though the case is not marked invalid: %v", err)
		}
		t.Logf("The undecorated object is refused: %v", err)
		return
	}
	// This is the input with its own values as the cluster and the operator spell them.
	stored := input.DeepCopy()
	stored.Object["spec"] = existing.Object["spec"]
	inputSettles := settles(t, c, existing, input)
	c.MustApply(t, named(decorated))
	checkWithdrawal(t, c, input, fillsEmptyValue(stored.Object, decorated.Object))
	discard(t, c, existing)

	if !inputSettles {
		t.Log("The object's own spelling raises its generation, so the cluster's spelling is used.")
		input, decorated = stored, decorate(t, tc.Policy, stored)
	}
	fresh, err := create(t, c, decorated)
	if err != nil {
		t.Fatalf("only the decorated object is refused: %v", err)
	}
	defer discard(t, c, fresh)
	if !settles(t, c, fresh, decorate(t, tc.Policy, decorated)) {
		t.Error("applying the result again after the operator's write raises its generation")
	}
	checkWithdrawal(t, c, input, fillsEmptyValue(input.Object, decorated.Object))

	if err := admitPod(t, c, input); err != nil {
		if !tc.Invalid && len(tc.Warnings) == 0 {
			t.Fatalf("the undecorated pod is refused, and the case expects no warning: %v", err)
		}
		t.Logf("The undecorated pod is refused: %v", err)
		return
	}
	if err := admitPod(t, c, decorated); err != nil {
		t.Errorf("only the decorated pod is refused: %v", err)
	}
}

// checkWithdrawal applies the undecorated input over a decorated live object.
//
// Server-side apply turns a map or list that it empties into a null, and refuses
// that. So where a default went into an empty value, the spec may have to be
// patched first.
func checkWithdrawal(t *testing.T, c *cluster.Cluster, input *unstructured.Unstructured, filledEmptyValue bool) {
	t.Helper()
	input = named(input)
	_, err := c.Apply(t.Context(), input)
	if err != nil && filledEmptyValue {
		t.Logf("The defaults cannot be withdrawn without a patch: %v", err)
		replaceSpec(t, c, input)
		_, err = c.Apply(t.Context(), input)
	}
	if err != nil {
		t.Errorf("the defaults cannot be withdrawn: %v", err)
	}
}

// fillsEmptyValue reports whether a map or list that is empty in own is not in decorated.
func fillsEmptyValue(own, decorated any) bool {
	switch own := own.(type) {
	case map[string]any:
		fields, _ := decorated.(map[string]any)
		for key := range own {
			if fillsEmptyValue(own[key], fields[key]) {
				return true
			}
		}
		return len(own) == 0 && len(fields) > 0
	case []any:
		entries, _ := decorated.([]any)
		for i := range min(len(own), len(entries)) {
			if fillsEmptyValue(own[i], entries[i]) {
				return true
			}
		}
		return len(own) == 0 && len(entries) > 0
	}
	return false
}

// checkRefusals shows that the checks above can fail.
func checkRefusals(t *testing.T, c *cluster.Cluster) {
	stack := func(workspace string) *unstructured.Unstructured {
		return cluster.Parse(t, fmt.Appendf(nil, `
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: control}
spec: {stack: dev, workspaceTemplate: {spec: %s}}`, workspace))[0]
	}
	const fits = `{resources: {requests: {ephemeral-storage: 9Gi}}}`
	const capped = `{resources: {requests: {ephemeral-storage: 9Gi}},
  podTemplate: {spec: {containers: [{name: pulumi, resources: {limits: {ephemeral-storage: 8Gi}}}]}}}`

	if _, err := c.Apply(t.Context(), stack(`{resource: {}}`)); err == nil {
		t.Error("a Stack with an unknown field is accepted")
	}
	fraction := stack(`{resources: {requests: {cpu: "0.5"}}, podTemplate: {spec: {containers: [{name: pulumi}]}}}`)
	live, err := create(t, c, fraction)
	if err != nil {
		t.Fatal(err)
	}
	if settles(t, c, live, fraction) {
		t.Error("a quantity that the operator respells does not raise the generation")
	}
	if _, err := c.Apply(t.Context(), stack(fits)); err == nil {
		t.Error("a container that the operator has written into can be dropped")
	}
	if err := admitPod(t, c, stack(fits)); err != nil {
		t.Errorf("a good pod is refused: %v", err)
	}
	if err := admitPod(t, c, stack(capped)); err == nil {
		t.Error("a pod whose request is above its limit is accepted")
	}
}

// named gives an object a name if it has none, as Crossplane does after our step.
func named(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object.GetName() == "" {
		object = object.DeepCopy()
		object.SetName(object.GetGenerateName() + "generated")
	}
	return object
}
