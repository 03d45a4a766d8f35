package planner

import (
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

func TestNestedWorkspaces(t *testing.T) {
	const stack = "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: a}, spec: {stack: dev}}"
	const ours = "{functionRef: {name: function-workspace-defaults}}"
	generating := func(base string) string {
		return "{input: {apiVersion: pt.fn.crossplane.io/v1beta1, resources: [{base: " + base + "}]}}"
	}
	pipeline := func(steps ...string) string {
		return "{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, spec: {pipeline: [" + strings.Join(steps, ", ") + "]}}"
	}
	composition := func(step string) string { return pipeline(generating(stack), "{"+step+"}") }
	promise := func(container string) string {
		return "{apiVersion: platform.kratix.io/v1alpha1, kind: Promise, spec: {dependencies: [" + stack + "], workflows: {resource: {configure: [{spec: {containers: [{" + container + "}]}}]}}}}"
	}
	for reason, c := range map[string]struct {
		policy, doc string
		// where is the path in the warning, or empty if there must be none.
		where string
	}{
		"Any wrapper hides a workspace.":             {"", "{kind: Release, spec: {values: {extra: [" + stack + "]}}}", "spec.values.extra[0]"},
		"Also one in a List.":                        {"", "{apiVersion: v1, kind: List, items: [{kind: Template, objects: [" + stack + "]}]}", "items[0].objects[0]"},
		"A Composition without our step does too.":   {"", composition("functionRef: {name: other}"), "spec.pipeline[0].input.resources[0].base"},
		"So does such a Promise.":                    {"", promise("image: other"), "spec.dependencies[0]"},
		"Our step is known by its Function's name.":  {"", composition("functionRef: {name: function-workspace-defaults}"), ""},
		"Or by its input.":                           {"", composition("functionRef: {name: disk}, input: {kind: WorkspaceDefaults}"), ""},
		"Our step sees what is in an Object.":        {"", pipeline(generating(wrap(stack, "null")), ours), ""},
		"It does not see into other objects.":        {"", pipeline(generating("{apiVersion: helm.crossplane.io/v1beta1, kind: Release, spec: {a: "+stack+"}}"), ours), "spec.pipeline[0].input.resources[0].base.spec.a"},
		"Nor what a later step generates.":           {"", pipeline(ours, generating(stack)), "spec.pipeline[1].input.resources[0].base"},
		"No pipeline sees a Promise's dependencies.": {"", promise("image: disk, args: [kratix]"), "spec.dependencies[0]"},
		"A reference is no workspace.":               {"", "{kind: Usage, spec: {of: {apiVersion: pulumi.com/v1, kind: Stack, name: a}}}", ""},
		"Nor is a report in a status.":               {"", "{kind: Report, status: {seen: " + stack + "}}", ""},
		"One that the policy skips needs nothing.":   {skipAll, "{kind: Release, spec: {a: " + stack + "}}", ""},
	} {
		run := NewRun(load(t, c.policy), Scope{})
		for result := range run.Plan(Document{Root: parse(t, c.doc), Subject: Target.Subject}) {
			t.Errorf("%s\n%s was planned", reason, result.Target)
		}
		warnings := strings.Join(run.Findings.Messages(plan.Warning), "\n")
		if c.where == "" && warnings != "" || c.where != "" && !strings.Contains(warnings, "at "+c.where+";") {
			t.Errorf("%s\ngot warnings %q", reason, warnings)
		}
	}
}
