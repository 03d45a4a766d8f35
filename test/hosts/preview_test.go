package hosts

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/pipeline"
)

// Kratix sees no cluster, and a preview must allow for that.
func TestPreviewKnowsWhatKratixHolds(t *testing.T) {
	const (
		stack        = "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: a}, spec: {stack: dev}}"
		devWorkspace = "{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, metadata: {name: a}, " +
			"spec: {started: true, template: {components: [{name: tools, container: {image: a}}]}}}"
		larger = "defaults: {storage: {request: 5Gi}}\n"
	)
	withEnv := func(env string) string { return "defaults: {workspaceTemplate: {spec: {env: [" + env + "]}}}" }
	for reason, c := range map[string]struct {
		generated, before, after string
		changes                  bool
	}{
		"A size is held.":                                        {stack, "", larger, false},
		"So is a new template value.":                            {stack, withEnv("{name: A}"), withEnv("{name: A}, {name: B}"), false},
		"And a changed one.":                                     {stack, withEnv("{name: A}"), withEnv("{name: A, value: b}, {name: B}"), false},
		"And a removed one.":                                     {stack, withEnv("{name: A}"), larger, false},
		"A started DevWorkspace can be released.":                {devWorkspace, "", larger + "release: [{percent: 100}]", true},
		"A wave misses a namespace that only the cluster shows.": {stack, "", larger + "release: [{match: {namespaces: [default]}}]", false},
	} {
		before, after := cases.Policy("rollout: OnChange\n"+c.before), cases.Policy("rollout: OnChange\n"+c.after)
		request, generated := pipeline.NewRequest(t), fleet{"a": cases.Parse(t, c.generated)}
		live := unstructured.Unstructured{Object: runPipeline(t, request, pipeline.Run{Policy: before}, generated)["a"]}
		live.SetNamespace("default")
		predicted := predictsChange(live.Object, before, after)
		changed := !cmp.Equal(live.Object["spec"], runPipeline(t, request, pipeline.Run{Policy: after}, generated)["a"]["spec"])
		if predicted != c.changes || changed != c.changes {
			t.Errorf("%s\npredicted a change: %t; it changed: %t", reason, predicted, changed)
		}
	}
}
