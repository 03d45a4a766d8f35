// Package manifesttest has a stand-in planner for tests of the file handling.
package manifesttest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// Planner adds the same values to each document, or to each item of a list.
type Planner struct {
	// Add maps paths such as "spec.volumes.0.name" to the values to put there
	// if there is none. A last step of "+" appends to a list.
	Add object.Node
	// Seen and Warnings record documents and items, as "file:line" and "file:line: message".
	Seen, Warnings []string
	// Others records the documents that are not ours.
	Others []string
}

// NewPlanner returns a planner whose Add is given in YAML.
func NewPlanner(add string) *Planner {
	root, err := manifest.ParseOne("additions", []byte(add))
	if err != nil {
		panic(err)
	}
	return &Planner{Add: root}
}

// APIGroups implements manifest.Planner.
func (*Planner) APIGroups() []string { return []string{"pulumi.com", "auto.pulumi.com"} }

// Decorates implements manifest.Planner.
func (*Planner) Decorates(root object.Node) bool {
	return slices.ContainsFunc(object.Read(root).Field("items").Items(), func(item *object.Cursor) bool { return isStack(item.Node()) })
}

// isStack is true of anything in Pulumi's API groups.
func isStack(n object.Node) bool {
	return strings.Contains(object.StringAt(n, "apiVersion"), "pulumi.com/")
}

// Warn implements manifest.Planner.
func (p *Planner) Warn(file string, line int, _ plan.Code, message string) {
	p.Warnings = append(p.Warnings, fmt.Sprintf("%s:%d: %s", file, line, message))
}

// Plan implements manifest.Planner.
func (p *Planner) Plan(doc manifest.Document) ([]object.Edit, error) {
	if !doc.Ours {
		p.Others = append(p.Others, fmt.Sprintf("%s:%d", doc.File, doc.Line))
		return p.edits(doc.Root), errors.New("not ours to judge")
	}
	p.Seen = append(p.Seen, fmt.Sprintf("%s:%d", doc.File, doc.Line))
	if doc.Partial != "" {
		return nil, nil
	}
	if object.StringAt(doc.Root, "kind") != "List" {
		return p.edits(doc.Root), nil
	}
	var edits []object.Edit
	items := doc.Root.Get("items")
	for i := range items.Len() {
		if !isStack(items.Index(i)) {
			continue
		}
		p.Seen = append(p.Seen, fmt.Sprintf("%s:%d", doc.File, doc.LineOf(items.Index(i))))
		for _, edit := range p.edits(items.Index(i)) {
			edit.Parent = append(object.NewPath("items").At(i), edit.Parent...)
			edits = append(edits, edit)
		}
	}
	return edits, nil
}

// edits returns the additions to one object.
func (p *Planner) edits(root object.Node) []object.Edit {
	draft := object.NewDraft(root)
	for _, spelled := range p.Add.Keys() {
		var path object.Path
		for step := range strings.SplitSeq(spelled, ".") {
			i, err := strconv.Atoi(step)
			switch {
			case err == nil:
				path = path.At(i)
			case step == "+":
				path = path.At(len(object.Read(draft).Follow(path).Items()))
			default:
				path = path.Key(step)
			}
		}
		draft.Add(path, p.Add.Get(spelled))
	}
	return draft.Edits()
}
