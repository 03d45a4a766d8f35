// Package kratix is the Kratix pipeline step.
package kratix

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/workspace-defaults/function-workspace-defaults/internal/decorate"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/files"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// promiseWorkflow is the type of workflow that runs for the Promise itself.
const promiseWorkflow = "promise"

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
	// InputDir holds the request, in object.yaml. If it is empty, every workspace is new.
	InputDir string
	// Promise and Pipeline are Kratix's KRATIX_PROMISE_NAME and KRATIX_PIPELINE_NAME.
	Promise  string
	Pipeline string
	// DryRun is Kratix's KRATIX_DRY_RUN. Such a run is planned like any other, and says so.
	DryRun bool
	// Kubeconfig names the cluster and the namespace of the request's Works. Without it, they
	// are read with the pod's own account. Outside a pod, every workspace is then new.
	Kubeconfig string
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
	var req request
	if s.InputDir != "" {
		req, err = readRequest(s.InputDir)
		if err != nil {
			return err
		}
	}
	file, err := s.readStatus()
	if err != nil {
		return err
	}
	shipped, err := s.readHistory(req)
	if err != nil {
		return fmt.Errorf("cannot read the Works that say what was shipped before, so nothing is written: %w", err)
	}
	// Without that sign, a record in the output may be one that a tenant wrote.
	shipped.restarted = file == nil || file.fields[statusKey] != nil

	run := decorate.NewRun(p, "")
	run.HistoryOf = shipped.of
	changes, err := files.Plan([]string{s.OutputDir}, run)
	if err != nil {
		return err
	}
	outcome := summarize(run.Run, s.MetadataDir != "" && isSuspended(s.MetadataDir))
	if s.DryRun {
		outcome.Message = "dry run: " + outcome.Message
	}
	// The status is written first, as it tells a restarted step that the output may be its own.
	if file != nil {
		if err := file.write(newStatus(req, cmp.Or(s.Pipeline, "default"), outcome)); err != nil {
			return err
		}
	}
	changed, err := changes.Write()
	if err != nil {
		return err
	}
	run.Log(log, changed)
	report.Linef(log, "%s", outcome.Message)
	return nil
}

// readStatus returns status.yaml, or nil if the run reports no status.
func (s Step) readStatus() (*statusFile, error) {
	// A Promise's status takes no key of ours.
	if s.WorkflowType == promiseWorkflow || s.MetadataDir == "" {
		return nil, nil
	}
	if err := checkDir(s.MetadataDir, "--metadata-dir"); err != nil {
		return nil, err
	}
	return readStatusFile(filepath.Join(s.MetadataDir, "status.yaml"))
}

// readHistory returns what the request has shipped. That is nothing outside a Kratix pod.
func (s Step) readHistory(req request) (*history, error) {
	h := &history{pipeline: s.Pipeline, outputDir: s.OutputDir, shipped: map[kindAndName][]shipment{}}
	inPipeline := os.Getenv("KUBERNETES_SERVICE_HOST") != "" && s.WorkflowType != "" && s.InputDir != ""
	if s.Kubeconfig == "" && !inPipeline {
		return h, nil
	}
	selector := labels.Set{typeLabel: "resource", promiseLabel: cmp.Or(s.Promise, req.Metadata.Labels[promiseLabel]), nameLabel: req.Metadata.Name}
	if s.WorkflowType == promiseWorkflow {
		selector = labels.Set{typeLabel: promiseWorkflow, promiseLabel: cmp.Or(s.Promise, req.Metadata.Name)}
	}
	if slices.Contains(slices.Collect(maps.Values(selector)), "") {
		return nil, errors.New("it is unknown whose they are; set KRATIX_PROMISE_NAME, and give --input-dir an object.yaml with the request's name")
	}
	works, err := listWorks(s.Kubeconfig, selector, req.Metadata.Namespace)
	if err != nil {
		return nil, err
	}
	for _, w := range works {
		if err := h.add(w); err != nil {
			return nil, err
		}
	}
	return h, nil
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
