// Package batch plans the documents of manifest files. It joins the planner to
// the file code for decorate, explain and the Kratix step.
package batch

import (
	"fmt"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Run is one pass over some files. It implements manifest.Planner.
type Run struct {
	Policy *policy.Policy
	Scope  planner.Scope
	// Inspect, if set, sees each result, which is valid only during the call.
	Inspect func(manifest.Document, planner.Result)

	Totals report.Totals
	// Warnings and Notes start with file, line and object.
	Warnings []string
	Notes    []string
	// Unread holds those of the warnings that are about a whole document.
	Unread []string
}

// APIGroups implements manifest.Planner.
func (r *Run) APIGroups() []string {
	return append(planner.APIGroups(), planner.ResourceListGroup)
}

// Warn implements manifest.Planner.
func (r *Run) Warn(file string, line int, message string) {
	warning := fmt.Sprintf("%s:%d: %s", file, line, message)
	r.Warnings, r.Unread = append(r.Warnings, warning), append(r.Unread, warning)
}

// Plan implements manifest.Planner.
func (r *Run) Plan(doc manifest.Document) ([]object.Edit, error) {
	p, krm := r.Policy, planner.IsResourceList(doc.Root)
	if krm {
		var err error
		if p, err = functionConfig(doc, p); err != nil {
			return nil, err
		}
	}
	var edits []object.Edit
	var krmResults []object.Node
	// A List's edits are all held at once, so equal ones share their value.
	latest := map[string]object.Node{}
	for _, target := range planner.Find(doc.Root, r.Scope) {
		result := target.Plan(p)
		for _, edit := range result.Edits() {
			if last := latest[edit.Key]; object.Equal(last, edit.Value) {
				edit.Value = last
			}
			latest[edit.Key] = edit.Value
			edits = append(edits, edit)
		}
		r.Totals.Count(result)
		if r.Inspect != nil {
			r.Inspect(doc, result)
		}
		if len(result.Warnings)+len(result.Notes) == 0 {
			continue
		}
		subject := fmt.Sprintf("%s:%d: %s", doc.File, doc.LineOf(target.Object), result)
		r.Warnings = append(r.Warnings, report.About(subject, result.Warnings)...)
		r.Notes = append(r.Notes, report.About(subject, result.Notes)...)
		if krm {
			krmResults = append(krmResults, resultsOf(result)...)
		}
	}
	return append(edits, resultEdits(doc.Root, krmResults)...), nil
}

// Messages returns the warnings and notes as lines for a terminal or log.
func (r *Run) Messages() []string {
	return append(report.About("warning", r.Warnings), report.About("note", r.Notes)...)
}
