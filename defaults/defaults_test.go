package defaults

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

func workspace(spec any) map[string]any {
	return map[string]any{"apiVersion": "auto.pulumi.com/v1alpha1", "kind": "Workspace", "spec": spec}
}

func TestConcurrentUseOnObjectsThatShareMaps(t *testing.T) {
	policy, err := Load([]byte(cases.Policy("defaults: {workspaceTemplate: {spec: {env: [{name: A}]}}}")))
	if err != nil {
		t.Fatal(err)
	}
	const spec = "{podTemplate: {spec: {containers: [{name: pulumi}]}}}"
	shared, want := cases.Parse(t, spec), workspace(cases.Parse(t, spec))
	policy.Decorate(want)

	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			got := workspace(shared)
			if added := policy.Decorate(got).Added; len(added) != 4 || !cmp.Equal(want, got) {
				t.Errorf("added %v, giving %v", added, got)
			}
			// What a caller does to its object must not reach the policy.
			got["spec"].(map[string]any)["env"].([]any)[0].(map[string]any)["name"] = "changed"
		})
	}
	callers.Wait()
	if diff := cmp.Diff(cases.Parse(t, spec), shared); diff != "" {
		t.Errorf("the shared spec was written to:\n%s", diff)
	}
}

func TestPlanChangesNothing(t *testing.T) {
	obj := workspace(map[string]any{})
	if added := new(Policy).Plan(obj).Added; len(added) != 3 || !cmp.Equal(obj, workspace(map[string]any{})) {
		t.Errorf("planned %v, and left %v", added, obj)
	}
}

func TestHandBuiltTypes(t *testing.T) {
	obj := workspace(map[string]any{"podTemplate": map[string]any{"spec": map[string]any{
		"containers": []map[string]any{{"name": "pulumi", "resources": map[string]map[string]int{"requests": {"ephemeral-storage": 1 << 30}}}},
		"volumes":    []any(nil),
	}}})
	var values []any
	for _, added := range new(Policy).Decorate(obj).Added {
		values = append(values, added.Value)
	}
	if again := new(Policy).Plan(obj); !cmp.Equal(values, []any{"8Gi", "6Gi"}) || again.Added != nil {
		t.Errorf("added %v, and then %v", values, again.Added)
	}
}

func TestList(t *testing.T) {
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{"text", workspace(nil), workspace("broken")}}
	result := new(Policy).Decorate(list)
	if len(result.Added) != 3 || !strings.HasPrefix(result.Added[0].Path, "items[1].spec.") || len(result.Warnings) != 1 || new(Policy).Plan(list).Added != nil {
		t.Errorf("got %+v, and left %v", result, list)
	}
}

func TestImportsNoGRPC(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "/internal/planner") {
		t.Fatalf("cannot list the imports: %v", err)
	}
	for _, heavy := range []string{"google.golang.org/grpc", "k8s.io/client-go", "function-sdk-go"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("the package imports %s", heavy)
		}
	}
}
