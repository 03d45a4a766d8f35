// Package fn is the Crossplane composition function.
package fn

import (
	"context"

	"github.com/crossplane/function-sdk-go/errors"
	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/proto"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// function implements Crossplane's function service.
type function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	log logging.Logger
	// fallback applies to steps that have no input.
	fallback source
	policies *policyCache
	// workspaces counts workspaces by outcome.
	workspaces *prometheus.CounterVec
}

func newFunction(fallback source, log logging.Logger) *function {
	workspaces := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "function_workspace_defaults_workspaces_total",
		Help: "Workspaces that the function returned, by outcome. A workspace counts once in each call.",
	}, []string{"outcome"})
	// Prometheus would miss the first increase of a series that didn't start at zero.
	for _, state := range planner.States {
		workspaces.WithLabelValues(string(state))
	}
	return &function{log: log, fallback: fallback, policies: newPolicyCache(), workspaces: workspaces}
}

// RunFunction adds the defaults to the desired resources, and passes on all else.
func (f *function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	xr := composite(req)
	log := f.log.WithValues("composite", report.Escape(object.StringAt(xr, "metadata", "name")))

	// This is the SDK's response.To without its TTL. The shortest TTL in a pipeline
	// becomes its requeue interval, and nothing that we decide depends on the time.
	// We don't import the SDK's response package, as it links in all of client-go's
	// types, which cost every command 12 MiB of memory and a slower start.
	rsp := &fnv1.RunFunctionResponse{
		Meta:    &fnv1.ResponseMeta{Tag: req.GetMeta().GetTag()},
		Desired: req.GetDesired(),
		Context: req.GetContext(),
	}

	src, err := f.policyFor(req)
	if err != nil {
		fatal(log, rsp, reasonInvalidPolicy, err)
		return rsp, nil
	}

	// If the state is over the size limit before we add to it, this Crossplane must have a higher limit.
	limited := fits(rsp)
	run := decorate(req, src.policy)
	conditionOf(run, src.name).report(rsp, xr)
	if !object.Absent(object.Lookup(xr, "spec", "claimRef")) {
		rsp.Conditions = append(rsp.Conditions, claimCondition(run.Findings))
	}

	if limited && !fits(rsp) {
		size := proto.Size(rsp)
		// The state must go, or Crossplane could not read the Fatal result either.
		rsp.Desired, rsp.Context = nil, nil
		fatal(log, rsp, reasonTooLarge, errors.Errorf(
			"with the defaults added, the response has %d bytes, over the 4 MiB that Crossplane accepts; split this composite, or shorten the policy's workspaceTemplate", size))
		return rsp, nil
	}

	for state, count := range run.States {
		f.workspaces.WithLabelValues(string(state)).Add(float64(count))
	}
	log.Debug("Decorated desired resources", "totals", run.Totals)
	return rsp, nil
}

// fatal stops the pipeline, and says why in the composite's condition and in the log.
func fatal(log logging.Logger, rsp *fnv1.RunFunctionResponse, reason string, err error) {
	log.Info("Cannot decorate desired resources", "error", report.Escape(err.Error()))
	condition{reason: reason, message: err.Error()}.fatal(rsp)
}
