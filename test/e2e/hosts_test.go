//go:build e2e

package e2e

import (
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/pipeline"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// host is a stand-in for whatever runs our step on one Stack.
type host struct {
	// manager is the field manager that applies the result.
	manager string
	// stateless says that the step sees nothing of what was applied before.
	stateless bool
	// run returns what to apply. live is nil if the Stack does not exist yet.
	run func(t *testing.T, policy string, generated, live *unstructured.Unstructured) *unstructured.Unstructured
	// without ships a Stack before the step is added, and returns it.
	without func(generated *unstructured.Unstructured) *unstructured.Unstructured
}

// startHosts returns, by name, how to get each host for one more Stack.
func startHosts(t *testing.T) map[string]func(*testing.T) host {
	_, address := tools.StartFunction(t, tools.ProductName)
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return map[string]func(*testing.T) host{
		"crossplane": func(*testing.T) host { return crossplaneHost(fnv1.NewFunctionRunnerServiceClient(conn)) },
		"kratix":     kratixHost,
		"decorate":   decorateHost,
	}
}

func unchanged(stack *unstructured.Unstructured) *unstructured.Unstructured { return stack }

func crossplaneHost(client fnv1.FunctionRunnerServiceClient) host {
	run := func(t *testing.T, policy string, generated, live *unstructured.Unstructured) *unstructured.Unstructured {
		state := func(stack *unstructured.Unstructured) *fnv1.State {
			if stack == nil {
				return nil
			}
			return &fnv1.State{Resources: map[string]*fnv1.Resource{"stack": {Resource: toStruct(t, stack.Object)}}}
		}
		rsp, err := client.RunFunction(t.Context(), &fnv1.RunFunctionRequest{Input: toStruct(t, cases.Parse(t, policy)), Desired: state(generated), Observed: state(live)})
		if err != nil || rsp.GetDesired().GetResources()["stack"] == nil {
			t.Fatalf("the function gave %v, %v", rsp, err)
		}
		return &unstructured.Unstructured{Object: rsp.GetDesired().GetResources()["stack"].GetResource().AsMap()}
	}
	return host{manager: "apiextensions.crossplane.io/composed/1", run: run, without: unchanged}
}

func toStruct(t *testing.T, fields map[string]any) *structpb.Struct {
	s, err := structpb.NewStruct(fields)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func kratixHost(t *testing.T) host {
	const file, name = "stack.json", "configure"
	request := pipeline.NewRequest(t)
	output := func(stack *unstructured.Unstructured) map[string]string {
		text, err := stack.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		return map[string]string{file: string(text)}
	}
	return host{
		manager: "kustomize-controller",
		run: func(t *testing.T, policy string, generated, _ *unstructured.Unstructured) *unstructured.Unstructured {
			return cluster.Parse(t, []byte(request.Run(t, pipeline.Run{Pipeline: name, Policy: policy, Output: output(generated)})[file]))[0]
		},
		without: func(generated *unstructured.Unstructured) *unstructured.Unstructured {
			request.Works.Put(request.Labels(name), output(generated))
			return generated
		},
	}
}

func decorateHost(*testing.T) host {
	run := func(t *testing.T, policy string, generated, _ *unstructured.Unstructured) *unstructured.Unstructured {
		return decorate(t, policy, generated)
	}
	return host{manager: "argocd-controller", stateless: true, run: run, without: unchanged}
}
