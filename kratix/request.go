package kratix

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"
)

// request is what the step reads of the request, or of the Promise in a promise workflow.
// Under a dry run it has the real request's name, which the environment does not.
type request struct {
	Metadata struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
	Status struct {
		Kratix struct {
			Workflows struct {
				Pipelines []pipelineName `json:"pipelines"`
			} `json:"workflows"`
		} `json:"kratix"`
		Ours json.RawMessage `json:"workspaceDefaults"`
	} `json:"status"`
}

type pipelineName struct {
	Name string `json:"name"`
}

// readRequest reads the request in Kratix's input directory.
func readRequest(inputDir string) (request, error) {
	path := filepath.Join(inputDir, "object.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		return request{}, fmt.Errorf("cannot read the request: %w; name its directory with --input-dir", err)
	}
	var r request
	if err := yaml.Unmarshal(text, &r); err != nil {
		return request{}, fmt.Errorf("%s: %w; no step may change this file", path, err)
	}
	return r, nil
}

// hasRetired reports whether the Promise no longer has a pipeline. An older Kratix lists none.
func (r request) hasRetired(pipeline string) bool {
	listed := r.Status.Kratix.Workflows.Pipelines
	return len(listed) > 0 && !slices.Contains(listed, pipelineName{pipeline})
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
