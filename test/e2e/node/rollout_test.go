//go:build e2e

package node_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// The Stack named scratch has an emptyDir of its own, from which a size limit is hard to withdraw.
const fleetTemplate = `
{{- $xr := .observed.composite.resource }}
{{- range list "api" "billing" "cache" "docs" "events" "scratch" }}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: {{ . }}
  annotations:
    {{ setResourceNameAnnotation . }}
spec:
  stack: {{ . }}
  projectRepo: {{ $xr.spec.repository | quote }}
  branch: {{ if eq . "api" }}{{ $xr.spec.branch | quote }}{{ else }}main{{ end }}
  {{- if eq . "scratch" }}
  workspaceTemplate: {spec: {podTemplate: {spec: {containers: [{name: pulumi}], volumes: [{name: tmp, emptyDir: {}}]}}}}
  {{- end }}
{{- end }}
`

// A rolloutStep is one thing that an owner does.
type rolloutStep struct {
	reason string
	// policy is the step's input. Without one, the Composition has no such step.
	policy string
	// branch changes the Stack named api.
	branch string
	// byHand changes the live Stacks.
	byHand func()

	// changed is how far each Stack's generation must rise, and sizes what its pod must then have.
	changed map[string]int64
	sizes   map[string]string
	// stuck names the Stacks whose Workspace must be deleted before the operator can go on.
	stuck []string
	// condition is a part of the composite's reason and message.
	condition string
}

// checkRollout follows the procedures of docs/rollout.md, and counts the Stacks' generations.
func checkRollout(t *testing.T, c controlPlane) {
	const (
		requests = "defaults: {storage: {request: 3Gi}}\n"
		caps     = "defaults: {storage: {request: 3Gi, limit: 8Gi, emptyDirSizeLimit: 6Gi}}\n"
		large    = caps + "profiles: [{name: large, match: {names: [billing]}, storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}}]\n"
		skip     = "profiles: [{name: all, skip: true}]\n"
		all      = "release: [{percent: 100}]"

		container = "/spec/workspaceTemplate/spec/podTemplate/spec/containers/0"
	)
	f := newLiveFleet(t, c.Cluster, "fleet")
	followRollout(t, c, f, []rolloutStep{
		{reason: "The fleet exists before the step does.", changed: each(1, "api", "billing", "cache", "docs", "events", "scratch")},
		{reason: "The operator takes each Stack.", byHand: f.addFinalizers, changed: each(1, "scratch")},

		{reason: "Adding the step re-runs nothing.", policy: requests, condition: "Held: Policy from the step's input: 6 workspaces requesting 0 of disk, 6 held"},
		{reason: "A first wave goes by name.", policy: requests + "release: [{match: {names: [a*, b*]}}]", changed: each(1, "api", "billing"), sizes: map[string]string{"api": "3Gi 0 none"}},
		{reason: "The next goes by percent.", policy: requests + "release: [{percent: 55}]", changed: each(1, "cache", "scratch")},
		{reason: "The last takes the rest.", policy: requests + all, changed: each(1, "docs", "events"), condition: "Applied"},
		{reason: "Caps wait once the release is gone.", policy: caps, condition: "it has request 3Gi, and would get request 3Gi, limit 8Gi, share size limit 6Gi"},
		{reason: "They come with a Stack's own change.", policy: caps, branch: "next", changed: each(1, "api"), sizes: map[string]string{"api": "3Gi 8Gi 6Gi"}},
		{reason: "Or with a release.", policy: caps + all, changed: each(1, "billing", "cache", "docs", "events", "scratch")},

		{
			reason: "A profile and a release give one Stack more disk now.", policy: large + "release: [{match: {names: [billing]}}]",
			changed: each(1, "billing"), sizes: map[string]string{"billing": "12Gi 24Gi 20Gi"},
		},
		{reason: "It keeps that when both are gone.", policy: caps, sizes: map[string]string{"billing": "12Gi 24Gi 20Gi"}, condition: "1 held"},
		{
			reason: "So does a patch, to which our sizes give way.", policy: caps, condition: "was set on the live object",
			byHand:  f.patch("cache", `[{op: add, path: /spec/workspaceTemplate/spec/resources, value: {requests: {ephemeral-storage: 20Gi}, limits: {ephemeral-storage: 30Gi}}}]`),
			changed: each(2, "cache"), sizes: map[string]string{"cache": "20Gi 30Gi 30Gi"},
		},
		{
			reason: "They give way to an Operation too, though Crossplane applies for it.", policy: caps,
			byHand:  f.applyAs("ops.crossplane.io/operation/resize", "events", `{resources: {requests: {ephemeral-storage: 20Gi}, limits: {ephemeral-storage: 30Gi}}}`),
			changed: each(2, "events"), sizes: map[string]string{"events": "20Gi 30Gi 30Gi"},
		},
		{
			reason: "An edit of our own value stands too.", policy: caps,
			byHand:  f.patch("docs", `[{op: replace, path: `+container+`/resources/requests/ephemeral-storage, value: 5Gi}]`),
			changed: each(1, "docs"), sizes: map[string]string{"docs": "5Gi 8Gi 6Gi"},
		},
		{
			reason: "A release raises the caps around it.", policy: caps + "release: [{match: {names: [docs]}}]",
			changed: each(1, "docs"), sizes: map[string]string{"docs": "5Gi 10Gi 8Gi"},
		},

		{reason: "Backing out starts with no change.", policy: skip, condition: "6 held"},
		{
			reason: "A release withdraws the defaults in one update, and the operator can go on.", policy: skip + all,
			changed: each(1, "api", "billing", "cache", "docs", "events", "scratch"),
			sizes:   map[string]string{"api": "0 0 none", "cache": "20Gi 30Gi none", "docs": "5Gi 0 none", "scratch": "0 0 none"},
		},
		{
			// A person shares the container of docs, and the operator that of scratch.
			reason:  "Removing the step, with no edit of the generator, needs other managers forgotten and each Workspace deleted.",
			byHand:  f.forgetOtherManagers("docs", "scratch"),
			changed: each(1, "api", "billing", "cache", "docs", "events", "scratch"),
			stuck:   []string{"api", "billing", "cache", "docs", "events", "scratch"},
		},
		{reason: "Later applies work.", branch: "last", changed: each(1, "api")},
	})
}

func followRollout(t *testing.T, c controlPlane, f liveFleet, steps []rolloutStep) {
	xr := example(t, "crossplane/xr.yaml")[0]
	xr.SetNamespace(f.namespace)
	for _, step := range steps {
		if step.byHand != nil {
			c.pause(t, xr)
			step.byHand()
		}
		if step.branch != "" {
			xr = withSpec(t, xr, "branch", step.branch)
		}
		conditions := c.reconcile(t, newComposition(t, "infrastructure", xr.GetKind(), fleetTemplate, step.policy), xr, true)

		f.expect(step.reason, step.changed, step.sizes)
		if diff := cmp.Diff(step.stuck, f.applyWorkspaces()); diff != "" {
			t.Fatalf("%s\nthe Workspaces that are refused: -want, +got:\n%s", step.reason, diff)
		}
		ours := meta.FindStatusCondition(conditions, "WorkspaceDefaults")
		if step.condition != "" && !strings.Contains(ours.Reason+": "+ours.Message, step.condition) {
			t.Fatalf("%s\nwant a condition with %q, got %+v", step.reason, step.condition, ours)
		}
	}
}

// pause stops reconciles until the composite is next applied. One that is under
// way during an edit would apply what it planned before it.
func (c controlPlane) pause(t *testing.T, xr *unstructured.Unstructured) {
	paused := xr.DeepCopy()
	paused.SetAnnotations(map[string]string{"crossplane.io/paused": "true"})
	c.MustApply(t, paused)
	tools.Eventually(t, "the composite to be paused", func(ctx context.Context) (bool, error) {
		live, err := c.Get(ctx, xr)
		return err == nil && strings.Contains(fmt.Sprint(live.Object["status"]), "ReconcilePaused"), err
	})
}

// applyAs applies a part of a Stack's workspace template as another field manager.
func (f liveFleet) applyAs(manager, name, workspace string) func() {
	return func() {
		text := fmt.Appendf(nil, "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {namespace: %s, name: %s}, spec: {workspaceTemplate: {spec: %s}}}", f.namespace, name, workspace)
		_, err := f.c.ApplyAs(f.t.Context(), manager, cluster.Parse(f.t, text)[0])
		f.check(err)
	}
}

// forgetOtherManagers does what the jq command in docs/rollout.md does.
func (f liveFleet) forgetOtherManagers(names ...string) func() {
	return func() {
		for _, name := range names {
			f.check(retry.RetryOnConflict(retry.DefaultRetry, func() error {
				stack, err := f.client().Get(f.t.Context(), name, metav1.GetOptions{})
				f.check(err)
				stack.SetManagedFields(slices.DeleteFunc(stack.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
					return !strings.Contains(entry.Manager, "crossplane")
				}))
				_, err = f.client().Update(f.t.Context(), stack, metav1.UpdateOptions{})
				return err
			}))
		}
	}
}
