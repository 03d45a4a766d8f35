package kratix_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/pipeline"
)

const (
	path  = "stack.yaml"
	stack = "apiVersion: pulumi.com/v1\nkind: Stack\nmetadata:\n  name: a\nspec:\n  stack: dev\n"

	asNew = "2Gi 8Gi 6Gi"
	held  = "1Gi 8Gi 6Gi"
)

func requesting(size string) string {
	return cases.Policy("defaults: {storage: {request: " + size + "}}")
}

func only(text string) map[string]string { return map[string]string{path: text} }

var size = regexp.MustCompile(`\d+Gi`)

// sizesIn lists the sizes of a manifest: its request, its limit and its size limit.
func sizesIn(text string) string { return strings.Join(size.FindAllString(text, -1), " ") }

// shipOnce returns a request whose pipeline "a" has shipped the Stack with a request of 1Gi.
func shipOnce(t *testing.T) *pipeline.Request {
	request := pipeline.NewRequest(t)
	request.Run(t, pipeline.Run{Pipeline: "a", Policy: requesting("1Gi"), Output: only(stack)})
	return request
}

func TestHoldsByTheWorks(t *testing.T) {
	between := func(run pipeline.Run) func(*pipeline.Request) {
		run.Pipeline, run.Policy = "a", requesting("3Gi")
		return func(r *pipeline.Request) { r.Run(t, run) }
	}
	changed := only(stack + "  branch: next\n")
	for reason, c := range map[string]struct {
		meanwhile func(*pipeline.Request)
		run       pipeline.Run
		want      string
	}{
		"A policy edit is held.":                 {want: held},
		"Also without any status.":               {meanwhile: func(r *pipeline.Request) { clear(r.Status) }, want: held},
		"Or with a forged one.":                  {meanwhile: func(r *pipeline.Request) { r.Status["workspaceDefaults"] = []any{1} }, want: held},
		"In a renamed pipeline.":                 {run: pipeline.Run{Pipeline: "b"}, want: held},
		"In a renamed file.":                     {run: pipeline.Run{Output: map[string]string{"sub/other.yaml": stack}}, want: held},
		"With a namespace that was left unsaid.": {run: pipeline.Run{Output: only(strings.Replace(stack, "name: a", "name: a\n  namespace: team", 1))}, want: held},
		"In a dry run.":                          {run: pipeline.Run{DryRun: true}, want: held},
		"When the step restarts.":                {run: pipeline.Run{Restarts: 1}, want: held},
		"After a dry run of a change.":           {meanwhile: between(pipeline.Run{Output: changed, DryRun: true}), want: held},
		"After a failed run of one.":             {meanwhile: between(pipeline.Run{Output: changed, Fails: true}), want: held},
		"After a suspended run.":                 {meanwhile: between(pipeline.Run{Control: "suspend: true"}), want: held},
		"A change ends the hold.":                {run: pipeline.Run{Output: changed}, want: asNew},
		"Also when the step restarts.":           {run: pipeline.Run{Output: changed, Restarts: 2}, want: asNew},
		"Another Stack is new, in any pipeline.": {run: pipeline.Run{Pipeline: "b", Output: only(strings.Replace(stack, "name: a", "name: b", 1))}, want: asNew},
		"So is one that was withdrawn.":          {meanwhile: between(pipeline.Run{}), want: asNew},
		"So is that of another request.":         {meanwhile: func(r *pipeline.Request) { r.Name = "other" }, want: asNew},
	} {
		request := shipOnce(t)
		if c.meanwhile != nil {
			c.meanwhile(request)
		}
		if c.run.Output == nil {
			c.run.Output = only(stack)
		}
		if c.run.Pipeline == "" {
			c.run.Pipeline = "a"
		}
		c.run.Policy = requesting("2Gi")
		for _, text := range request.Run(t, c.run) {
			if got := sizesIn(text); got != c.want {
				t.Errorf("%s\ngot %q, want %q", reason, got, c.want)
			}
		}
	}
}

func TestStepArrivesOnALiveRequest(t *testing.T) {
	for reason, c := range map[string]struct{ generated, want string }{
		"An unchanged Stack gets nothing.":                   {stack, ""},
		"A change that arrives with the step is the change.": {stack + "  branch: next\n", "4Gi"},
	} {
		request := pipeline.NewRequest(t)
		request.Works.Put(request.Labels("a"), map[string]string{path: stack, "notes.txt": "pulumi.com/v1: [", "logo.png": "\x89PNG\x00\xff"})
		for range 2 {
			if got := sizesIn(request.Run(t, pipeline.Run{Pipeline: "a", Output: only(c.generated)})[path]); got != c.want {
				t.Errorf("%s\ngot %q, want %q", reason, got, c.want)
			}
		}
	}
}

func TestNamesakesKeepTheirOwnHistory(t *testing.T) {
	t.Run("InOtherNamespaces", func(t *testing.T) {
		works := pipeline.NewWorks(t, "pipelines")
		sizes := map[string]string{"team-a": "1Gi", "team-b": "3Gi"}
		for _, round := range []string{"first", "held"} {
			for namespace, size := range sizes {
				request, policy := &pipeline.Request{Name: "website", Namespace: namespace, Status: map[string]any{}, Works: works}, requesting(size)
				if round == "held" {
					policy = requesting("2Gi")
				}
				if got := sizesIn(request.Run(t, pipeline.Run{Policy: policy, Output: only(stack)})[path]); got != size+" 8Gi 6Gi" {
					t.Errorf("%s run in %s: got %q, want a request of %s", round, namespace, got, size)
				}
			}
		}
	})
	t.Run("ForOtherDestinations", func(t *testing.T) {
		request := pipeline.NewRequest(t)
		output := map[string]string{"east/a.yaml": stack, "west/a.yaml": stack + "  branch: next\n"}
		request.Run(t, pipeline.Run{Policy: requesting("1Gi"), Output: output})
		output["east/a.yaml"] = output["west/a.yaml"]
		shipped := request.Run(t, pipeline.Run{Policy: requesting("2Gi"), Output: output})
		if diff := cmp.Diff([]string{asNew, held}, []string{sizesIn(shipped["east/a.yaml"]), sizesIn(shipped["west/a.yaml"])}); diff != "" {
			t.Errorf("-want, +got:\n%s", diff)
		}
	})
}

func TestOtherScopesHold(t *testing.T) {
	for reason, c := range map[string]struct {
		workflow, name string
		labels         map[string]string
	}{
		"A cluster-scoped request.": {"resource", "website", map[string]string{"kratix.io/work-type": "resource", "kratix.io/resource-name": "website"}},
		"A promise workflow.":       {"promise", "app", map[string]string{"kratix.io/work-type": "promise"}},
	} {
		request := &pipeline.Request{Name: c.name, Works: pipeline.NewWorks(t, "kratix-platform-system")}
		c.labels["kratix.io/promise-name"] = "app"
		request.Works.Put(c.labels, only(stack))
		step := request.Prepare(t, pipeline.Run{Output: only(stack)})
		step.WorkflowType = c.workflow
		var log strings.Builder
		if err := step.Run(&log); err != nil || !strings.Contains(log.String(), "1 held") {
			t.Errorf("%s\ngot error %v and log %q", reason, err, &log)
		}
	}
}

func TestUnreadWorksWriteNothing(t *testing.T) {
	t.Parallel()
	for refusals, failure := range map[int32]string{2: "", 100: "cannot read the Works"} {
		request := shipOnce(t)
		request.Works.Refusals.Store(refusals)
		step := request.Prepare(t, pipeline.Run{Policy: requesting("2Gi"), Output: only(stack)})
		err := step.Run(io.Discard)
		text, _ := os.ReadFile(filepath.Join(step.OutputDir, path))
		_, noStatus := os.Stat(filepath.Join(step.MetadataDir, "status.yaml"))
		switch {
		case failure == "" && (err != nil || sizesIn(string(text)) != held):
			t.Errorf("a short outage: got error %v and\n%s", err, text)
		case failure != "" && (err == nil || !strings.Contains(err.Error(), failure) || !strings.Contains(err.Error(), "forbidden")):
			t.Errorf("want an error with the cause, got %v", err)
		case failure != "" && (string(text) != stack || noStatus == nil):
			t.Errorf("it wrote a status (%v), or\n%s", noStatus, text)
		}
	}
}

func TestOutsideAPodItContactsNothing(t *testing.T) {
	request := shipOnce(t)
	t.Setenv("KUBECONFIG", request.Works.Kubeconfig)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	step := request.Prepare(t, pipeline.Run{Policy: requesting("2Gi"), Output: only(stack)})
	step.Kubeconfig = ""
	err := step.Run(io.Discard)
	text, _ := os.ReadFile(filepath.Join(step.OutputDir, path))
	if err != nil || sizesIn(string(text)) != asNew {
		t.Errorf("got error %v and\n%s", err, text)
	}
}

func TestRecordThatATenantCopiedIsOverwritten(t *testing.T) {
	forged := strings.Replace(stack, "name: a", `name: a
  annotations: {workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"a","by":"kratix","added":[["spec","stack"]]}'}`, 1)
	got := pipeline.NewRequest(t).Run(t, pipeline.Run{Policy: requesting("2Gi"), Output: only(forged)})[path]
	if sizesIn(got) != asNew || strings.Contains(got, `"spec":"a"`) || !strings.Contains(got, "stack: dev") {
		t.Errorf("got\n%s", got)
	}
}

func TestStatusHasASummaryOfEachPipeline(t *testing.T) {
	request := shipOnce(t)
	request.Run(t, pipeline.Run{Pipeline: "gone"})
	request.Status["kratix"] = cases.Parse(t, "workflows: {pipelines: [{name: a}, {name: b}]}")
	request.Run(t, pipeline.Run{Pipeline: "b", Policy: requesting("2Gi"), Output: only(stack), Restarts: 1})
	const ofB = `workspaces: 1, diskRequested: 1Gi, held: 1, warnings: [], notes: [],
	  message: "1 workspace requesting 1Gi of disk, 1 held. To give held workspaces today's defaults now, add release: [{percent: 100}] to the policy, or a lower percent for a first wave",
	  holds: ["Stack a keeps the defaults it has until its spec changes: it has request 1Gi, limit 8Gi, share size limit 6Gi, and would get request 2Gi, limit 8Gi, share size limit 6Gi"]`
	want := cases.Parse(t, strings.ReplaceAll("{version: 2, "+ofB+", pipelines: {b: {"+ofB+
		"}, a: {message: 1 workspace requesting 1Gi of disk, workspaces: 1, diskRequested: 1Gi, held: 0, holds: [], warnings: [], notes: []}}}", "\t", ""))
	text, _ := yaml.Marshal(request.Status["workspaceDefaults"])
	got := cases.Parse(t, regexp.MustCompile(`/\S+/stack.yaml:1:\s+`).ReplaceAllString(string(text), ""))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
