package planner

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

func stack(metadata, spec string) string {
	return "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: a, " + metadata + "}, spec: {workspaceTemplate: {spec: {" + spec + "}}}}"
}

func withContainer(fields string) string {
	return "podTemplate: {spec: {containers: [{name: pulumi, " + fields + "}]}}"
}

// shippedSpec returns the spec that a host ends up with.
func shippedSpec(given object.Node, r Result) any {
	return object.ToGo(object.Lookup(object.Edited(given, r.Edits()), "spec"))
}

func TestStackKeepsItsContainersResources(t *testing.T) {
	const (
		ownLimit = "resources: {limits: {ephemeral-storage: 30Gi}}, "
		noShare  = immediate + "defaults: {storage: {emptyDirSizeLimit: none}}\n"
		noSizes  = immediate + "defaults: {storage: {request: none, limit: none, emptyDirSizeLimit: none}}"
	)
	decorated, cpu := sizedPod("4Gi", "8Gi", "6Gi"), withContainer("resources: {requests: {cpu: 100m}}")
	repeated := withContainer("resources: {requests: {ephemeral-storage: 30Gi}}")
	for reason, c := range map[string]struct {
		policy, own, live string
		// want is for a step that sees the live Stack, and stateless for one that does not.
		want, stateless string
	}{
		"The Stack's own size is repeated there.":   {noShare, ownLimit, decorated, repeated, repeated},
		"Not if the container never had any.":       {noShare, ownLimit, ownLimit, "", repeated},
		"A skipped Stack keeps the operator's CPU.": {immediate + skipAll, ownLimit, decorated, cpu, cpu},
		"One that was always skipped has none.":     {immediate + skipAll, "", "", "", cpu},
		"So does one with no size to repeat.":       {noSizes, "", decorated, cpu, cpu},
		"So does one that drops its own resources.": {immediate + skipAll, "", ownLimit, "resources: {requests: {cpu: 100m}}", cpu},
		"Its own CPU is spelled as the operator would.": {
			noSizes, "resources: {requests: {cpu: 0.5}}, ", decorated, withContainer("resources: {requests: {cpu: 500m}}"), withContainer("resources: {requests: {cpu: 500m}}"),
		},
		"One that can no longer be read keeps it too.": {immediate, "resources: {limits: {ephemeral-storage: lots}}, ", decorated, cpu, ""},
	} {
		given := parse(t, stack("", c.own))
		for want, history := range map[*string]History{&c.want: Observed(parse(t, stack("", c.live))), &c.stateless: nil} {
			r := Find(given, Scope{})[0].Plan(load(t, c.policy), history)
			if diff := cmp.Diff(object.ToGo(parse(t, stack("", c.own+*want)).Get("spec")), shippedSpec(given, r)); diff != "" {
				t.Errorf("%s (stateless: %t)\n-want, +got:\n%s", reason, history == nil, diff)
			}
		}
	}
}

func TestAddedContainersGetWhatTheOperatorWouldWrite(t *testing.T) {
	const (
		template = "defaults: {workspaceTemplate: {spec: {podTemplate: {spec: {initContainers: [{name: a, image: a}]}}}}}\n" + immediate
		own      = "{name: pulumi, resources: {limits: {ephemeral-storage: 1Gi}}}, {name: own, image: a}"
		share    = "volumes: [{name: share, emptyDir: {sizeLimit: 1Gi}}]"
	)
	pod := func(initContainers string) string {
		return stack("", "podTemplate: {spec: {containers: ["+own+"], "+share+", "+initContainers+"}}")
	}
	given := parse(t, pod(""))
	for want, live := range map[string]object.Node{
		pod("initContainers: [{name: a, image: a, resources: {}}]"): nil,
		pod("initContainers: [{name: a, image: a}]"):                given,
	} {
		if diff := cmp.Diff(object.ToGo(parse(t, want).Get("spec")), shippedSpec(given, planWith(t, template, pod(""), live))); diff != "" {
			t.Errorf("exists: %t; -want, +got:\n%s", live != nil, diff)
		}
	}
}
