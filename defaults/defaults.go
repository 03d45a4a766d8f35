// Package defaults adds storage defaults to Pulumi Stacks and Workspaces and to
// DevWorkspaces, and opts Karpenter NodePools in to terminate-first drift. It is
// for controllers that generate such objects, and gives the same result as the
// Crossplane function, the Kratix step and the command line.
//
// It sees no live objects, so it holds nothing back: a policy's rollout has no
// effect here.
package defaults

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// Policy says what to add. It is safe for concurrent use. The zero Policy holds
// the built-in values.
type Policy struct {
	policy *policy.Policy
}

// Load checks a WorkspaceDefaults document, in YAML or JSON. Its error lists
// every problem with its field path.
func Load(document []byte) (*Policy, error) {
	p, err := policy.Parse("policy", document)
	if err != nil {
		return nil, err
	}
	return &Policy{policy: p}, nil
}

// Result says what a policy adds to an object.
type Result struct {
	// Added lists the values in the order added.
	Added []Addition
	// Warnings are faults that someone should mend, such as a field that cannot
	// be read. Each names its object.
	Warnings []string
	// Notes say why values were withheld from an object that is not at fault.
	Notes []string
}

// Addition is one value that a policy adds.
type Addition struct {
	// Path is the place, for people: spec.volumes[name=share].emptyDir.sizeLimit.
	Path string
	// Value has the types of an unstructured object's fields.
	Value any
	// Layer is "built-in", "defaults", "profile NAME" or "nodePools[INDEX]".
	Layer  string
	Reason string
}

// Decorate adds the missing values to obj, in place. Pass the Object field of an
// Unstructured, with its name and namespace set if profiles match on them.
//
// obj may also be a List, or a provider-kubernetes Object. One of any other
// kind is left alone; so is one whose fields cannot be read, with a warning.
// Maps and lists inside obj are copied before they are added to, so those that
// it shares with other objects stay as they are.
func (p *Policy) Decorate(obj map[string]any) Result {
	result, edits := p.plan(obj)
	for _, edit := range edits {
		apply(obj, edit)
	}
	return result
}

// Plan returns what Decorate would, and changes nothing.
func (p *Policy) Plan(obj map[string]any) Result {
	result, _ := p.plan(obj)
	return result
}

// plan returns what to tell the caller, and the edits that Decorate makes.
func (p *Policy) plan(obj map[string]any) (Result, []object.Edit) {
	checked := p.policy
	if checked == nil {
		checked = policy.BuiltIn()
	}
	var result Result
	var edits []object.Edit
	run := planner.NewRun(checked, planner.Scope{})
	for r := range run.Plan(planner.Document{Root: object.FromGo(obj), Subject: planner.Target.Subject}) {
		edits = append(edits, r.Edits()...)
		for _, d := range r.Decisions {
			if d.Outcome == plan.Added {
				path := slices.Concat(r.Path, d.Path)
				result.Added = append(result.Added, Addition{Path: path.String(), Value: object.ToGo(d.Value), Layer: string(d.Layer), Reason: d.Reason})
			}
		}
	}
	result.Warnings, result.Notes = run.Findings.Messages(plan.Warning), run.Findings.Messages(plan.Note)
	return result, edits
}
