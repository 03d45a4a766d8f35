// Package kratix is the Kratix pipeline step.
package kratix

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/workspace-defaults/function-workspace-defaults/internal/decorate"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/files"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Step is one run of the pipeline step.
type Step struct {
	// OutputDir holds what earlier steps generated.
	OutputDir string
	// MetadataDir holds status.yaml. If it is empty, no status is written.
	MetadataDir string
	// Action and WorkflowType are Kratix's KRATIX_WORKFLOW_ACTION and KRATIX_WORKFLOW_TYPE.
	Action       string
	WorkflowType string
	// PolicyFile or PolicyInline gives the policy. With neither, the built-in one applies.
	PolicyFile   *string
	PolicyInline *string
	// InputDir holds the request, in object.yaml. If it is empty, nothing is held back.
	InputDir string
	// Pipeline is Kratix's KRATIX_PIPELINE_NAME, and DryRun its KRATIX_DRY_RUN.
	Pipeline string
	DryRun   bool
}

// Run decorates the output directory in place, and writes its messages to log.
func (s Step) Run(log io.Writer) error {
	// We don't even read the policy, as a bad one must not stop a deletion.
	if s.Action == "delete" {
		fmt.Fprintln(log, "nothing to do: Kratix discards the output of a delete workflow")
		return nil
	}
	p, err := policy.FromFlags(s.PolicyFile, s.PolicyInline)
	if err != nil {
		return err
	}
	if err := checkDir(s.OutputDir, "--output-dir"); err != nil {
		return err
	}
	file, ledger, err := s.readStatus()
	if err != nil {
		return err
	}

	run := decorate.NewRun(p, "")
	if ledger != nil {
		run.History, run.Inspect = ledger.past, ledger.remember
	} else {
		run.History, run.WhyNoHolds = planner.Unheld, "as there is no request whose status could keep a record"
	}
	changes, err := files.Plan([]string{s.OutputDir}, run)
	if err != nil {
		return err
	}
	// The status is written first, as a restarted step needs the record to recognise its own output.
	outcome, err := s.writeStatus(file, ledger, run.Run)
	if err != nil {
		return err
	}
	changed, err := changes.Write()
	if err != nil {
		return err
	}
	run.Log(log, changed)
	report.Linef(log, "%s", outcome.Message)
	return nil
}

// readStatus returns status.yaml and the pipeline's record. Either is nil if the run keeps none.
func (s Step) readStatus() (*statusFile, *ledger, error) {
	// A Promise's status takes no key of ours.
	if s.WorkflowType == "promise" || s.MetadataDir == "" {
		return nil, nil, nil
	}
	if err := checkDir(s.MetadataDir, "--metadata-dir"); err != nil {
		return nil, nil, err
	}
	file, err := readStatusFile(filepath.Join(s.MetadataDir, "status.yaml"))
	if err != nil || s.InputDir == "" {
		return file, nil, err
	}
	req, err := readRequest(s.InputDir)
	if err != nil {
		return nil, nil, err
	}
	return file, newLedger(cmp.Or(s.Pipeline, "default"), req, file, s.DryRun), nil
}

// writeStatus sums up the run, and stores that with the record. The record's faults are
// reported only if the policy holds changes back, as nothing else reads it.
func (s Step) writeStatus(file *statusFile, l *ledger, run *planner.Run) (summary, error) {
	suspended := s.MetadataDir != "" && isSuspended(s.MetadataDir)
	if l != nil {
		faults := l.close(!suspended && !s.DryRun)
		if run.Policy().Rollout == policy.OnChange {
			run.Findings = append(run.Findings, faults...)
		}
	}

	outcome := summarize(run, suspended)
	switch {
	case file == nil:
		return outcome, nil
	case l == nil:
		return outcome, file.write(status{summary: outcome})
	case l.isWritten():
		return outcome, nil
	}
	return outcome, file.write(l.status(outcome))
}

// checkDir fails unless path is a directory. Its error names the flag that sets it.
func checkDir(path, flag string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: no such directory; outside a Kratix pipeline, name one with %s", path, flag)
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", flag, err)
	case !info.IsDir():
		return fmt.Errorf("%s: not a directory; name one with %s", path, flag)
	}
	return nil
}
