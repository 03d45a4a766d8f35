package output

import (
	"io"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// formatVersion rises when a field of the JSON is removed or changes its meaning.
const formatVersion = 1

// jsonFinding is a finding as docs/audit.md describes it.
type jsonFinding struct {
	Code string `json:"code"`
	model.Ref
	Message string `json:"message"`
	// Fix is one line of advice. Any further lines are for a POSIX shell.
	Fix      string        `json:"fix"`
	Severity plan.Severity `json:"severity"`
	Cause    model.Blame   `json:"cause,omitempty"`
	ByHand   bool          `json:"byHand,omitempty"`
}

// JSON writes the whole report.
func JSON(w io.Writer, r *model.Report, kubectl Kubectl) error {
	findings := []jsonFinding{}
	for _, f := range r.Findings {
		fix := strings.Join(append([]string{f.Fix}, kubectl.render(f.Commands)...), "\n")
		findings = append(findings, jsonFinding{f.Code.Name, f.Ref(), f.Message, fix, f.Code.Severity, f.Cause, f.ByHand})
	}
	return report.WriteJSON(w, struct {
		Version int `json:"version"`
		*model.Report
		Findings []jsonFinding `json:"findings"`
	}{formatVersion, r, findings})
}
