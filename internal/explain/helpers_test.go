package explain

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

const header = "apiVersion: workspacedefaults.fn.crossplane.io/v1beta1\nkind: WorkspaceDefaults\n"

func policyOf(t *testing.T, fields string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse("policy", []byte(header+fields))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// stack returns a Stack in namespace team, with more fields of metadata and spec.
func stack(name, metadata, spec string) string {
	return "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: " + name + ", namespace: team, " + metadata + "}, spec: {stack: dev, " + spec + "}}"
}

// explain reports on documents that come on stdin, one a line.
func explain(t *testing.T, req Request, docs ...string) *Report {
	t.Helper()
	if req.Policy == nil {
		req.Policy = policy.BuiltIn()
	}
	r, err := Files(nil, strings.NewReader(strings.Join(docs, "\n---\n")), req)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func parse(t *testing.T, text string) object.Node {
	t.Helper()
	var doc any
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	return object.FromGo(doc)
}

// reconcile is a stand-in for Crossplane and the function. It returns the live
// object that a generated one becomes. live is empty for a new one.
func reconcile(t *testing.T, p *policy.Policy, generated, live string) (next string, result planner.Result) {
	t.Helper()
	var observed object.Node
	if live != "" {
		observed = parse(t, live)
	}
	result = planner.Find(parse(t, generated), planner.Scope{})[0].Plan(p, planner.Observed(observed))
	applied := object.NewDraft(result.Decorated())
	applied.Add(object.NewPath("metadata", "uid"), object.NewString("1234"))
	applied.Add(object.NewPath("metadata", "annotations", record.Annotation), object.NewString(result.Annotation))
	data, err := json.Marshal(object.ToGo(applied))
	if err != nil {
		t.Fatal(err)
	}
	return string(data), result
}

// created returns the live object that a generated one first becomes under a policy.
func created(t *testing.T, fields, generated string) string {
	t.Helper()
	live, _ := reconcile(t, policyOf(t, fields), generated, "")
	return live
}
