package kratix

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/platform"
)

// versionOne is frozen: requests hold such records. If a change makes these
// tests fail, it needs a new version and a reader for this one.
const versionOne = `
version: 1
pipelines:
  main:
    record:
    - workspace: Stack//a
      spec: 93990a8db753029fb15f75a5557dfad7
      decorated: 729357d9002b6a5f0e3d27c8c84240a8
      added:
      - {path: "spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.requests.ephemeral-storage", size: 1Gi}
      - {path: "spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage", size: 8Gi}
      - {path: "spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit", size: 6Gi}
`

func onChange(request string) string {
	return "rollout: OnChange\ndefaults: {storage: {request: " + request + "}}\n"
}

// run runs the step as a request's only pipeline, and returns the Stack and our status.
func run(t *testing.T, request *platform.Request, policy string) (stack map[string]any, ours status) {
	return runPipeline(t, request, platform.Pipeline{Name: "main"}, policy)
}

func runPipeline(t *testing.T, request *platform.Request, pipeline platform.Pipeline, policy string) (map[string]any, status) {
	t.Helper()
	if pipeline.Output == nil {
		pipeline.Output = map[string]string{"stack.yaml": stack}
	}
	output := request.Run(t, pipeline, func(dirs platform.Dirs) error {
		step := Step{InputDir: dirs.Input, OutputDir: dirs.Output, MetadataDir: dirs.Metadata, Pipeline: pipeline.Name, DryRun: pipeline.DryRun, PolicyInline: new(cases.Policy(policy))}
		return step.Run(io.Discard)
	})
	encoded, _ := json.Marshal(request.Status[statusKey])
	ours, err := decodeStatus(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return cases.Parse(t, output["stack.yaml"]), ours
}

func requestOf(stack map[string]any) string {
	container := object.NewPath("spec", "workspaceTemplate", "spec", "podTemplate", "spec", "containers").Named("pulumi").Find(object.FromGo(stack))
	return object.StringAt(container, "resources", "requests", "ephemeral-storage")
}

func succeeded(t *testing.T, ours string) *platform.Request {
	request := &platform.Request{Status: map[string]any{"lastSuccessfulConfigureWorkflowTime": "2026-01-01T00:00:00Z"}}
	if ours != "" {
		var value any
		if err := yaml.Unmarshal([]byte(ours), &value); err != nil {
			t.Fatal(err)
		}
		request.Status[statusKey] = value
	}
	return request
}

func TestWritesVersionOne(t *testing.T) {
	_, got := run(t, &platform.Request{}, onChange("1Gi"))
	var want status
	if err := yaml.Unmarshal([]byte(versionOne), &want); err != nil {
		t.Fatal(err)
	}
	wantMain, _ := decodePipeline(want.Pipelines["main"])
	gotMain, _ := decodePipeline(got.Pipelines["main"])
	if diff := cmp.Diff(wantMain.record, gotMain.record); diff != "" || got.Version != 1 || len(gotMain.Entries) != 1 {
		t.Errorf("version %d: -want, +got:\n%s", got.Version, diff)
	}
}

func TestWhatTheStatusSays(t *testing.T) {
	edited := func(from, to string) string { return strings.Replace(versionOne, from, to, 1) }
	for reason, c := range map[string]struct {
		ours, policy     string
		request, warning string
		held             int
	}{
		"A request that ran without us gets nothing.":   {request: "", held: 1},
		"A null key is no key.":                         {ours: "null", request: "", held: 1},
		"A release without records gave today's sizes.": {ours: "{message: done, workspaces: 1, diskRequested: 2Gi, warnings: [], notes: []}", request: "2Gi"},
		"The same hash gets what the record says.":      {ours: versionOne, request: "1Gi", held: 1},
		"Another hash gets today's sizes.":              {ours: edited("spec: ", "spec: a"), request: "2Gi"},
		"So does a workspace that the record lacks.":    {ours: edited("Stack//a", "Stack//b"), request: "2Gi"},
		"A release ends the hold.":                      {ours: versionOne, policy: "release: [{match: {names: [a]}}]", request: "2Gi"},
		"A release of others does not.":                 {ours: versionOne, policy: "release: [{match: {names: [b]}}, {percent: 0}]", request: "1Gi", held: 1},
		"A hold outranks skip.":                         {ours: versionOne, policy: "profiles: [{name: all, skip: true}]", request: "1Gi", held: 1},
		"A forged size must be a size.":                 {ours: edited("size: 1Gi", "size: '$(id)'"), request: "", held: 1, warning: "no valid size"},
		"It must be a plausible one.":                   {ours: edited("size: 1Gi", "size: '1'"), request: "", held: 1, warning: "no valid size"},
		"It must not stop the pod.":                     {ours: edited("size: 1Gi", "size: 9Gi"), request: "2Gi"},
		"A damaged record holds nothing.":               {ours: edited("added:", "added: 5\n      other:"), request: "2Gi", warning: "is damaged"},
		"Nor does a key that is no map.":                {ours: "text", request: "2Gi", warning: "is damaged"},
		"Nor does a later version.":                     {ours: edited("version: 1", "version: 2"), request: "2Gi", warning: "has version 2"},
	} {
		got, ours := run(t, succeeded(t, c.ours), onChange("2Gi")+c.policy)
		warnings := strings.Join(ours.Warnings, "\n")
		if requestOf(got) != c.request || ours.Held != c.held || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s\ngot request %q and %+v", reason, requestOf(got), ours.summary)
		}
	}
}

func TestForgedPathsHaveNoEffect(t *testing.T) {
	forged := versionOne
	for _, path := range []string{"spec.serviceAccountName", "spec.workspaceTemplate.spec.image", "spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=new].emptyDir.sizeLimit"} {
		forged += fmt.Sprintf("      - {path: %q, size: 5Gi}\n      - {path: %q}\n", path, path)
	}
	want, _ := run(t, succeeded(t, versionOne), onChange("2Gi"))
	got, _ := run(t, succeeded(t, forged), onChange("2Gi"))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-genuine, +forged:\n%s", diff)
	}
}

func TestStatusShowsHolds(t *testing.T) {
	_, ours := run(t, succeeded(t, versionOne), onChange("2Gi"))
	const want = "Stack a keeps the defaults it has until its spec changes: it has request 1Gi, limit 8Gi, share size limit 6Gi, and would get request 2Gi, limit 8Gi, share size limit 6Gi"
	if ours.Message != "1 workspace requesting 1Gi of disk, 1 held" || len(ours.Holds) != 1 || !strings.HasSuffix(ours.Holds[0], want) {
		t.Errorf("got %+v", ours.summary)
	}
}

func TestTemplateValues(t *testing.T) {
	withEnv := func(env string) string {
		return "rollout: OnChange\ndefaults: {workspaceTemplate: {spec: {env: [" + env + "]}}}"
	}
	request := &platform.Request{}
	for _, step := range []struct {
		reason, env, want string
		noted             bool
	}{
		{"A new Stack gets the template.", "{name: A, value: a}", "[map[name:A value:a]]", false},
		{"A new value is held back.", "{name: A, value: a}, {name: B}", "[map[name:A value:a]]", false},
		{"A changed value takes effect.", "{name: A, value: b}, {name: B}", "[map[name:A value:b]]", true},
		{"So does a removed one.", "{name: B}", "<nil>", true},
	} {
		got, ours := run(t, request, withEnv(step.env))
		env := fmt.Sprint(object.ToGo(object.Lookup(object.FromGo(got), "spec", "workspaceTemplate", "spec", "env")))
		if env != step.want || (len(ours.Notes) > 0) != step.noted {
			t.Errorf("%s\ngot env %s and notes %q", step.reason, env, ours.Notes)
		}
	}
}

func TestPipelinesKeepSeparateRecords(t *testing.T) {
	first, second := platform.Pipeline{Name: "first", MoreFollow: true}, platform.Pipeline{Name: "second"}
	for reason, c := range map[string]struct {
		request *platform.Request
		want    [2]string
	}{
		"A new request gets each pipeline's sizes.":            {&platform.Request{}, [2]string{"1Gi", "2Gi"}},
		"The first one's record doesn't speak for the second.": {succeeded(t, ""), [2]string{"", ""}},
		"Nor does it hide that a release without records ran.": {succeeded(t, "{message: done}"), [2]string{"1Gi", "2Gi"}},
	} {
		for _, sizes := range [][2]string{{"1Gi", "2Gi"}, {"3Gi", "4Gi"}} {
			a, _ := runPipeline(t, c.request, first, onChange(sizes[0]))
			b, ours := runPipeline(t, c.request, second, onChange(sizes[1]))
			if got := [2]string{requestOf(a), requestOf(b)}; got != c.want || len(ours.Pipelines) != 2 {
				t.Errorf("%s\nunder %v, got %q and %d reports", reason, sizes, got, len(ours.Pipelines))
			}
		}
	}
}

func TestRenamedPipelineKeepsItsRecord(t *testing.T) {
	request := succeeded(t, versionOne)
	request.List("renamed")
	for range 2 {
		got, _ := runPipeline(t, request, platform.Pipeline{Name: "renamed"}, onChange("2Gi"))
		if requestOf(got) != "1Gi" {
			t.Errorf("the Stack requests %q, want the 1Gi that it has", requestOf(got))
		}
	}
}

func TestRenamedPipelineWarnsOfADamagedRecord(t *testing.T) {
	request := succeeded(t, strings.Replace(versionOne, "added:", "added: 5\n      other:", 1))
	request.List("renamed")
	got, ours := runPipeline(t, request, platform.Pipeline{Name: "renamed"}, onChange("2Gi"))
	if requestOf(got) != "2Gi" || !strings.Contains(strings.Join(ours.Warnings, "\n"), "is damaged") {
		t.Errorf("want today's 2Gi and a warning, got %q and %+v", requestOf(got), ours.summary)
	}
}

func TestPipelinesRenamedAfterARelease(t *testing.T) {
	for reason, c := range map[string]struct{ first, second, third []string }{
		"A second rename takes the newer record.":    {[]string{"a"}, []string{"b"}, []string{"c"}},
		"So does a return to the first name.":        {[]string{"a"}, []string{"b"}, []string{"a"}},
		"Two that are renamed at once get one each.": {[]string{"a", "b"}, []string{"c", "d"}, []string{"e", "f"}},
	} {
		request := &platform.Request{Status: map[string]any{}}
		runAll := func(names []string, policy, want string) {
			request.List(names...)
			var ours status
			for i, name := range names {
				var got map[string]any
				got, ours = runPipeline(t, request, platform.Pipeline{Name: name, MoreFollow: i < len(names)-1}, policy)
				if requestOf(got) != want {
					t.Errorf("%s\nthe Stack of pipeline %s requests %q, want %q", reason, name, requestOf(got), want)
				}
			}
			if len(ours.Pipelines) != len(names) {
				t.Errorf("%s\ngot %d reports for the pipelines %q", reason, len(ours.Pipelines), names)
			}
		}
		runAll(c.first, onChange("1Gi"), "1Gi")
		runAll(c.second, onChange("2Gi"), "1Gi")
		runAll(c.second, onChange("2Gi")+"release: [{percent: 100}]", "2Gi")
		runAll(c.third, onChange("3Gi"), "2Gi")
	}
}

func TestHoldOutlastsAnObjectsRightToCreate(t *testing.T) {
	wrapped := func(policies string) platform.Pipeline {
		return platform.Pipeline{Name: "main", Output: map[string]string{"stack.yaml": "{apiVersion: kubernetes.crossplane.io/v1alpha2, kind: Object, metadata: {name: a}, " +
			"spec: {managementPolicies: " + policies + ", forProvider: {manifest: {apiVersion: pulumi.com/v1, kind: Stack, spec: {stack: a}}}}}\n"}}
	}
	const policy = "rollout: OnChange\ndefaults: {workspaceTemplate: {spec: {env: [{name: A, value: a}]}}}"
	manifest := func(wrapper map[string]any) any {
		return object.ToGo(object.Lookup(object.FromGo(wrapper), "spec", "forProvider", "manifest"))
	}
	request := &platform.Request{}
	want, _ := runPipeline(t, request, wrapped("['*']"), policy)
	for restarts := range 3 {
		pipeline := wrapped("[Observe, Update]")
		pipeline.Restarts = restarts % 2
		got, ours := runPipeline(t, request, pipeline, policy)
		if diff := cmp.Diff(manifest(want), manifest(got)); diff != "" || ours.Held != 1 {
			t.Errorf("%d held: -before, +after:\n%s", ours.Held, diff)
		}
	}
}

func TestRunsThatShipNothingKeepTheRecord(t *testing.T) {
	for _, pipeline := range []platform.Pipeline{{DryRun: true}, {Control: "suspend: true"}, {Control: "retryAfter: 1m", Output: map[string]string{}}} {
		for ours, want := range map[string]string{versionOne: "1Gi", "": "", "{message: done}": "3Gi"} {
			request := succeeded(t, ours)
			pipeline.Name = "main"
			runPipeline(t, request, pipeline, onChange("2Gi")+"release: [{percent: 100}]")
			got, _ := run(t, request, onChange("3Gi"))
			if requestOf(got) != want {
				t.Errorf("after %+v, the Stack requests %q, want %q", pipeline, requestOf(got), want)
			}
		}
	}
}

func TestRestartOverItsOwnOutput(t *testing.T) {
	requestOnly := "rollout: OnChange\ndefaults: {storage: {request: 1Gi, limit: none, emptyDirSizeLimit: none}}"
	steady, restarted := &platform.Request{}, &platform.Request{}
	for _, policy := range []string{requestOnly, onChange("2Gi"), onChange("3Gi")} {
		want, wantStatus := run(t, steady, policy)
		got, gotStatus := runPipeline(t, restarted, platform.Pipeline{Name: "main", Restarts: 1}, policy)
		if !cmp.Equal(want, got) || wantStatus.Held != gotStatus.Held || wantStatus.Message != gotStatus.Message {
			t.Errorf("under %q, a restart gave %v and %+v", policy, got, gotStatus.summary)
		}
	}
}

func TestContainerKeepsItsResources(t *testing.T) {
	ownSizes := platform.Pipeline{Name: "main", Output: map[string]string{"stack.yaml": stack + "  workspaceTemplate: {spec: {resources: {limits: {ephemeral-storage: 9Gi}}}}\n"}}
	request := succeeded(t, versionOne)
	for range 2 {
		got, ours := runPipeline(t, request, ownSizes, onChange("2Gi"))
		if requestOf(got) != "9Gi" || ours.Held+len(ours.Warnings)+len(ours.Notes) > 0 {
			t.Errorf("want the Stack's own 9Gi on its container, got %q and %+v", requestOf(got), ours.summary)
		}
	}
}
