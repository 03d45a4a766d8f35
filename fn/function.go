// Package fn is the Crossplane composition function.
package fn

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/rollout"
)

// maxResponseSize is the most that Crossplane's gRPC client accepts.
const maxResponseSize = 4 << 20

type function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	// fallback applies to steps that have no input.
	fallback source
	log      logging.Logger
}

// RunFunction decorates the desired resources in place, and passes on all else.
func (f *function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	// No TTL: the shortest in a pipeline becomes its requeue interval, and
	// nothing that we decide depends on the time.
	rsp := &fnv1.RunFunctionResponse{
		Meta:    &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()},
		Desired: req.GetDesired(),
		Context: req.GetContext(),
	}
	composite := view(req.GetObserved().GetComposite().GetResource())

	src, err := resolve(req, f.fallback)
	if err != nil {
		f.fail(rsp, composite, reasonInvalidPolicy, err.Error())
		return rsp, nil
	}
	out := decorate(req, composite, src.policy)
	out.condition(src.name).report(rsp, composite)

	if !out.totals.Empty() {
		if size := proto.Size(rsp); size > maxResponseSize {
			// Crossplane could not read a Fatal result that came with the state either.
			rsp.Desired, rsp.Context = nil, nil
			f.fail(rsp, composite, reasonTooLarge, fmt.Sprintf(
				"with the defaults added, the response has %d bytes, over the 4 MiB that Crossplane accepts; split this composite, or shorten the policy's workspaceTemplate", size))
			return rsp, nil
		}
	}
	f.log.Debug("Decorated desired resources", "composite", object.StringAt(composite, "metadata", "name"), "totals", out.totals)
	return rsp, nil
}

func (f *function) fail(rsp *fnv1.RunFunctionResponse, composite object.Node, reason, message string) {
	f.log.Info("Cannot decorate desired resources", "composite", object.StringAt(composite, "metadata", "name"), "error", message)
	condition{reason: reason, message: message}.fatal(rsp)
}

func decorate(req *fnv1.RunFunctionRequest, composite object.Node, p *policy.Policy) *outcome {
	namespace := object.StringAt(composite, "metadata", "namespace")
	scope := planner.Scope{Namespace: namespace, Forced: namespace != ""}
	desired, observed := req.GetDesired().GetResources(), req.GetObserved().GetResources()

	out := &outcome{}
	// Sorted, so that the condition's message is the same on every call.
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		root := view(desired[name].GetResource())
		for _, target := range planner.Find(root, scope) {
			result := rollout.Plan(target, target.Live(view(observed[name].GetResource())), p)
			apply(root, result.Edits())
			if result.Record != "" {
				annotate(target.Object, rollout.Annotation, result.Record)
			}
			out.add(name, result)
		}
	}
	return out
}
