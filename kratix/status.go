package kratix

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// statusVersion is the format of the records in a status. They are stored data:
// docs/formats.md gives the format. A field may be added only if an older release can
// do without it. Any other change needs a new version, and a reader for this one.
const statusVersion = 1

// status is our part of a request's status. Kratix replaces it whole, so each
// pipeline passes on what the others wrote.
type status struct {
	// The summary at the top is that of the pipeline that ran last.
	summary

	// Version is 0 in a status from a release that kept no records.
	Version int `json:"version,omitempty"`
	// Unrecorded says that some pipeline may have added defaults without keeping a record.
	Unrecorded bool `json:"unrecorded,omitempty"`
	// Pipelines holds a pipelineStatus by name. They stay encoded, so that a
	// damaged one affects no other.
	Pipelines map[string]json.RawMessage `json:"pipelines,omitempty"`
	// Left holds a record of the workspaces that have left their pipeline while the workflow
	// is under way. A later pipeline may ship them.
	Left json.RawMessage `json:"left,omitempty"`
}

// pipelineStatus is what one pipeline reports and remembers.
type pipelineStatus struct {
	summary
	record
}

// record lists some workspaces with what they were given.
type record struct {
	// Entries is nil if it is unknown what the pipeline has shipped.
	Entries []recordEntry `json:"record,omitzero"`
	// After is the time of the workflow's last success when the record was written. While
	// the request shows the same time, that run of the workflow is still under way.
	After string `json:"after,omitempty"`
}

// recordEntry remembers what one workspace was given.
type recordEntry struct {
	// Workspace is its kind, namespace and name.
	Workspace string `json:"workspace"`
	planner.Stored

	// Taken says that another pipeline has shipped the workspace since, and has a newer entry.
	Taken bool `json:"taken,omitempty"`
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
	case !run.Totals.Empty():
	case suspended:
		s.Message = "found no workspace in the output yet, as the pipeline is suspended or will retry"
	default:
		s.Message = "found no workspace in the output; this step may be in the wrong place: it must follow the generator in the same Pipeline"
	}
	return s
}

// decodeStatus reads our key of a status. It returns the zero status if there is none.
func decodeStatus(encoded json.RawMessage) (status, error) {
	var s status
	if encoded == nil {
		return s, nil
	}
	if json.Unmarshal(encoded, &s) != nil || s.Version == 0 && s.Pipelines != nil {
		return status{}, errDamaged
	}
	if s.Version != 0 && s.Version != statusVersion {
		return status{}, fmt.Errorf("has version %d, which this release does not know", s.Version)
	}
	return s, nil
}

var errDamaged = errors.New("is damaged")

// decodePipeline reads a pipeline's part of a status. It returns the zero value if there is none.
func decodePipeline(encoded json.RawMessage) (pipelineStatus, error) {
	var p pipelineStatus
	incomplete := func(e recordEntry) bool { return e.Spec == "" }
	if encoded != nil && (json.Unmarshal(encoded, &p) != nil || slices.ContainsFunc(p.Entries, incomplete)) {
		return pipelineStatus{}, errDamaged
	}
	return p, nil
}

// encode returns a part of our status as JSON. It has only strings and numbers, which
// always marshal.
func encode[T status | pipelineStatus | record | recordEntry](part T) json.RawMessage {
	encoded, _ := json.Marshal(part)
	return encoded
}
