package kratix

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

// request is what the step reads of a request's status.
type request struct {
	// Kratix keeps the time of the last successful run in two places.
	LastSuccess string `json:"lastSuccessfulConfigureWorkflowTime"`
	Kratix      struct {
		Workflows workflows `json:"workflows"`
	} `json:"kratix"`
	Ours json.RawMessage `json:"workspaceDefaults"`
}

// workflows is what Kratix says about a request's runs.
type workflows struct {
	Pipelines []struct {
		Name string `json:"name"`
	} `json:"pipelines"`
	LastSuccess string `json:"lastSuccessfulConfigureWorkflowTime"`
}

// readRequest reads the status of the request in Kratix's input directory.
func readRequest(inputDir string) (request, error) {
	path := filepath.Join(inputDir, "object.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		return request{}, fmt.Errorf("cannot read the request: %w; name its directory with --input-dir", err)
	}
	var object struct {
		Status request `json:"status"`
	}
	if err := yaml.Unmarshal(text, &object); err != nil {
		return request{}, fmt.Errorf("%s: %w; no step may change this file", path, err)
	}
	return object.Status, nil
}

// lastSuccess returns when the workflow last ran to its end, or "" if it never has.
func (r request) lastSuccess() string {
	return cmp.Or(r.Kratix.Workflows.LastSuccess, r.LastSuccess)
}

// pipelines returns the names of the Promise's pipelines, in the order in which they run.
// An older Kratix lists none.
func (r request) pipelines() []string {
	var names []string
	for _, p := range r.Kratix.Workflows.Pipelines {
		names = append(names, p.Name)
	}
	return names
}

// isSuspended reports whether an earlier step has told Kratix to suspend or retry
// the pipeline. Kratix itself fails a pipeline whose control file it cannot read.
func isSuspended(metadataDir string) bool {
	var control struct {
		Suspend    bool   `json:"suspend"`
		RetryAfter string `json:"retryAfter"`
	}
	text, err := os.ReadFile(filepath.Join(metadataDir, "workflow-control.yaml"))
	return err == nil && yaml.Unmarshal(text, &control) == nil && (control.Suspend || control.RetryAfter != "")
}
