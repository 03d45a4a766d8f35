// Package decorate joins the planner to the code that reads manifest files. It
// serves the decorate and explain commands, and the Kratix step.
package decorate

import (
	"io"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Run is one pass over some files. It implements manifest.Planner.
type Run struct {
	*planner.Run
	// HistoryOf, if set, returns the history of a file's workspaces. Each then gets a record.
	HistoryOf func(file string) planner.History
	// NotesNoHolds asks for a note if the policy says OnChange, which this run cannot honour.
	NotesNoHolds bool
	// Inspect, if set, sees each result, which is valid only during the call.
	Inspect func(manifest.Document, planner.Result)
}

// NewRun starts a pass. Profiles see namespace for objects that have none.
func NewRun(p *policy.Policy, namespace string) *Run {
	return &Run{Run: planner.NewRun(p, planner.Scope{Namespace: namespace})}
}

// APIGroups implements manifest.Planner.
func (r *Run) APIGroups() []string {
	return append(planner.APIGroups(), planner.ResourceListGroup)
}

// Decorates implements manifest.Planner.
func (r *Run) Decorates(root object.Node) bool { return planner.Decorates(root) }

// Warn implements manifest.Planner.
func (r *Run) Warn(file string, line int, code plan.Code, message string) {
	r.Findings = append(r.Findings, plan.Finding{Code: code, Subject: plan.Subject{File: file, Line: line}, Message: message})
}

// Plan implements manifest.Planner.
func (r *Run) Plan(doc manifest.Document) ([]object.Edit, error) {
	krm := planner.IsResourceList(doc.Root)
	if krm {
		own, err := functionConfig(doc, r.Policy())
		if err != nil {
			return nil, err
		}
		defer r.Use(r.Policy())
		r.Use(own)
	}
	subject := func(t planner.Target) plan.Subject { return Subject(doc, t) }
	var history planner.History
	if r.HistoryOf != nil {
		history = r.HistoryOf(doc.File)
	}
	var edits []object.Edit
	var krmResults []object.Node
	// A List's edits are all held at once, so equal ones share their value.
	latest := map[string]object.Node{}
	for result := range r.Run.Plan(planner.Document{Root: doc.Root, Subject: subject, History: history, Partial: doc.Partial}) {
		for _, edit := range result.EditsWithRecord() {
			if object.Equal(latest[edit.Key], edit.Value) {
				edit.Value = latest[edit.Key]
			}
			latest[edit.Key] = edit.Value
			edits = append(edits, edit)
		}
		if result.IsWorkspace() {
			r.noteNoHolds()
		}
		if r.Inspect != nil {
			r.Inspect(doc, result)
		}
		if krm {
			krmResults = append(krmResults, resultsOf(result)...)
		}
	}
	return append(edits, resultEdits(doc.Root, krmResults)...), nil
}

// noteNoHolds says once that the policy asks for holds which this run cannot give.
func (r *Run) noteNoHolds() {
	if r.NotesNoHolds && r.Policy().AsksForHolds() {
		r.Findings = append(r.Findings, plan.Finding{Code: plan.NoRecord, Message: "rollout OnChange holds nothing back here, so every workspace gets today's defaults; " +
			"only the Crossplane function and the Kratix step can hold one"})
		r.NotesNoHolds = false
	}
}

// Subject returns an object of a document, with its file and line, as the subject of a finding.
func Subject(doc manifest.Document, t planner.Target) plan.Subject {
	s := t.Subject()
	s.File, s.Line = doc.File, doc.LineOf(t.Object)
	return s
}

// Log prints the run's warnings, notes and holds, and then the files that it changed.
func (r *Run) Log(w io.Writer, changed []string) {
	for _, severity := range []plan.Severity{plan.Warning, plan.Note} {
		for _, message := range r.Findings.Messages(severity) {
			report.Linef(w, "%s: %s", severity, message)
		}
	}
	for _, hold := range r.Holds {
		report.Linef(w, "held: %s", hold)
	}
	for _, path := range changed {
		report.Linef(w, "decorated %s", path)
	}
}
