// Package fn is the Crossplane composition function.
package fn

import (
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/rollout"
)

// maxResponseSize is the most that Crossplane's gRPC client accepts.
const maxResponseSize = 4 << 20

type function struct {
	// fallback applies to steps that have no input.
	fallback source
	log      logging.Logger
	// maxRequestSize is in bytes.
	maxRequestSize int
}

// run implements runner.
func (f *function) run(encoded message) ([]byte, error) {
	if len(encoded) > f.maxRequestSize {
		return nil, status.Errorf(codes.ResourceExhausted,
			"the request has %d bytes, over the limit of %d; raise the function's --max-recv-message-size", len(encoded), f.maxRequestSize)
	}
	req, err := decodeRequest(encoded)
	if err != nil {
		return nil, err
	}
	rsp := f.respond(req)
	out, err := proto.Marshal(rsp)
	// State that came in over the limit shows that this Crossplane has a higher one.
	if err != nil || len(out) <= maxResponseSize || req.passedOnSize > maxResponseSize {
		return out, err
	}
	// Crossplane could not read a Fatal result that came with the state either.
	rsp.Desired, rsp.Context = nil, nil
	f.fail(rsp, req, reasonTooLarge, fmt.Sprintf(
		"with the defaults added, the response has %d bytes, over the 4 MiB that Crossplane accepts; split this composite, or shorten the policy's workspaceTemplate", len(out)))
	return proto.Marshal(rsp)
}

// respond decorates the desired resources in place, and passes on all else.
func (f *function) respond(req request) *fnv1.RunFunctionResponse {
	// No TTL: the shortest in a pipeline becomes its requeue interval, and
	// nothing that we decide depends on the time.
	rsp := &fnv1.RunFunctionResponse{
		Meta:    &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()},
		Desired: req.GetDesired(),
		Context: req.GetContext(),
	}
	src, err := resolve(req.RunFunctionRequest, f.fallback)
	if err != nil {
		f.fail(rsp, req, reasonInvalidPolicy, err.Error())
		return rsp
	}
	out := decorate(req, src.policy)
	out.condition(src.name).report(rsp, req.composite)
	f.log.Debug("Decorated desired resources", "composite", object.StringAt(req.composite, "metadata", "name"), "totals", out.totals)
	return rsp
}

func (f *function) fail(rsp *fnv1.RunFunctionResponse, req request, reason, message string) {
	f.log.Info("Cannot decorate desired resources", "composite", object.StringAt(req.composite, "metadata", "name"), "error", message)
	condition{reason: reason, message: message}.fatal(rsp)
}

func decorate(req request, p *policy.Policy) *outcome {
	namespace := object.StringAt(req.composite, "metadata", "namespace")
	scope := planner.Scope{Namespace: namespace, Forced: namespace != ""}
	desired := req.GetDesired().GetResources()

	out := &outcome{}
	// Sorted, so that the condition's message is the same on every call.
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		root := view(desired[name].GetResource())
		for _, target := range planner.Find(root, scope) {
			result := rollout.Plan(target, target.Live(req.live(name)), p)
			apply(root, result.Edits())
			if result.Record != "" {
				annotate(target.Object, rollout.Annotation, result.Record)
			}
			out.add(name, result)
		}
	}
	return out
}
