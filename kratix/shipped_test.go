package kratix

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/platform"
)

// runWorkflow runs pipelines such as "a n*", where a star marks those that ship the Stack
// and "!" one that fails. It returns what the Stack requests in the last that shipped it.
func runWorkflow(t *testing.T, request *platform.Request, workflow, policy string, listed bool) (got string) {
	pipelines := strings.Fields(workflow)
	if listed {
		request.List(strings.Fields(strings.NewReplacer("*", "", "!", "").Replace(workflow))...)
	}
	for i, word := range pipelines {
		p := platform.Pipeline{Name: strings.Trim(word, "*!"), MoreFollow: i < len(pipelines)-1, Fails: strings.Contains(word, "!")}
		if !strings.Contains(word, "*") {
			p.Output = map[string]string{}
		}
		shipped, _ := runPipeline(t, request, p, policy)
		if p.Fails {
			break
		}
		if p.Output == nil {
			got = requestOf(shipped)
		}
	}
	return got
}

func TestRecordFollowsItsWorkspace(t *testing.T) {
	// The Stack gets 1Gi in the first run, and the policy gives 1Gi more in each later one.
	for reason, c := range map[string]struct {
		workflows []string
		want      string
	}{
		"It moves to a new pipeline that runs later.":      {[]string{"a*", "a n*"}, "1Gi"},
		"Or to one that runs earlier.":                     {[]string{"a*", "n* a"}, "1Gi"},
		"Or to one that has a record of its own.":          {[]string{"a* b", "a b*"}, "1Gi"},
		"Past a pipeline in between.":                      {[]string{"a* b c", "a b c*"}, "1Gi"},
		"And back.":                                        {[]string{"a* b", "a b*", "a* b"}, "1Gi"},
		"Two pipelines merge.":                             {[]string{"a b*", "a*"}, "1Gi"},
		"One is split.":                                    {[]string{"a*", "b c*"}, "1Gi"},
		"The new pipeline fails at first.":                 {[]string{"a*", "a n*!", "a n*"}, "1Gi"},
		"A workspace that was removed comes back as new.":  {[]string{"a*", "a", "a*"}, "3Gi"},
		"Also in another pipeline.":                        {[]string{"a b* c", "a b c", "a* b c"}, "3Gi"},
		"Also after its pipeline went with it.":            {[]string{"a b*", "a", "a*"}, "3Gi"},
		"A second copy is new.":                            {[]string{"a* b", "a* b*"}, "2Gi"},
		"A new copy leaves the first one's record intact.": {[]string{"a b*", "a* b*"}, "1Gi"},
	} {
		// An older Kratix does not list the pipelines, so we cannot see that one has gone.
		for _, listed := range []bool{true, false} {
			if !listed && strings.Contains(reason, "went with it") {
				continue
			}
			request, got := &platform.Request{}, ""
			for i, workflow := range c.workflows {
				got = runWorkflow(t, request, workflow, onChange(fmt.Sprint(i+1, "Gi")), listed)
			}
			if got != c.want {
				t.Errorf("%s (listed: %t)\nthe Stack requests %q, want %q", reason, listed, got, c.want)
			}
		}
	}
}

func TestOlderRecordNeverComesBack(t *testing.T) {
	for _, last := range []string{"a*", "n a*", "a* n", "b*"} {
		request := &platform.Request{}
		runWorkflow(t, request, "a*", onChange("1Gi"), true)
		// Pipeline a never learns that n has taken the Stack, and has given it 2Gi.
		runWorkflow(t, request, "n* a!", onChange("2Gi")+"release: [{percent: 100}]", true)
		if got := runWorkflow(t, request, last, onChange("3Gi"), true); got != "2Gi" {
			t.Errorf("in %q, the Stack requests %q, want the 2Gi that it has", last, got)
		}
	}
}

func TestFirstRunIsADryRun(t *testing.T) {
	request := &platform.Request{}
	for range 2 {
		runPipeline(t, request, platform.Pipeline{Name: "main", DryRun: true}, onChange("1Gi"))
	}
	if got, ours := run(t, request, onChange("2Gi")); requestOf(got) != "2Gi" || ours.Held != 0 {
		t.Errorf("want today's 2Gi, got %q and %+v", requestOf(got), ours.summary)
	}
}

// shipMany runs a pipeline of 900 Stacks, and returns its summary and the size of our status.
func shipMany(t *testing.T, request *platform.Request, pipeline, policy string) (summary, int) {
	var stacks strings.Builder
	for i := range 900 {
		fmt.Fprintf(&stacks, "---\n{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: %s-%d}, spec: {}}\n", pipeline, i)
	}
	request.Run(t, platform.Pipeline{MoreFollow: true, Output: map[string]string{"all.yaml": stacks.String()}}, func(dirs platform.Dirs) error {
		return Step{InputDir: dirs.Input, OutputDir: dirs.Output, MetadataDir: dirs.Metadata, Pipeline: pipeline, PolicyInline: new(cases.Policy(policy))}.Run(io.Discard)
	})
	encoded, _ := json.Marshal(request.Status[statusKey])
	ours, err := decodeStatus(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return ours.summary, len(encoded)
}

func TestOneLimitForTheWholeStatus(t *testing.T) {
	request := &platform.Request{}
	for i, pipeline := range []string{"a", "b", "c", "d"} {
		got, size := shipMany(t, request, pipeline, onChange("1Gi"))
		warned := strings.Contains(strings.Join(got.Warnings, "\n"), "split the request")
		if size > maxStatusSize || warned != (i >= 2) {
			t.Errorf("after pipeline %s, the status has %d bytes and the warnings %q", pipeline, size, got.Warnings)
		}
	}
	if got, size := shipMany(t, request, "a", onChange("2Gi")); got.Held != 900 || len(got.Warnings) > 0 || size > maxStatusSize {
		t.Errorf("a full status of %d bytes holds %d of a recorded pipeline's Stacks, and warns %q", size, got.Held, got.Warnings)
	}
}

// Earlier releases had a limit for each pipeline, so they may have stored more.
func TestStatusOverTheLimitKeepsItsRecords(t *testing.T) {
	request := succeeded(t, versionOne+"  other: {message: "+strings.Repeat("a", maxStatusSize)+", record: []}\n")
	for range 2 {
		if got, ours := run(t, request, onChange("2Gi")); requestOf(got) != "1Gi" || len(ours.Warnings) > 0 {
			t.Errorf("want the 1Gi that it has, got %q and the warnings %q", requestOf(got), ours.Warnings)
		}
	}
}

func TestRestartKeepsTheAnnotationOfAnUnrecordedWorkspace(t *testing.T) {
	full := func() *platform.Request {
		return succeeded(t, "{version: 1, pipelines: {main: {record: []}, other: {message: "+strings.Repeat("a", maxStatusSize)+"}}}")
	}
	want, ours := run(t, full(), onChange("2Gi"))
	got, _ := runPipeline(t, full(), platform.Pipeline{Name: "main", Restarts: 1}, onChange("2Gi"))
	if diff := cmp.Diff(want, got); diff != "" || len(ours.Warnings) != 1 {
		t.Errorf("got the warnings %q, and -once, +restarted:\n%s", ours.Warnings, diff)
	}
}
