// Package pipeline is a stand-in for Kratix that needs no cluster. It gives a step the files
// of a pipeline, and serves what has shipped as Works from a stand-in API server on loopback.
package pipeline

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/kratix"
)

// Request is a resource request of the Promise "app".
type Request struct {
	Name, Namespace string
	Status          map[string]any
	Works           *Works
}

// NewRequest returns a request that has shipped nothing.
func NewRequest(tb testing.TB) *Request {
	tb.Helper()
	return &Request{Name: "website", Namespace: "team", Status: map[string]any{}, Works: NewWorks(tb, "team")}
}

// Run is one run of one pipeline.
type Run struct {
	Pipeline string
	// Policy is empty for the built-in one.
	Policy string
	// Output holds the generator's files by path, and Control its workflow-control.yaml.
	Output  map[string]string
	Control string
	DryRun  bool
	// Restarts is how often the step is started again over its own output.
	Restarts int
	// Fails says that a later container fails, so that nothing is written.
	Fails bool
}

// Ships reports whether the run's output reaches its destination.
func (r Run) Ships() bool { return !r.Fails && !r.DryRun && r.Control == "" }

// Run runs our step in a pipeline, keeps its Work and its status, and returns the output.
func (r *Request) Run(tb testing.TB, run Run) map[string]string {
	tb.Helper()
	step := r.Prepare(tb, run)
	for range 1 + run.Restarts {
		check(tb, step.Run(io.Discard))
	}
	output := map[string]string{}
	for name := range run.Output {
		text, err := os.ReadFile(filepath.Join(step.OutputDir, name))
		check(tb, err)
		output[name] = string(text)
	}
	if run.Fails {
		return output
	}
	if run.Control == "" {
		labels := r.Labels(run.Pipeline)
		if run.DryRun {
			labels["kratix.io/dry-run"] = "true"
		}
		r.Works.Put(labels, output)
	}
	text, err := os.ReadFile(filepath.Join(step.MetadataDir, "status.yaml"))
	check(tb, err)
	var reported map[string]any
	check(tb, yaml.Unmarshal(text, &reported))
	maps.Copy(r.Status, reported)
	return output
}

// Prepare writes the files that our step finds in a run, and returns that step.
func (r *Request) Prepare(tb testing.TB, run Run) kratix.Step {
	tb.Helper()
	root := tb.TempDir()
	request, err := yaml.Marshal(map[string]any{"metadata": map[string]any{"name": r.Name, "namespace": r.Namespace}, "status": r.Status})
	check(tb, err)
	files := map[string]string{"input/object.yaml": string(request), "metadata/workflow-control.yaml": run.Control, "output/README.md": "pulumi.com/v1: ["}
	for name, text := range run.Output {
		files[filepath.Join("output", name)] = text
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		check(tb, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
	}
	step := kratix.Step{
		InputDir: filepath.Join(root, "input"), OutputDir: filepath.Join(root, "output"), MetadataDir: filepath.Join(root, "metadata"),
		Action: "configure", WorkflowType: "resource", Promise: "app", Pipeline: run.Pipeline, DryRun: run.DryRun, Kubeconfig: r.Works.Kubeconfig,
	}
	if run.Policy != "" {
		step.PolicyInline = &run.Policy
	}
	return step
}

// Labels returns those that Kratix gives the Work of one of the request's pipelines.
func (r *Request) Labels(pipeline string) map[string]string {
	labels := map[string]string{"kratix.io/promise-name": "app", "kratix.io/work-type": "resource", "kratix.io/resource-name": r.Name, "kratix.io/pipeline-name": pipeline}
	if r.Namespace != "" && r.Namespace != r.Works.namespace {
		labels["kratix.io/resource-namespace"] = r.Namespace
	}
	return labels
}

// Retire deletes the Works of all pipelines but those named, as Kratix does once a workflow has succeeded.
func (r *Request) Retire(pipelines ...string) {
	r.Works.delete(func(w work) bool { return !slices.Contains(pipelines, w.labels["kratix.io/pipeline-name"]) })
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
