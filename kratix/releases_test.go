package kratix_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/pipeline"
)

// Each folder of testdata has what that commit's step made of generated.yaml, under a policy of
// withLevel("1Gi", "old"). Clusters hold their like, so never regenerate them.
func TestWhatEachReleaseShippedHoldsAndReleases(t *testing.T) {
	generated := readSample(t, "generated.yaml")
	for _, release := range []string{"508105f", "3864ad7", "408f201"} {
		t.Run(release, func(t *testing.T) {
			shipped := readSample(t, release, "shipped.yaml")
			// upgrade runs today's step under each policy in turn.
			upgrade := func(output string, policies ...string) (specs []any) {
				request := pipeline.NewRequest(t)
				request.Status = cases.Parse(t, readSample(t, release, "status.yaml"))
				request.Works.Put(request.Labels("a"), only(shipped))
				for _, policy := range policies {
					specs = specsIn(t, request.Run(t, pipeline.Run{Pipeline: "a", Policy: policy, Output: only(output)})[path])
				}
				return specs
			}
			same, edited := withLevel("1Gi", "old"), withLevel("2Gi", "new")
			today := func(output string) []any {
				return specsIn(t, pipeline.NewRequest(t).Run(t, pipeline.Run{Policy: edited, Output: only(output)})[path])
			}
			old, changed := specsIn(t, shipped), strings.Replace(generated, "stack: dev", "stack: next", 1)
			// The second Stack's built-in caps would fall under the larger request, so they stay.
			keptCaps := specsIn(t, strings.ReplaceAll(shipped, "value: old", "value: new"))[1]

			for reason, c := range map[string]struct{ got, want []any }{
				"The upgrade alone changes nothing.":     {upgrade(generated, same, same), old},
				"An edit that comes with it is held.":    {upgrade(generated, edited, edited), old},
				"So is a skip.":                          {upgrade(generated, same+"\nprofiles: [{name: all, skip: true}]"), old},
				"So is a later removal of the template.": {upgrade(generated, same, ""), old},
				"A change ends that Stack's hold.":       {upgrade(changed, edited), []any{today(changed)[0], old[1], old[2]}},
				"A release ends them all.":               {upgrade(generated, edited+"\nrelease: [{percent: 100}]"), []any{today(generated)[0], keptCaps, today(generated)[2]}},
			} {
				if diff := cmp.Diff(c.want, c.got); diff != "" {
					t.Errorf("%s\n-want, +got:\n%s", reason, diff)
				}
			}
		})
	}
}

func withLevel(request, level string) string {
	return cases.Policy("defaults: {storage: {request: " + request + "}, workspaceTemplate: {spec: {env: [{name: LEVEL, value: " + level + "}]}}}")
}

func readSample(t *testing.T, name ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", filepath.Join(name...)))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func specsIn(t *testing.T, stream string) (specs []any) {
	t.Helper()
	for document := range strings.SplitSeq(stream, "---\n") {
		specs = append(specs, cases.Parse(t, document)["spec"])
	}
	return specs
}
