package planner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

const sample = `{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {name: a},
  spec: {image: "é", pulumiLogLevel: 3, stacks: [{create: true, ratio: 0.5, unset: null}, null], podTemplate: {spec: {containers: []}}}}`

// versionOne is frozen: clusters hold such records. If a change makes these
// tests fail, it needs a new version and a reader for this one.
const versionOne = `{"v":1,"spec":"aacc9be6c69c42954004ff418547f25f","added":[` +
	`["spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],` +
	`["spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],` +
	`["spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}`

func target(t *testing.T) Target {
	return Find(object.FromGo(cases.Parse(t, sample)), Scope{})[0]
}

func TestWritesVersionOne(t *testing.T) {
	if diff := cmp.Diff(versionOne, target(t).Plan(policy.BuiltIn(), Observed(nil)).Annotation); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestReadsRecords(t *testing.T) {
	for reason, c := range map[string]struct {
		record      string
		wantRequest int64
	}{
		"Version 1 holds an unchanged spec.":         {versionOne, 1 << 30},
		"Another hash means that the spec changed.":  {`{"v":1,"spec":"other"}`, 4 << 30},
		"A later version counts as unchanged.":       {`{"v":2,"spec":"other"}`, 1 << 30},
		"So does a record that is no JSON.":          {"{", 1 << 30},
		"So does one with a path that has no steps.": {strings.Replace(versionOne, "[[", "[[],[", 1), 1 << 30},
		"So does one with a step of the wrong type.": {strings.Replace(versionOne, "[[", "[[1,", 1), 1 << 30},
	} {
		live := cases.Parse(t, fmt.Sprintf(
			"{kind: Workspace, metadata: {annotations: {%s: %q}}, spec: {podTemplate: {spec: {containers: [{name: pulumi, resources: {requests: {ephemeral-storage: 1Gi}}}]}}}}",
			record.Annotation, c.record))
		if got := target(t).Plan(policy.BuiltIn(), Observed(object.FromGo(live))).Pod.Request(); got != c.wantRequest {
			t.Errorf("%s\ngot a request of %d bytes, want %d", reason, got, c.wantRequest)
		}
	}
}
