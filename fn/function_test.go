package fn

import (
	"fmt"
	"strings"
	"testing"

	fncontext "github.com/crossplane/function-sdk-go/context"
	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

const stack = "{apiVersion: pulumi.com/v1, kind: Stack, spec: {stack: dev}}"

func toStruct(t *testing.T, text string) *structpb.Struct {
	s, err := structpb.NewStruct(cases.Parse(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func newRequest(t *testing.T, resources ...string) *fnv1.RunFunctionRequest {
	req := &fnv1.RunFunctionRequest{Desired: &fnv1.State{Resources: map[string]*fnv1.Resource{}}, Observed: &fnv1.State{}}
	for i, text := range resources {
		req.Desired.Resources[fmt.Sprint("r", i)] = &fnv1.Resource{Resource: toStruct(t, text)}
	}
	return req
}

// call leaves req alone. serverPolicy may be nil.
func call(t *testing.T, serverPolicy *string, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	fallback, err := serverSource(nil, serverPolicy)
	if err != nil {
		t.Fatal(err)
	}
	f := newFunction(fallback, logging.NewNopLogger())
	rsp, err := f.RunFunction(t.Context(), proto.CloneOf(req))
	if err != nil {
		t.Fatal(err)
	}
	return rsp
}

// diskRequest returns the request that a Stack has on its pulumi container.
func diskRequest(stack object.Node) string {
	container := object.NewPath("spec", "workspaceTemplate", "spec", "podTemplate", "spec", "containers").Named("pulumi").Find(stack)
	return object.StringAt(container, "resources", "requests", "ephemeral-storage")
}

func firstRequest(rsp *fnv1.RunFunctionResponse) string {
	return diskRequest(view(rsp.GetDesired().GetResources()["r0"].GetResource()))
}

func TestPassesOnAllElse(t *testing.T) {
	req := newRequest(t, stack, "{apiVersion: v1, kind: ConfigMap, data: {a: null}}", "{}")
	req.Meta, req.Context = &fnv1.RequestMeta{Tag: "tag"}, toStruct(t, "{a: [1]}")
	req.Desired.Composite = &fnv1.Resource{Resource: toStruct(t, "{status: {a: b}}"), Ready: fnv1.Ready_READY_FALSE, ConnectionDetails: map[string][]byte{"a": {1}}}
	req.Desired.Resources["r0"].Ready, req.Desired.Resources["r0"].ConnectionDetails = fnv1.Ready_READY_TRUE, map[string][]byte{"b": {2}}
	req.Desired.Resources["no body"] = &fnv1.Resource{}

	rsp := call(t, nil, req)
	if got := firstRequest(rsp); got != "4Gi" {
		t.Errorf("the Stack requests %q, want 4Gi", got)
	}
	rsp.Desired.Resources["r0"].Resource = req.GetDesired().GetResources()["r0"].GetResource()
	rsp.Results, rsp.Conditions = nil, nil
	want := &fnv1.RunFunctionResponse{Meta: &fnv1.ResponseMeta{Tag: "tag"}, Desired: req.GetDesired(), Context: req.GetContext()}
	if diff := cmp.Diff(want, rsp, protocmp.Transform()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestPolicySources(t *testing.T) {
	sized := func(size string) string { return "defaults: {storage: {request: " + size + "}}" }
	server, reference := new(cases.Policy(sized("1Gi"))), cases.Policy("fromEnvironment: ours")
	environment := func(value string) string { return "{" + fncontext.KeyEnvironment + ": {" + value + "}}" }
	for reason, c := range map[string]struct {
		server           *string
		input, context   string
		request, message string
	}{
		"With nothing, the built-in values apply.": {request: "4Gi", message: "Policy from the built-in values: 1 workspace requesting 4Gi of disk."},
		"The server's policy comes before them.":   {server: server, request: "1Gi", message: "the server's --policy"},
		"The input comes first, and whole.":        {server: server, input: cases.Policy(""), request: "4Gi", message: "the step's input"},
		"The input may point to the environment.":  {server: server, input: reference, context: environment("ours: {" + sized("2Gi") + "}"), request: "2Gi", message: `environment key "ours"`},
		"The environment may hold text.":           {input: reference, context: environment(fmt.Sprintf("ours: %q", cases.Policy(sized("3Gi")))), request: "3Gi", message: `environment key "ours"`},
		"A missing key is no fallback.":            {server: server, input: reference, context: environment("other: {}"), message: "has no such key"},
		"Nor is a missing environment.":            {server: server, input: reference, message: "put a function-environment-configs step before"},
		"Nor is a bad policy there.":               {input: reference, context: environment("ours: {" + sized("4GB") + "}"), message: `environment key "ours": invalid policy: defaults.storage.request`},
		"Nor is another format there.":             {input: reference, context: environment("ours: {apiVersion: a/v2}"), message: `apiVersion: is "a/v2"`},
		"References don't chain.":                  {input: reference, context: environment("ours: {fromEnvironment: ours}"), message: "works only in a Composition step's input"},
	} {
		req := newRequest(t, stack)
		req.Input, req.Context = toStruct(t, c.input), toStruct(t, c.context)
		rsp := call(t, c.server, req)
		results := rsp.GetResults()
		fatal := len(results) == 1 && results[0].GetSeverity() == fnv1.Severity_SEVERITY_FATAL
		if firstRequest(rsp) != c.request || fatal != (c.request == "") || !strings.Contains(rsp.GetConditions()[0].GetMessage(), c.message) {
			t.Errorf("%s\ngot request %q and results %v", reason, firstRequest(rsp), results)
		}
	}
}

func TestResultOnlyWhenTheConditionChanges(t *testing.T) {
	for _, c := range []struct {
		resource, status, reason string
		severity                 fnv1.Severity
	}{
		{stack, "True", reasonApplied, fnv1.Severity_SEVERITY_NORMAL},
		{"{kind: Other}", "True", reasonNoWorkspaces, fnv1.Severity_SEVERITY_NORMAL},
		{"{apiVersion: pulumi.com/v1, kind: Stack, spec: broken}", "False", reasonWarnings, fnv1.Severity_SEVERITY_WARNING},
	} {
		req := newRequest(t, c.resource, c.resource, c.resource)
		first := call(t, nil, req)
		if got := first.GetResults(); len(got) != 1 || got[0].GetSeverity() != c.severity || first.GetConditions()[0].GetReason() != c.reason {
			t.Errorf("%s: the first call gave %v", c.reason, first)
		}
		for message, wantResults := range map[string]int{first.GetConditions()[0].GetMessage(): 0, "an older message": 1} {
			req.Observed.Composite = &fnv1.Resource{Resource: toStruct(t, fmt.Sprintf(
				"{status: {conditions: [{type: Ready}, {type: WorkspaceDefaults, status: %q, reason: %s, message: %q}]}}", c.status, c.reason, message))}
			next := call(t, nil, req)
			if len(next.GetResults()) != wantResults || !cmp.Equal(first.GetConditions(), next.GetConditions(), protocmp.Transform()) {
				t.Errorf("%s: after %q, got %v and %v", c.reason, message, next.GetResults(), next.GetConditions())
			}
		}
	}
}

func TestOneUnreadableObjectStopsNoOther(t *testing.T) {
	rsp := call(t, nil, newRequest(t, stack, "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: bad}, spec: []}"))
	const want = `Warnings: Stack "r1" (bad): left unchanged: spec is a list, but must be an object.`
	if message := rsp.GetConditions()[0].GetMessage(); firstRequest(rsp) != "4Gi" || !strings.HasSuffix(message, want) {
		t.Errorf("got request %q and message %q", firstRequest(rsp), message)
	}
}

func TestCompositeForcesItsNamespace(t *testing.T) {
	req := newRequest(t, "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {namespace: claimed}}")
	req.Input = toStruct(t, cases.Policy("profiles: [{name: a, match: {namespaces: [claimed]}, skip: true}, {name: b, match: {namespaces: [real]}, storage: {request: 1Gi}}]"))
	req.Observed.Composite = &fnv1.Resource{Resource: toStruct(t, "{metadata: {namespace: real}}")}
	if got := firstRequest(call(t, nil, req)); got != "1Gi" {
		t.Errorf("the Stack requests %q, want the 1Gi of the composite's namespace", got)
	}
}

func TestResponseTooLarge(t *testing.T) {
	for padding, wantFatal := range map[int]bool{maxResponseSize - 5000: false, maxResponseSize - 300: true, maxResponseSize + 1: false} {
		req := newRequest(t, stack)
		req.Context = &structpb.Struct{Fields: map[string]*structpb.Value{"a": structpb.NewStringValue(strings.Repeat("a", padding))}}
		rsp := call(t, nil, req)
		result := rsp.GetResults()[0]
		fatal := result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL && strings.Contains(result.GetMessage(), "4 MiB")
		if fatal != wantFatal || (proto.Size(rsp) > maxResponseSize) != (padding > maxResponseSize) {
			t.Errorf("with %d bytes of context: got %v in a response of %d bytes", padding, result, proto.Size(rsp))
		}
	}
}

func TestConnectionDetailsCountTowardsTheLimit(t *testing.T) {
	for _, holder := range []string{"the composite", "a resource"} {
		req := newRequest(t, stack)
		req.Desired.Composite = &fnv1.Resource{}
		resource := req.Desired.Composite
		if holder == "a resource" {
			resource = req.Desired.Resources["r0"]
		}
		resource.ConnectionDetails = map[string][]byte{"a": make([]byte, maxResponseSize-300)}
		rsp := call(t, nil, req)
		if got := rsp.GetConditions()[0].GetReason(); got != reasonTooLarge {
			t.Errorf("with large connection details on %s: got reason %s in a response of %d bytes", holder, got, proto.Size(rsp))
		}
	}
}

func TestOneFunctionFollowsChangedPolicies(t *testing.T) {
	f := newFunction(source{}, logging.NewNopLogger())
	for _, size := range []string{"1Gi", "2Gi", "1Gi"} {
		sized := "defaults: {storage: {request: " + size + "}}"
		direct, indirect := newRequest(t, stack), newRequest(t, stack)
		direct.Input = toStruct(t, cases.Policy(sized))
		indirect.Input = toStruct(t, cases.Policy("fromEnvironment: ours"))
		indirect.Context = toStruct(t, "{"+fncontext.KeyEnvironment+": {ours: {"+sized+"}}}")
		for from, req := range map[string]*fnv1.RunFunctionRequest{"the input": direct, "the environment": indirect} {
			rsp, err := f.RunFunction(t.Context(), req)
			if err != nil || firstRequest(rsp) != size {
				t.Errorf("with %s in %s: got request %q and error %v", size, from, firstRequest(rsp), err)
			}
		}
	}
	if got := f.policies.entries.Len(); got != 5 {
		t.Errorf("the cache holds %d policies, want three inputs and two environment values", got)
	}
}

func TestCountsWorkspacesByOutcome(t *testing.T) {
	f := newFunction(source{}, logging.NewNopLogger())
	registry := prometheus.NewRegistry()
	registry.MustRegister(f.workspaces)
	check := func(when string, want map[string]float64) {
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]float64{}
		for _, metric := range families[0].GetMetric() {
			got[metric.GetLabel()[0].GetValue()] = metric.GetCounter().GetValue()
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", when, diff)
		}
	}
	check("at the start", map[string]float64{"applied": 0, "held": 0, "released": 0, "skipped": 0, "unreadable": 0, "partial": 0})

	named := func(name string) string {
		return "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: " + name + "}, spec: {stack: dev}}"
	}
	req := newRequest(t, named("waits"), named("goes"), named("left"), stack, stack, "{apiVersion: pulumi.com/v1, kind: Stack, spec: []}", "{kind: Other}")
	req.Observed = newRequest(t, named("waits"), named("goes")).GetDesired()
	req.Input = toStruct(t, cases.Policy("rollout: OnChange\nrelease: [{match: {names: [goes]}}]\nprofiles: [{name: a, match: {names: [left]}, skip: true}]"))
	for range 2 {
		if _, err := f.RunFunction(t.Context(), proto.CloneOf(req)); err != nil {
			t.Fatal(err)
		}
	}
	check("after two calls", map[string]float64{"applied": 4, "held": 2, "released": 2, "skipped": 2, "unreadable": 2, "partial": 0})
}
