package kratix

import (
	"encoding/json"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// statusVersion is the format of our key. Version 1 also had a record of each workspace, and
// a release that expects that must see that it is gone.
const statusVersion = 2

// status is our part of a request's status. It is only a report: nothing is planned by it.
type status struct {
	// The summary at the top is that of the pipeline that ran last.
	summary

	Version   int                `json:"version"`
	Pipelines map[string]summary `json:"pipelines"`
}

// newStatus returns our key after a pipeline has run. Kratix replaces the key whole, so it
// passes on what the request says of the other pipelines.
func newStatus(req request, pipeline string, outcome summary) status {
	var previous status
	_ = json.Unmarshal(req.Status.Ours, &previous) // A damaged report returns when its pipeline next runs.
	s := status{summary: outcome, Version: statusVersion, Pipelines: map[string]summary{}}
	for name, other := range previous.Pipelines {
		if !req.hasRetired(name) {
			s.Pipelines[name] = other
		}
	}
	s.Pipelines[pipeline] = outcome
	return s
}

// summary is what a run tells the request's owner.
type summary struct {
	Message       string   `json:"message"`
	Workspaces    int      `json:"workspaces"`
	DiskRequested string   `json:"diskRequested"`
	Held          int      `json:"held"`
	Holds         []string `json:"holds"`
	Warnings      []string `json:"warnings"`
	Notes         []string `json:"notes"`
}

// summarize describes a run's outcome. If the pipeline is suspended, its output may rightly be empty.
func summarize(run *planner.Run, suspended bool) summary {
	// An empty list is written as one, not as null.
	list := func(messages []string) []string { return append([]string{}, report.Shorten(messages)...) }
	s := summary{
		Message:       run.Totals.String(),
		Workspaces:    run.Totals.Workspaces,
		DiskRequested: storage.Bytes(run.Totals.DiskRequest).String(),
		Held:          run.Totals.Held,
		Holds:         list(run.Holds),
		Warnings:      list(run.Findings.Messages(plan.Warning)),
		Notes:         list(run.Findings.Messages(plan.Note)),
	}
	switch {
	case run.HowToRelease != "":
		s.Message += ". " + run.HowToRelease
	case !run.Totals.Empty():
	case suspended:
		s.Message = "found no workspace in the output yet, as the pipeline is suspended or will retry"
	default:
		s.Message = "found no workspace in the output; this step may be in the wrong place: it must follow the generator in the same Pipeline"
	}
	return s
}
