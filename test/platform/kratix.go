package platform

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

// Request is a resource request, of which only the status matters here.
type Request struct {
	Status map[string]any

	successes int
}

// List makes the status name the Promise's pipelines, as Kratix does when a workflow starts.
func (r *Request) List(names ...string) {
	var pipelines []any
	for _, name := range names {
		pipelines = append(pipelines, map[string]any{"name": name})
	}
	if r.Status == nil {
		r.Status = map[string]any{}
	}
	r.Status["kratix"] = map[string]any{"workflows": map[string]any{"pipelines": pipelines}}
}

// Pipeline is one run of one pipeline, up to our step.
type Pipeline struct {
	Name string
	// Output holds the generator's files by name, and Control its workflow-control.yaml.
	Output  map[string]string
	Control string
	DryRun  bool
	// MoreFollow says that it is not the workflow's last pipeline.
	MoreFollow bool
	// Restarts is how often the step is started again over its own output.
	Restarts int
	// Fails says that a later container fails, so that nothing is written.
	Fails bool
}

// Ships reports whether the pipeline's output reaches its destination.
func (p Pipeline) Ships() bool {
	return !p.Fails && !p.DryRun && p.Control == ""
}

// Dirs are the directories that a pipeline's containers share.
type Dirs struct {
	Input, Output, Metadata string
}

// Run runs a step in a pipeline, merges what it reports into the request's
// status, and returns the output.
func (r *Request) Run(tb testing.TB, p Pipeline, step func(Dirs) error) map[string]string {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	root := tb.TempDir()
	dirs := Dirs{Input: filepath.Join(root, "input"), Output: filepath.Join(root, "output"), Metadata: filepath.Join(root, "metadata")}
	check(errors.Join(os.Mkdir(dirs.Input, 0o755), os.Mkdir(dirs.Output, 0o755), os.Mkdir(dirs.Metadata, 0o755)))
	request, err := yaml.Marshal(map[string]any{"kind": "Request", "status": r.Status})
	check(err)
	check(os.WriteFile(filepath.Join(dirs.Input, "object.yaml"), request, 0o644))
	for name, text := range p.Output {
		check(os.WriteFile(filepath.Join(dirs.Output, name), []byte(text), 0o644))
	}
	if p.Control != "" {
		check(os.WriteFile(filepath.Join(dirs.Metadata, "workflow-control.yaml"), []byte(p.Control), 0o644))
	}
	for range 1 + p.Restarts {
		check(step(dirs))
	}

	output := map[string]string{}
	for name := range p.Output {
		text, err := os.ReadFile(filepath.Join(dirs.Output, name))
		check(err)
		output[name] = string(text)
	}
	if p.Fails {
		return output
	}
	text, err := os.ReadFile(filepath.Join(dirs.Metadata, "status.yaml"))
	check(err)
	var reported map[string]any
	check(yaml.Unmarshal(text, &reported))
	if r.Status == nil {
		r.Status = map[string]any{}
	}
	maps.Copy(r.Status, reported)
	// Kratix counts a dry run as a success too.
	if p.Control == "" && !p.MoreFollow {
		r.successes++
		r.Status["lastSuccessfulConfigureWorkflowTime"] = time.Date(2026, 1, 1, r.successes, 0, 0, 0, time.UTC).Format(time.RFC3339)
	}
	return output
}
