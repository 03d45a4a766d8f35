package hosts

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

func TestCases(t *testing.T) {
	for _, h := range allHosts(t) {
		for _, c := range cases.All(t) {
			t.Run(h.name+"/"+c.Name, func(t *testing.T) { checkCase(t, h, c) })
		}
	}
}

func checkCase(t *testing.T, h host, c cases.Case) {
	got, err := h.run(t, c.Policy, c.Input)
	if err != nil {
		t.Fatal(err)
	}
	if h.stateless {
		if err := checkOnlyPlaceholders(c.Want, got.object); err != nil {
			t.Errorf("%s\n%v", c.Reason, err)
		}
	} else if diff := cmp.Diff(c.Want, got.object); diff != "" {
		t.Errorf("%s\n-want, +got:\n%s", c.Reason, diff)
	}
	want := slices.Concat(c.Warnings, c.Notes)
	for _, part := range want {
		if !strings.Contains(got.messages, part) {
			t.Errorf("%s\nwant a message with %q, got %q", c.Reason, part, got.messages)
		}
	}
	if got.warned != (len(c.Warnings) > 0) || len(want) == 0 && got.messages != "" {
		t.Errorf("%s\nwant warnings %q and notes %q, got %q", c.Reason, c.Warnings, c.Notes, got.messages)
	}
}

func TestBadPolicyHasTheSameWordsInEveryHost(t *testing.T) {
	policy := cases.Policy("rollout: Later\ndefaults: {storage: {requests: 4Gi, limit: 8GB}}")
	const want = `invalid policy, 3 problems: ` +
		`(1) defaults.storage.limit: "8GB" is not a quantity; did you mean 8G or 8Gi? ` +
		`(2) defaults.storage.requests: unknown field; did you mean "request"? ` +
		`(3) rollout: "Later" is not known; use Immediate or OnChange`
	for _, h := range allHosts(t) {
		if _, err := h.run(t, policy, cases.All(t)[0].Input); err == nil || !strings.HasSuffix(err.Error(), ": "+want) {
			t.Errorf("%s: want an error that ends in\n%s\ngot\n%v", h.name, want, err)
		}
	}
}

func TestMessagesHoldNoValueOfTheObject(t *testing.T) {
	const secret = "hunter2"
	for _, own := range []string{
		"resources: {requests: {ephemeral-storage: " + secret + "}}",
		"resources: " + secret,
		"env: " + secret,
		"{env: [{name: A, value: " + secret + "}], envFrom: [{prefix: " + secret + "}]}",
	} {
		obj := cases.Parse(t, "apiVersion: auto.pulumi.com/v1alpha1\nkind: Workspace\nspec:\n  "+own)
		for _, h := range allHosts(t) {
			got, err := h.run(t, cases.Policy("defaults: {workspaceTemplate: {spec: {env: [{name: A}, {name: B}]}}}"), obj)
			if err != nil || got.messages == "" || strings.Contains(got.messages, secret) {
				t.Errorf("%s on %s: want a message without the value, got %q, %v", h.name, own, got.messages, err)
			}
		}
	}
}
