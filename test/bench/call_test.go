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

	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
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

	for _, c := range []struct {
		// The Stacks were applied under the policy before, and are called for under now.
		name, before, now, reason string
		// The targets are a multiple of the floor's time, and a speed-up over function-go-templating.
		atMost, atLeast float64
	}{
		{"no input", "", "", "Applied", 1.3, 1.8},
		{"20 profiles", tiers("Immediate", "4Gi"), tiers("Immediate", "4Gi"), "Applied", 1.3, 1.8},
		{"20 profiles, OnChange", tiers("OnChange", "4Gi"), tiers("OnChange", "4Gi"), "Applied", 1.3, 1.8},
		{"20 profiles, all held", tiers("OnChange", "4Gi"), tiers("OnChange", "5Gi"), "Held", 1.6, 0},
	} {
		var times []time.Duration
		for _, size := range []struct{ stacks, rounds int }{{20, 301}, {200, 31}} {
			req := ours.steadyRequest(stacks(size.stacks), c.before, c.now)
			merge := &fnv1.RunFunctionRequest{Meta: req.GetMeta(), Observed: req.GetObserved(), Desired: req.GetDesired(), Input: toStruct(b, map[string]any{
				"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate",
				"source": "Inline", "inline": map[string]any{"template": mergeTemplate},
			})}
			if diff := cmp.Diff(specs(ours.expect(req, c.reason)), specs(templating.call(merge))); diff != "" {
				b.Fatalf("the specs differ: -ours, +function-go-templating:\n%s", diff)
			}
			m := medians(size.rounds, ours.timer(req), floor.timer(req), templating.timer(merge))
			work := fmt.Sprintf("call, %d Stacks, %s", size.stacks, c.name)
			r.asLong(work, m[0], "do-nothing function", m[1], c.atMost)
			if c.atLeast > 0 {
				r.faster(work, m[0], "function-go-templating", m[2], c.atLeast)
			}
			times = append(times, m[0])
		}
		r.asLong("call, 200 Stacks, "+c.name, times[1], "20 Stacks", times[0], linear)
	}
}

// client calls a function as Crossplane does.
type client struct {
	b    *testing.B
	conn *grpc.ClientConn
	rpc  fnv1.FunctionRunnerServiceClient
}

func dial(b *testing.B, address string) client {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = conn.Close() })
	return client{b, conn, fnv1.NewFunctionRunnerServiceClient(conn)}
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

// expect calls our function, which must give this reason in its condition.
func (c client) expect(req *fnv1.RunFunctionRequest, reason string) *fnv1.RunFunctionResponse {
	rsp := c.call(req)
	if rsp.GetConditions()[0].GetReason() != reason {
		c.b.Fatalf("want the reason %s, got %v", reason, rsp.GetConditions())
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

// steadyRequest returns the request of a reconcile in which nothing is new. Its
// input is the policy now, and it observes what our function returned under the
// policy before, with our record. An empty policy means no input.
func (c client) steadyRequest(stream, before, now string) *fnv1.RunFunctionRequest {
	composite := map[string]any{
		"apiVersion": "platform.example.org/v1alpha1", "kind": "Infrastructure",
		"metadata": map[string]any{"name": "storefront", "namespace": "team-a"},
	}
	state := func() *fnv1.State {
		return &fnv1.State{Composite: &fnv1.Resource{Resource: toStruct(c.b, composite)}, Resources: map[string]*fnv1.Resource{}}
	}
	req := &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: "bench"}, Observed: state(), Desired: state(), Input: toInput(c.b, before)}
	for _, object := range cluster.Parse(c.b, []byte(stream)) {
		req.Desired.Resources[object.GetName()] = &fnv1.Resource{Resource: toStruct(c.b, object.Object)}
	}

	for name, desired := range c.call(req).GetDesired().GetResources() {
		if !strings.Contains(desired.String(), "ephemeral-storage") || !strings.Contains(desired.String(), record.Annotation) {
			c.b.Fatalf("%s lacks its defaults or its record", name)
		}
		req.Observed.Resources[name] = &fnv1.Resource{Resource: toStruct(c.b, asObserved(c.b, name, desired.GetResource().AsMap()))}
	}

	req.Input = toInput(c.b, now)
	condition := c.call(req).GetConditions()[0]
	composite["status"] = map[string]any{"conditions": []any{map[string]any{
		"type": condition.GetType(), "status": "True", "reason": condition.GetReason(), "message": condition.GetMessage(),
	}}}
	req.Observed.Composite = state().GetComposite()
	return req
}

func toInput(b *testing.B, policy string) *structpb.Struct {
	if policy == "" {
		return nil
	}
	return toStruct(b, cluster.Parse(b, []byte(policy))[0].Object)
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
