package planner

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

func TestStackKeepsItsContainersResources(t *testing.T) {
	stack := func(metadata, spec string) string {
		return "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {" + metadata + "}, spec: {workspaceTemplate: {spec: {" + spec + "}}}}"
	}
	const taken, ownLimit = "finalizers: [finalizer.stack.pulumi.com]", "resources: {limits: {ephemeral-storage: 30Gi}}"
	decorated := sizedPod("4Gi", "8Gi", "6Gi")
	for reason, c := range map[string]struct {
		policy, own, live string
		// request is the one on the container.
		request string
		codes   []string
	}{
		"The Stack's own size is repeated there.": {"", ownLimit, stack(taken, decorated), "30Gi", nil},
		"Not if the container never had any.":     {"", ownLimit, stack(taken, ""), "", nil},
		"Nor before the operator has seen it.":    {"", ownLimit, stack("", decorated), "", nil},
		"Nor if it keeps another value.":          {"", "resources: {requests: {ephemeral-storage: 5Gi}}", stack(taken, decorated), "", nil},
		"A skipped Stack gets a warning instead.": {skipAll, ownLimit, stack(taken, decorated), "", []string{"StuckWorkspace"}},
		"So does one with no size to repeat.":     {"defaults: {storage: {request: none, limit: none}}", "", stack(taken, decorated), "", []string{"StuckWorkspace"}},
		"And one that can no longer be read.":     {"", "resources: {limits: {ephemeral-storage: lots}}", stack(taken, decorated), "", []string{"Unreadable", "StuckWorkspace"}},
		"A held Stack loses nothing.":             {onChange + skipAll, "", stack(taken+", "+annotated("{"), decorated), "4Gi", []string{"UnreadableRecord"}},
	} {
		r := planWith(t, c.policy, stack("", c.own), parse(t, c.live))
		request := object.StringAt(pulumi.Stack.Resources().Find(r.Decorated()), "requests", "ephemeral-storage")
		if diff := cmp.Diff(c.codes, outcomeOf(r).Codes); diff != "" || request != c.request {
			t.Errorf("%s\ngot request %q, and -want, +got:\n%s", reason, request, diff)
		}
	}
}
