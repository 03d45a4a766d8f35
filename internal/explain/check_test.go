package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

const (
	badFields      = "defaults: {storage: {limit: 8GB}}"
	flowHeader     = "apiVersion: workspacedefaults.fn.crossplane.io/v1beta1, kind: WorkspaceDefaults, "
	ownedWorkspace = "{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {name: a, namespace: team, " +
		"ownerReferences: [{apiVersion: pulumi.com/v1, kind: Stack, name: a}]}, spec: {resources: {requests: {ephemeral-storage: 0}}}}"
)

func composition(input string) string {
	return pipeline("{step: generate}", "{step: disks, input: {"+flowHeader+input+"}}")
}

func pipeline(steps ...string) string {
	return "{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: c}, spec: {pipeline: [" + strings.Join(steps, ", ") + "]}}"
}

func promise(containers ...string) string {
	return "{apiVersion: platform.kratix.io/v1alpha1, kind: Promise, spec: {workflows: {resource: {configure: [{spec: {containers: [" + strings.Join(containers, ", ") + "]}}]}}}}"
}

func workflow(containers ...string) string {
	return "- {apiVersion: platform.kratix.io/v1alpha1, kind: Pipeline, spec: {containers: [" + strings.Join(containers, ", ") + "]}}"
}

// These are steps of a Composition, or containers of a Promise.
const (
	ourStep      = "{step: disks, functionRef: {name: function-workspace-defaults}, args: [kratix]}"
	templateStep = `{step: render, input: {inline: {template: "apiVersion: pulumi.com/v1\nkind: Stack\nspec: {{ . }}"}}}`
	otherStep    = "{step: other}"

	programGenerator = "{name: pulumi-program-generator, command: [/pulumi-program-generator]}"
	stackGenerator   = "{name: stack, command: [/pulumi-stack-generator]}"
)

func environmentConfig(data string) string {
	return "{apiVersion: apiextensions.crossplane.io/v1beta1, kind: EnvironmentConfig, metadata: {name: e}, data: {" + data + "}}"
}

func partial(manifest string) string {
	return "{apiVersion: kubernetes.crossplane.io/v1alpha2, kind: Object, spec: {managementPolicies: [Observe], forProvider: {manifest: " + manifest + "}}}"
}

func TestCheck(t *testing.T) {
	const empty = "the input has no objects; check the command or the path that gives it"
	generated := stack("a", "", "")
	decorated := created(t, "", generated)
	builtIn := policyOf(t, "")
	for _, c := range []struct {
		reason  string
		request Request
		input   string
		want    string
	}{
		{"A generator that failed prints nothing.", Request{}, "", empty},
		{"Comments are nothing too.", Request{}, "# Source: chart\n---\n", empty},
		{"So is an error message.", Request{}, "error: no such chart\n", empty},
		{"So is what kubectl prints when it finds nothing.", Request{Against: builtIn}, "{apiVersion: v1, kind: List, items: []}", empty},
		{"So is what the API server answers then.", Request{}, "{apiVersion: pulumi.com/v1, kind: StackList, items: []}", empty},
		{"So is a list of such lists.", Request{}, "{apiVersion: v1, kind: List, items: [{apiVersion: pulumi.com/v1, kind: StackList}]}", empty},
		{"An object's kind may end in List.", Request{}, "{apiVersion: example.org/v1, kind: AllowList, metadata: {name: a}}", ""},
		{"Our step passes after the generator.", Request{}, pipeline(templateStep, ourStep, otherStep), ""},
		{"It fails before the generator.", Request{}, pipeline(otherStep, ourStep, templateStep), "1 warning"},
		{"It fails as the first step, whatever follows.", Request{}, pipeline(ourStep, otherStep), "1 warning"},
		{"Loading the environment generates nothing.", Request{}, pipeline("{input: {apiVersion: environmentconfigs.fn.crossplane.io/v1beta1}}", ourStep, otherStep), "1 warning"},
		{"In a Promise it passes after the generator.", Request{}, promise(templateStep, ourStep, otherStep), ""},
		{"And fails before it.", Request{}, promise(otherStep, ourStep, templateStep), "1 warning"},
		{"And as the first container.", Request{}, promise(ourStep, otherStep), "1 warning"},
		{"And between the two containers of a Pulumi Promise.", Request{}, promise(programGenerator, ourStep, "{name: pulumi-stack-generator}"), "1 warning"},
		{"Also if the second is renamed.", Request{}, promise(programGenerator, ourStep, stackGenerator), "1 warning"},
		{"It passes after both.", Request{}, promise(programGenerator, stackGenerator, ourStep), ""},
		{"It passes there in a workflow.yaml.", Request{}, workflow(programGenerator, stackGenerator, ourStep), ""},
		{"And fails between them.", Request{}, workflow(programGenerator, ourStep, stackGenerator), "1 warning"},
		{"An application may have no workspace.", Request{}, "{apiVersion: v1, kind: Service}", ""},
		{"An undecorated object fails.", Request{}, generated, "1 object would get values"},
		{"A decorated one passes.", Request{}, decorated, ""},
		{"It passes whichever policy decorated it.", Request{Policy: policyOf(t, larger)}, decorated, ""},
		{"A note passes.", Request{}, partial(generated), ""},
		{"A warning about the policy fails.", Request{Policy: policyOf(t, "profiles: [{name: a}, {name: b}]")}, decorated, "1 warning"},
		{"A valid policy in the input passes.", Request{}, composition("rollout: OnChange"), ""},
		{"An invalid one fails.", Request{}, composition(badFields), "1 warning"},
		{"A workspace may fill a node.", Request{NodeDisk: storage.Bytes(4 << 30)}, decorated, ""},
		{"It must fit one.", Request{NodeDisk: storage.Bytes(3 << 30)}, generated, "1 object would get values; 1 workspace would fit no node"},
		{"Equal policies pass.", Request{Against: builtIn}, generated, ""},
		{"They pass while a workspace waits.", Request{Policy: policyOf(t, larger+onChange), Against: policyOf(t, larger+onChange)}, decorated, ""},
		{"They fail on a warning.", Request{Against: builtIn}, ownedWorkspace, "1 warning"},
		{"A spec that differs fails, even if it waits.", Request{Policy: policyOf(t, larger+onChange), Against: builtIn}, decorated, "the spec of 1 object would change"},
	} {
		got := ""
		if err := explain(t, c.request, c.input).Check(); err != nil {
			got = strings.TrimPrefix(err.Error(), "check failed: ")
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}

func TestCopies(t *testing.T) {
	const small, large = "defaults: {storage: {request: 1Gi}}", "defaults: {storage: {request: 2Gi}}"
	named := func(name, fields string) string { return "metadata: {name: " + name + "}, " + fields }
	file := func(fields string) string { return "{" + flowHeader + fields + "}" }
	container := func(fields string) string {
		return "{name: ours, args: [kratix, --policy-inline, '" + file(fields) + "']}"
	}
	kratix := func(fields string) string { return promise(otherStep, container(fields)) }
	for _, c := range []struct {
		reason, flag string
		input        []string
		// want holds the line of each copy that differs.
		want []int
	}{
		{"Copies that agree pass.", small, []string{file(small), composition(small), kratix(small), environmentConfig("a: {" + small + "}")}, nil},
		{"Each stale copy fails.", small, []string{composition(large), kratix(small), workflow(otherStep, container(large))}, []int{1, 5}},
		{"Two hosts must agree without --policy too.", "", []string{composition(small), kratix(large)}, []int{3}},
		{"So must a file and an environment.", "", []string{file(small), environmentConfig("a: {" + large + "}")}, []int{3}},
		{"A container that lost its policy differs.", small, []string{promise(otherStep, ourStep)}, []int{1}},
		{"A reference is no copy.", small, []string{composition("fromEnvironment: a"), environmentConfig("a: {" + small + "}")}, nil},
		{"Names tell policies apart.", "", []string{composition(named("a", small)), kratix(named("b", large))}, nil},
		{"Copies of each must still agree.", "", []string{file(named("a", small)), file(named("b", large)), kratix(named("b", small))}, []int{5}},
		{"A copy from before the name is stale.", "", []string{file(named("a", small)), kratix(large)}, []int{3}},
		{"One object's policies differ on purpose.", "", []string{environmentConfig("a: {" + small + "}, b: {" + large + "}")}, nil},
		{"A revision is history.", small, []string{strings.Replace(composition(large), "Composition", "CompositionRevision", 1)}, nil},
	} {
		var request Request
		if c.flag != "" {
			request.Policy = policyOf(t, c.flag)
		}
		r := explain(t, request, c.input...)
		var got []int
		for _, f := range r.Findings {
			got = append(got, f.Line)
			if !strings.Contains(f.Message, "differs in defaults.storage.request from") {
				t.Errorf("%s\ngot %s", c.reason, f)
			}
		}
		if err := r.Check(); !slices.Equal(got, c.want) || (err != nil) != (c.want != nil) {
			t.Errorf("%s\ngot the lines %v and %v, want %v", c.reason, got, err, c.want)
		}
	}
}

func TestFindings(t *testing.T) {
	const shadowed = "profiles: [{name: a}, {name: b}]"
	zero := "workspaceTemplate: {spec: {resources: {requests: {ephemeral-storage: 0}}}}"
	for _, c := range []struct {
		reason, policy string
		input          []string
		// want holds each finding's code, severity, object and line.
		want []string
	}{
		{"A finding names its object.", "", []string{stack("a", "", ""), stack("b", "", zero)}, []string{"ZeroRequest warning Stack team/b 3"}},
		{"A live item of a List has its own line.", "", []string{"apiVersion: v1\nkind: List\nitems:\n- " + created(t, "", stack("a", "", zero))}, []string{"ZeroRequest warning Stack team/a 4"}},
		{"A note is a finding.", "", []string{partial(stack("a", "", ""))}, []string{"PartialObject note Stack team/a 1"}},
		{"A damaged record is one.", "", []string{stack("a", "annotations: {"+record.Annotation+": '{'}", "")}, []string{"UnreadableRecord warning Stack team/a 1"}},
		{
			"A nested workspace is one, beside the others of its document.", "",
			[]string{"{apiVersion: v1, kind: List, items: [{kind: Graph, spec: {template: " + stack("a", "", "") + "}},\n" + stack("b", "", zero) + "]}"},
			[]string{"NestedWorkspace warning Stack team/a 1", "ZeroRequest warning Stack team/b 2"},
		},
		{
			"An encrypted document has only a line.", "",
			[]string{"apiVersion: pulumi.com/v1\nkind: Stack\nspec: {stack: 'ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]'}\nsops: {mac: 'ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]', version: 3.9.0}"},
			[]string{"Encrypted warning  / 1"},
		},
		{"The policy's own has no object.", shadowed, nil, []string{"IneffectivePolicy warning  / 0"}},
		{"It comes once if the policy is in the input too.", shadowed, []string{header + shadowed}, []string{"IneffectivePolicy warning  / 0"}},
		{"Another policy's is about its holder.", "metadata: {name: a}", []string{composition("metadata: {name: b}, " + shadowed)}, []string{"IneffectivePolicy warning Composition /c 1"}},
		{"A policy document is checked.", "", []string{header + badFields}, []string{"InvalidPolicy warning WorkspaceDefaults / 1"}},
		{"So is an environment's, without a header.", "", []string{environmentConfig("a: {" + badFields + "}")}, []string{"InvalidPolicy warning EnvironmentConfig /e 1"}},
		{"Other data there is no policy.", "", []string{environmentConfig("a: {defaults: {region: north}}, b: text")}, nil},
		{
			"It is if a later step says so.", "", []string{environmentConfig("a: {defaults: {region: north}}, b: text"), composition("fromEnvironment: a")},
			[]string{"InvalidPolicy warning EnvironmentConfig /e 1"},
		},
	} {
		r := explain(t, Request{Policy: policyOf(t, c.policy)}, c.input...)
		var text, summary strings.Builder
		if err := errors.Join(r.WriteText(&text), r.WriteSummary(&summary)); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range r.Findings {
			got = append(got, fmt.Sprintf("%s %s %s %s/%s %d", f.Code, f.Severity, f.Kind, f.Namespace, f.Name, f.Line))
			if strings.Count(text.String(), f.Message) != 1 || strings.Count(summary.String(), f.Message) != 1 {
				t.Errorf("%s: want %q once in each of\n%s\n%s", c.reason, f.Message, &text, &summary)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}

func TestPolicyThatDoesNotParse(t *testing.T) {
	_, err := Files(nil, strings.NewReader(header+"profiles: [\n"), Request{Policy: policyOf(t, "")})
	if err == nil {
		t.Error("want an error")
	}
}

func TestEachPodCountsOnce(t *testing.T) {
	a := stack("a", "", "")
	type counts struct{ Workspaces, Changed, Changes, OnNodes, Warnings int }
	for _, c := range []struct {
		reason string
		input  []string
		want   counts
	}{
		{"A Workspace is its Stack's.", []string{a, ownedWorkspace}, counts{1, 1, 1, 1, 0}},
		{"It may come first.", []string{ownedWorkspace, a}, counts{1, 1, 1, 1, 0}},
		{"Without its Stack it stands for the pod.", []string{ownedWorkspace, stack("b", "", "")}, counts{2, 2, 1, 2, 1}},
		{"A Stack in another namespace is another Stack.", []string{ownedWorkspace, strings.Replace(a, "team", "other", 1)}, counts{2, 2, 1, 2, 1}},
		{"A part of a Stack is no workspace.", []string{partial(a), a}, counts{1, 1, 1, 1, 0}},
	} {
		r := explain(t, Request{Policy: policyOf(t, larger), Against: policyOf(t, ""), NodeDisk: storage.Bytes(17 << 30)}, c.input...)
		got := counts{r.Totals.Workspaces, r.Totals.Changed, len(r.Against.Changes), r.Nodes.Unrequested + r.Nodes.Sizes[0].Workspaces, len(r.Warnings)}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}
