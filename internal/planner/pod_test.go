package planner

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

func TestPlanCarriesThePod(t *testing.T) {
	gi := func(n int64) storage.Size { return storage.Bytes(n << 30) }
	bootstrap := plan.Container{Name: "bootstrap", Role: plan.Init}
	for reason, c := range map[string]struct {
		policy, object string
		want           plan.Pod
	}{
		"A Workspace's pod has the operator's parts, and nothing in memory.": {
			"", workspace("", "podTemplate: {spec: {containers: [], volumes: [{name: ram, emptyDir: {medium: Memory}}], "+
				"initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {ephemeral-storage: 1Gi}}}]}}"),
			plan.Pod{
				Primary:    "pulumi",
				Containers: []plan.Container{{Name: "pulumi", Request: gi(4), Limit: gi(9)}, {Name: "proxy", Role: plan.Sidecar, Request: gi(1)}, bootstrap},
				EmptyDirs:  []plan.EmptyDir{{Name: "share", SizeLimit: gi(7)}},
			},
		},
		"A skipped Stack has its own sizes.": {
			skipAll, "{apiVersion: pulumi.com/v1, kind: Stack, spec: {workspaceTemplate: {spec: {resources: {limits: {ephemeral-storage: 2Gi}}}}}}",
			plan.Pod{Primary: "pulumi", Containers: []plan.Container{{Name: "pulumi", Limit: gi(2)}, bootstrap}, EmptyDirs: []plan.EmptyDir{{Name: "share"}}},
		},
		"A DevWorkspace's volume that we cannot size stays without a size limit.": {
			"profiles: [{name: dev, match: {kinds: [DevWorkspace]}, storage: {limit: 8Gi, emptyDirSizeLimit: 6Gi}}]",
			"{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, spec: {template: {attributes: {controller.devfile.io/storage-type: ephemeral}, " +
				"components: [{name: tools, container: {image: a}}, {name: cache, volume: {size: ''}}]}}}",
			plan.Pod{
				Primary:    "tools",
				Containers: []plan.Container{{Name: "tools", Request: gi(4), Limit: gi(8)}},
				EmptyDirs:  []plan.EmptyDir{{Name: "cache", Fixed: true}, {Name: "projects", SizeLimit: gi(6)}},
			},
		},
	} {
		if diff := cmp.Diff(c.want, planWith(t, c.policy, c.object, nil).Pod); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
	}
}

func TestEverySizeOf500mGetsAWarning(t *testing.T) {
	devWorkspace := func(storageType string) string {
		return "{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, spec: {template: {attributes: {controller.devfile.io/storage-type: " + storageType + "}, " +
			"components: [{name: tools, container: {image: a}}, {name: cache, volume: {size: 500m}}]}}}"
	}
	for reason, c := range map[string]struct {
		object string
		codes  []string
	}{
		"An emptyDir of one byte evicts the pod.": {workspace("", sizedPod("1Gi", "2Gi", "500m")), []string{"TinyLimit"}},
		"So does a DevWorkspace's.":               {devWorkspace("ephemeral"), []string{"TinyLimit"}},
		"Its own claim would have no room.":       {devWorkspace("per-workspace"), []string{"TinyLimit"}},
		"A shared claim ignores the size.":        {devWorkspace("per-user"), nil},
		"A request of one byte reserves nothing.": {workspace("", sizedPod("500m", "2Gi", "1Gi")), []string{"ZeroRequest"}},
	} {
		if diff := cmp.Diff(c.codes, outcomeOf(planWith(t, "", c.object, nil)).Codes); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
	}
}
