//go:build bench

package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// JSON is the quickest way to print an object from a template.
const mergeTemplate = "{{- $defaults := fromJson `" + added + "` }}" + `
{{- range $name, $desired := .desired.resources }}
{{- $_ := set $desired.resource.metadata.annotations "gotemplating.fn.crossplane.io/composition-resource-name" $name }}
---
{{ merge $desired.resource $defaults | toJson }}
{{- end }}
`

func benchCall(b *testing.B, r report) {
	floorAddress := tools.FreeAddress(b)
	tools.Start(b, exec.Command(build(b, "floor"), "-address", floorAddress)).AwaitListening(b, floorAddress)
	_, oursAddress := tools.StartFunction(b, tools.ProductName)
	_, templatingAddress := tools.StartFunction(b, "function-go-templating", "--max-recv-message-size=32")
	floor, ours, templating := dial(b, floorAddress), dial(b, oursAddress), dial(b, templatingAddress)

	var times []time.Duration
	for _, size := range []struct{ stacks, rounds int }{{20, 601}, {200, 121}} {
		req := ours.steadyRequest(stacks(size.stacks))
		merge := &fnv1.RunFunctionRequest{Meta: req.GetMeta(), Observed: req.GetObserved(), Desired: req.GetDesired(), Input: toStruct(b, map[string]any{
			"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate",
			"source": "Inline", "inline": map[string]any{"template": mergeTemplate},
		})}
		if diff := cmp.Diff(specs(ours.call(req)), specs(templating.call(merge))); diff != "" {
			b.Fatalf("the specs differ: -ours, +function-go-templating:\n%s", diff)
		}
		m := medians(size.rounds, ours.timer(req), floor.timer(req), templating.timer(merge))
		work := fmt.Sprintf("call, %d Stacks", size.stacks)
		r.asLong(work, m[0], "do-nothing function", m[1], 1.3)
		r.faster(work, m[0], "function-go-templating", m[2], 2.4)
		times = append(times, m[0])
	}
	r.asLong("call, 200 Stacks", times[1], "20 Stacks", times[0], linear)
}

type client struct {
	b   *testing.B
	rpc fnv1.FunctionRunnerServiceClient
}

func dial(b *testing.B, address string) client {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = conn.Close() })
	return client{b, fnv1.NewFunctionRunnerServiceClient(conn)}
}

func (c client) try(req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := c.rpc.RunFunction(c.b.Context(), req)
	for _, result := range rsp.GetResults() {
		if result.GetSeverity() != fnv1.Severity_SEVERITY_NORMAL {
			return nil, fmt.Errorf("%s: %s", result.GetSeverity(), result.GetMessage())
		}
	}
	return rsp, err
}

func (c client) call(req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	rsp, err := c.try(req)
	if err != nil {
		c.b.Fatal(err)
	}
	return rsp
}

// timer times a call as Crossplane sees it, with its own encoding and decoding.
func (c client) timer(req *fnv1.RunFunctionRequest) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		c.call(req)
		return time.Since(start)
	}
}

// steadyRequest returns the request of a reconcile in which nothing is new:
// what is observed is what our function returned the time before.
func (c client) steadyRequest(stream string) *fnv1.RunFunctionRequest {
	composite := map[string]any{
		"apiVersion": "platform.example.org/v1alpha1", "kind": "Infrastructure",
		"metadata": map[string]any{"name": "storefront", "namespace": "team-a"},
	}
	state := func() *fnv1.State {
		return &fnv1.State{Composite: &fnv1.Resource{Resource: toStruct(c.b, composite)}, Resources: map[string]*fnv1.Resource{}}
	}
	req := &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: "bench"}, Observed: state(), Desired: state()}
	for _, object := range cluster.Parse(c.b, []byte(stream)) {
		req.Desired.Resources[object.GetName()] = &fnv1.Resource{Resource: toStruct(c.b, object.Object)}
	}

	first := c.call(req)
	var conditions []any
	for _, condition := range first.GetConditions() {
		status := map[bool]string{true: "True", false: "False"}[condition.GetStatus() == fnv1.Status_STATUS_CONDITION_TRUE]
		conditions = append(conditions, map[string]any{
			"type": condition.GetType(), "status": status, "reason": condition.GetReason(), "message": condition.GetMessage(),
		})
	}
	composite["status"] = map[string]any{"conditions": conditions}
	req.Observed = state()
	for name, desired := range first.GetDesired().GetResources() {
		if !strings.Contains(desired.String(), "ephemeral-storage") {
			c.b.Fatalf("%s is not decorated", name)
		}
		req.Observed.Resources[name] = &fnv1.Resource{Resource: toStruct(c.b, asObserved(c.b, name, desired.GetResource().AsMap()))}
	}
	return req
}

func specs(rsp *fnv1.RunFunctionResponse) map[string]any {
	byName := map[string]any{}
	for name, desired := range rsp.GetDesired().GetResources() {
		byName[name] = desired.GetResource().AsMap()["spec"]
	}
	return byName
}

func toStruct(b *testing.B, object map[string]any) *structpb.Struct {
	s, err := structpb.NewStruct(object)
	if err != nil {
		b.Fatal(err)
	}
	return s
}
