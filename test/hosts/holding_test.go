package hosts

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/pipeline"
)

// fleet holds workspaces by name.
type fleet map[string]map[string]any

// A holdingHost runs the step over a generated fleet, and returns what ships.
// That is less, or nothing, if the run failed.
type holdingHost func(policy string, generated fleet) fleet

// crossplaneHost is a stand-in for Crossplane. Every other workspace is in an
// Object, whose status lags by up to two runs.
func crossplaneHost(t *testing.T, client fnv1.FunctionRunnerServiceClient, random *rand.Rand, existing fleet) holdingHost {
	applied := map[string][]map[string]any{}
	for name, workspace := range existing {
		applied[name] = []map[string]any{workspace}
	}
	wrapped := func(name string) bool { return name[len(name)-1]%2 == 0 }
	resource := func(name string, manifest, reported map[string]any) *fnv1.Resource {
		if wrapped(name) {
			manifest = map[string]any{
				"apiVersion": "kubernetes.crossplane.io/v1alpha2", "kind": "Object",
				"spec":   map[string]any{"forProvider": map[string]any{"manifest": manifest}},
				"status": map[string]any{"atProvider": map[string]any{"manifest": reported}},
			}
		}
		return &fnv1.Resource{Resource: must(structpb.NewStruct(clone(manifest)))}
	}
	return func(policy string, generated fleet) fleet {
		desired, observed := map[string]*fnv1.Resource{}, map[string]*fnv1.Resource{}
		for _, name := range slices.Sorted(maps.Keys(generated)) {
			desired[name] = resource(name, generated[name], nil)
			if versions := applied[name]; versions != nil {
				last := len(versions) - 1
				manifest, reported := versions[last], withFinalizer(versions[max(0, last-random.IntN(3))])
				if !wrapped(name) {
					manifest = withFinalizer(manifest)
				}
				observed[name] = resource(name, manifest, reported)
			}
		}
		req := &fnv1.RunFunctionRequest{
			Input: must(structpb.NewStruct(cases.Parse(t, policy))), Desired: &fnv1.State{Resources: desired}, Observed: &fnv1.State{Resources: observed},
		}
		rsp := must(client.RunFunction(t.Context(), req, grpc.WaitForReady(true)))
		if random.IntN(5) == 0 {
			return nil // A later step failed.
		}
		shipped := fleet{}
		for name, r := range rsp.GetDesired().GetResources() {
			shipped[name] = r.GetResource().AsMap()
			if wrapped(name) {
				shipped[name], _, _ = unstructured.NestedMap(shipped[name], "spec", "forProvider", "manifest")
			}
			applied[name] = append(applied[name], shipped[name])
		}
		return shipped
	}
}

// withFinalizer returns a Stack as it is once the operator has seen it.
func withFinalizer(stack map[string]any) map[string]any {
	seen := unstructured.Unstructured{Object: clone(stack)}
	seen.SetFinalizers([]string{"finalizer.stack.pulumi.com"})
	return seen.Object
}

// promise is a Promise whose owner keeps changing its pipelines.
type promise struct {
	random    *rand.Rand
	pipelines []string
	// ships holds the pipeline of each workspace.
	ships map[string]string
}

// rearrange moves a workspace to a pipeline that runs first, and may merge the rest of its old
// pipeline into that. Names come from a small set, so that old ones return. A workspace that
// moved to a later pipeline would be withdrawn in between, and so be new.
func (p *promise) rearrange() {
	workspace := fmt.Sprint("w", p.random.IntN(len(p.ships)))
	from, to := p.ships[workspace], fmt.Sprint("p", p.random.IntN(4))
	merges := p.random.IntN(3) == 0
	others := slices.DeleteFunc(p.pipelines, func(name string) bool { return name == to || merges && name == from })
	p.pipelines = append([]string{to}, others...)
	for name, old := range p.ships {
		if name == workspace || merges && old == from {
			p.ships[name] = to
		}
	}
}

// kratixHost is a stand-in for Kratix. Once everything has shipped, workspaces move between
// the pipelines. Any pipeline may stop the workflow, and a later container may replace the status.
func kratixHost(t *testing.T, random *rand.Rand, existing fleet) holdingHost {
	request := pipeline.NewRequest(t)
	request.Works.Put(request.Labels("p0"), filesOf(existing))
	p := &promise{random: random, pipelines: []string{"p0"}, ships: map[string]string{"w0": "p0", "w1": "p0", "w2": "p0", "w3": "p0"}}
	succeeded := false
	return func(policy string, generated fleet) fleet {
		if succeeded && random.IntN(3) == 0 {
			p.rearrange()
		}
		if random.IntN(3) == 0 {
			clear(request.Status)
		}
		shipped, dryRun := fleet{}, random.IntN(10) == 0
		succeeded = false
		for _, name := range p.pipelines {
			troubles := [16]pipeline.Run{{Fails: true}, {Control: "suspend: true"}, {Restarts: 1}, {Restarts: 1}}
			run := troubles[random.IntN(len(troubles))]
			run.Pipeline, run.DryRun, run.Policy = name, dryRun, policy
			own := maps.Clone(generated)
			maps.DeleteFunc(own, func(workspace string, _ map[string]any) bool { return p.ships[workspace] != name })
			output := runPipeline(t, request, run, own)
			if run.Fails || run.Control != "" {
				return shipped
			}
			if run.Ships() {
				maps.Copy(shipped, output)
			}
		}
		if succeeded = !dryRun; succeeded {
			request.Retire(p.pipelines...)
		}
		return shipped
	}
}

// filesOf returns a file for each workspace.
func filesOf(workspaces fleet) map[string]string {
	files := map[string]string{}
	for name, workspace := range workspaces {
		files[name+".yaml"] = string(must(yaml.Marshal(workspace)))
	}
	return files
}

// runPipeline runs the Kratix step over some workspaces, and returns its output.
func runPipeline(t *testing.T, request *pipeline.Request, run pipeline.Run, generated fleet) fleet {
	run.Output = filesOf(generated)
	files := request.Run(t, run)
	output := fleet{}
	for name := range generated {
		output[name] = cases.Parse(t, files[name+".yaml"])
	}
	return output
}
