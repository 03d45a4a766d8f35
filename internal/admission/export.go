package admission

import (
	"bytes"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cel"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// The limits on what a cluster takes.
const (
	// maxExpression is the most characters that the API server parses in one expression.
	maxExpression = 100_000
	// maxObject leaves a little of the 256 KiB that an object's annotations may
	// hold. kubectl apply keeps a copy of the whole object there, as JSON.
	maxObject = 250 << 10
)

// Options say what to export.
type Options struct {
	// APIVersion is the version of admissionregistration.k8s.io to write.
	APIVersion string
	// Kinds names the workspace kinds whose pods are sized.
	Kinds []string
}

// document is the input of manifest.yaml.tmpl: one kind's admission policy and its binding.
type document struct {
	kind
	Version string
	// FindsOwner makes the API server hand the policy each object of the kind in the pod's namespace.
	FindsOwner bool
	// Idle leaves the kind's pods to the policy for Stacks. The objects are still
	// written, so that applying the output replaces an earlier version of them.
	Idle       bool
	Variables  []cel.Variable
	Patch      string
	SizedLabel string
}

//go:embed manifest.yaml.tmpl
var manifestText string

// Export returns a MutatingAdmissionPolicy and a binding for each kind, as YAML.
func Export(p *policy.Policy, o Options) ([]byte, error) {
	var out []byte
	for _, d := range documents(p, o) {
		text, err := d.render()
		if err != nil {
			return nil, fmt.Errorf("cannot write the admission policy for %ss: %w", d.Name, err)
		}
		out = append(out, text...)
	}
	return out, nil
}

// RequiredCRDs names the CRDs of the kinds in which the export looks owners up. An API
// server that lacks one logs an error every second.
func RequiredCRDs(p *policy.Policy, o Options) []string {
	var names []string
	for _, d := range documents(p, o) {
		if d.FindsOwner {
			names = append(names, d.Resource+"."+path.Dir(d.APIVersion))
		}
	}
	return names
}

// documents returns what to write for each of the chosen kinds.
func documents(p *policy.Policy, o Options) []document {
	// Only a pod's owner says whether it is a Stack's or a bare Workspace's.
	stacks := p.SelectCEL(policy.Stack)
	pulumiAlike := slices.Contains(o.Kinds, policy.Stack.Name) && slices.Contains(o.Kinds, policy.Workspace.Name) &&
		!stacks.ReadsLabels && slices.Equal(stacks.Variables, p.SelectCEL(policy.Workspace).Variables)

	var list []document
	for _, k := range kinds {
		if !slices.Contains(o.Kinds, k.Name) {
			continue
		}
		profile := p.SelectCEL(k.Kind)
		list = append(list, document{
			kind:       k,
			Version:    o.APIVersion,
			FindsOwner: profile.ReadsLabels || k.Pods == pulumiPods && !pulumiAlike,
			Idle:       pulumiAlike && k.Kind == policy.Workspace,
			Variables:  variables(k, profile),
			Patch:      patch,
			SizedLabel: Label,
		})
	}
	return list
}

// render writes the document, unless a cluster would refuse it for its size.
func (d document) render() ([]byte, error) {
	const advice = "merge profiles, or match by globs or labels in place of long lists"
	for _, v := range d.Variables {
		if len(v.Expression) > maxExpression {
			return nil, fmt.Errorf("the CEL of %s has %d characters, and the API server takes at most %d; %s", v.Name, len(v.Expression), maxExpression, advice)
		}
	}
	var text bytes.Buffer
	manifest := template.Must(template.New("manifest").Funcs(template.FuncMap{"literal": literal}).Parse(manifestText))
	if err := manifest.Execute(&text, d); err != nil {
		return nil, err
	}
	// This reads only the first object, which is the policy.
	stored, err := yaml.YAMLToJSON(text.Bytes())
	if err != nil {
		return nil, err
	}
	if len(stored) > maxObject {
		return nil, fmt.Errorf("it takes %d bytes, and kubectl apply has room for %d; %s", len(stored), maxObject, advice)
	}
	return text.Bytes(), nil
}

// variables returns a policy's CEL variables. Each may read only those before it.
func variables(k kind, profile policy.ProfileCEL) []cel.Variable {
	list := []cel.Variable{{
		Name:       "name",
		Comment:    "What profiles match: the name of the pod's owner, and any labels that they need.",
		Expression: "object.metadata.labels[" + cel.Quote(k.Pods.NameLabel) + "]",
	}}
	if profile.ReadsLabels {
		list = append(list, cel.Variable{Name: "labels", Expression: "params.metadata.?labels.orValue({})"})
	}
	return slices.Concat(list, profile.Variables, []cel.Variable{k.Pods.Container}, storage.CEL(), patchVariables)
}

// literal writes an expression as a YAML literal block, in which nothing needs escaping.
func literal(indent int, expression string) string {
	return strings.ReplaceAll("|-\n"+expression, "\n", "\n"+strings.Repeat(" ", indent))
}
