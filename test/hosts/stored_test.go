package hosts

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/pipeline"
)

// storedSample is what a release left behind after one run over some workspaces.
type storedSample struct {
	// Defaults is that part of the policy.
	Defaults  string `json:"defaults"`
	Generated fleet  `json:"generated"`
	// Live is what its function returned. Its Kratix step shipped the same specs, and wrote Status.
	Live   fleet          `json:"live"`
	Status map[string]any `json:"status"`
}

func TestRecordsOfVersionOneHoldAndRelease(t *testing.T) {
	var sample storedSample
	must(0, yaml.UnmarshalStrict(must(os.ReadFile("testdata/version-one.yaml")), &sample))
	client := dialFunction(t)
	// The generator has changed one Stack since, which only its record can show.
	generated := fleet{"regenerated": clone(sample.Generated["regenerated"])}
	generated["regenerated"]["spec"].(map[string]any)["branch"] = "next"
	for _, name := range []string{"plain", "own-request", "editor"} {
		generated[name] = sample.Generated[name]
	}
	hosts := map[string]func(policy string) fleet{
		"Crossplane": func(policy string) fleet {
			run := crossplaneHost(t, client, rand.New(rand.NewPCG(1, 1)), sample.Live)
			var shipped fleet
			for shipped == nil { // The stand-in lets some runs fail.
				shipped = run(policy, generated)
			}
			return shipped
		},
		"Kratix": func(policy string) fleet {
			request := pipeline.NewRequest(t)
			request.Status = clone(sample.Status)
			request.Works.Put(request.Labels("configure"), filesOf(sample.Live))
			return runPipeline(t, request, pipeline.Run{Pipeline: "configure", Policy: policy}, generated)
		},
	}
	const larger = "rollout: OnChange\nprofiles: [{name: larger, storage: {request: 5Gi}}]\n"
	for host, run := range hosts {
		for release, wantChanged := range map[string][]string{
			"{percent: 0}":                      {"regenerated"},
			"{match: {names: [plain, editor]}}": {"regenerated", "plain", "editor"},
		} {
			policy := cases.Policy(sample.Defaults + larger + "release: [" + release + "]")
			shipped := run(policy)
			for name, live := range sample.Live {
				want := live
				if slices.Contains(wantChanged, name) {
					want = must(runAPI(t, policy, generated[name])).object
				}
				// Crossplane holds a DevWorkspace while it runs, and this one does.
				if host == "Crossplane" && name == "editor" {
					want = live
				}
				if diff := cmp.Diff(want["spec"], shipped[name]["spec"]); diff != "" {
					t.Errorf("%s, releasing %s: %s: -want, +got:\n%s", host, release, name, diff)
				}
			}
		}
	}
}
