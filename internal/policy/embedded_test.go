package policy

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// requesting returns the fields of a policy with that request, in flow style.
func requesting(size string) string { return "defaults: {storage: {request: " + size + "}}" }

func flowPolicy(fields string) string {
	return "{apiVersion: workspacedefaults.fn.crossplane.io/v1beta1, kind: WorkspaceDefaults, " + fields + "}"
}

func composition(inputs ...string) string {
	steps := "{step: generate, functionRef: {name: function-go-templating}, input: {kind: GoTemplate}}"
	for i, input := range inputs {
		steps += fmt.Sprintf(", {step: s%d, functionRef: {name: function-workspace-defaults}, input: %s}", i, input)
	}
	return "{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: c}, spec: {pipeline: [" + steps + "]}}\n"
}

func environmentConfig(data string) string {
	return "{apiVersion: apiextensions.crossplane.io/v1beta1, kind: EnvironmentConfig, metadata: {name: e}, data: {region: north, " + data + "}}\n"
}

func promise(action, container string) string {
	pipeline := "{metadata: {name: p}, spec: {containers: [{name: generate, args: [kratix, update]}, {name: ours, " + container + "}]}}"
	return "{apiVersion: platform.kratix.io/v1alpha1, kind: Promise, metadata: {name: db}, spec: {workflows: {resource: {" + action + ": [" + pipeline + "]}}}}\n"
}

func TestRead(t *testing.T) {
	const (
		next        = "---\n"
		other       = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n"
		notQuantity = `invalid policy: defaults.storage.request: "3GB" is not a quantity; did you mean 3G or 3Gi?`
		noPolicy    = "p.yaml: found no policy; give a WorkspaceDefaults, a Composition or Promise that runs this step, or an EnvironmentConfig"
		container   = `p.yaml:1: Promise db, resource pipeline "p", container "ours": `
	)
	good, bad := flowPolicy(requesting("3Gi")), flowPolicy(requesting("3GB"))
	text := strconv.Quote(header + requesting("3Gi"))
	reference := composition(flowPolicy("fromEnvironment: sizes"))
	pipelines := "[{apiVersion: platform.kratix.io/v1alpha1, kind: Pipeline, spec: {containers: [{args: [kratix, --policy-inline, " + text + "]}]}}]"
	revision := "{apiVersion: platform.kratix.io/v1alpha1, kind: PromiseRevision, spec: {promiseSpec: {workflows: {resource: {configure: " + pipelines + "}}}}}"
	withTemplate := flowPolicy("defaults: {workspaceTemplate: {spec: {image: a}}}")
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		reason, file string
		// want is the request that a Stack gets, or the error.
		want string
	}{
		{"A policy may stand alone.", good, "3Gi"},
		{"Its faults need no line.", bad, "p.yaml: " + notQuantity},
		{"It may be among other objects.", other + next + good, "3Gi"},
		{"An empty file is no policy.", "# later\n", "p.yaml:1: expected one document, but it is empty"},
		{"A stray marker loses no settings.", header + next + requesting("3Gi"), "p.yaml:4: this document has no kind; if it is part of the policy, remove the --- before it"},

		{"A Composition has it as a step's input.", other + next + composition(good), "3Gi"},
		{"The Function may have any name.", strings.Replace(composition(good), "function-workspace-defaults", "disks", 1), "3Gi"},
		{"kubectl prints a List.", "{apiVersion: v1, kind: List, items: [" + composition(good) + "]}", "3Gi"},
		{"A fault names its step.", other + next + composition(bad), `p.yaml:3: Composition c, step "s0": ` + notQuantity},
		{"Copies of one policy are one.", composition(good) + next + promise("configure", "args: [kratix, --policy-inline, "+text+"]"), "3Gi"},
		{
			"Different ones are ambiguous.", composition(good) + next + composition(flowPolicy(requesting("2Gi"))),
			`p.yaml: found different policies in Composition c, step "s0" (line 1) and in Composition c, step "s0" (line 3); give a file with only one`,
		},
		{"A step without input hides its policy.", composition("null"), `p.yaml:1: Composition c, step "s0": has no input, so it uses the server's --policy, or else the built-in values; give that policy instead`},
		{"A Composition may lack the step.", composition(), noPolicy},
		{"The file may be the wrong one.", other, noPolicy},

		{"An environment's policy may have a header.", environmentConfig("sizes: " + good), "3Gi"},
		{"It may lack one.", environmentConfig("sizes: {" + requesting("3Gi") + "}, db: {defaults: {storage: {class: fast}}}"), "3Gi"},
		{"It may be a string.", environmentConfig("sizes: " + text), "3Gi"},
		{"Its key may be all that marks it.", environmentConfig("workspaceDefaults: {}"), "4Gi"},
		{
			"Nothing may mark it.", environmentConfig("sizes: {}"),
			"p.yaml: found no policy: no key under data looks like one; give it apiVersion and kind, or add the Composition that names the key to this file",
		},
		{"A step's reference picks the key.", environmentConfig("sizes: {}, old: "+good) + next + reference, "4Gi"},
		{"A reference needs its EnvironmentConfig.", reference, `p.yaml:1: Composition c, step "s0": takes its policy from the environment key "sizes"; give the EnvironmentConfig that has it`},
		{"A server's policy is in a ConfigMap.", "{apiVersion: v1, kind: ConfigMap, data: {notes: about WorkspaceDefaults, policy.yaml: " + text + "}}", "3Gi"},

		{"A Promise has it in args.", promise("configure", "args: [kratix, --policy-inline, "+text+"]"), "3Gi"},
		{"It may be joined to its flag.", promise("configure", "command: [/function, kratix], args: ["+strconv.Quote("--policy-inline="+good)+"]"), "3Gi"},
		{"Kubernetes expands a variable.", promise("configure", "args: [kratix, --policy-inline, $(P)], env: [{name: P, value: "+text+"}]"), "3Gi"},
		{"Without a flag, the built-in values apply.", promise("configure", "args: [kratix]"), "4Gi"},
		{
			"A variable may come from the cluster.", promise("configure", "args: [kratix, --policy-inline, $(P)], env: [{name: P, valueFrom: {configMapKeyRef: {}}}]"),
			container + "takes its policy from the variable P, whose value the Promise does not show; give that policy instead",
		},
		{"A mounted file cannot be seen.", promise("configure", "args: [kratix, --policy, /etc/p]"), container + "reads its policy from /etc/p in the container; give that policy instead"},
		{"A flag may have lost its value.", promise("configure", "args: [kratix, --policy-inline]"), container + "invalid policy: line 1 of its text: expected one document, but it is empty"},
		{"A PromiseRevision has a Promise's spec.", revision, "3Gi"},
		{"Copies may have a template.", composition(withTemplate) + next + withTemplate, "4Gi"},
		{"A delete workflow reads no policy.", promise("delete", "args: [kratix]") + next + good, "3Gi"},
	} {
		if err := os.WriteFile("p.yaml", []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := Read("p.yaml")
		got := fmt.Sprint(err)
		if err == nil {
			got = p.Select(Stack, subjectOf("a", "b", nil)).Settings.Storage.Request.String()
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}

// The example is how people really write such an object.
func TestReadExample(t *testing.T) {
	p, err := Read("../../example/crossplane-environment/environmentconfig.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Select(Stack, subjectOf("a", "b", nil)).Settings.Storage.Request.String(); got != "3Gi" {
		t.Errorf("want a request of 3Gi, got %s", got)
	}
}
