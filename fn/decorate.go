package fn

import (
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// decorate adds the defaults to a request's desired resources, in place.
func decorate(req *fnv1.RunFunctionRequest, p *policy.Policy) *planner.Run {
	namespace := object.StringAt(composite(req), "metadata", "namespace")
	run := planner.NewRun(p, planner.Scope{Namespace: namespace, Forced: namespace != ""})
	desired := req.GetDesired().GetResources()
	// The names are sorted, so that the condition's message is the same on every call.
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		observed := view(req.GetObserved().GetResources()[name].GetResource())
		doc := planner.Document{
			Root:    view(desired[name].GetResource()),
			Subject: func(t planner.Target) plan.Subject { return subject(name, t) },
			History: planner.Observed(observed),
		}
		for result := range run.Plan(doc) {
			apply(doc.Root, result.EditsWithRecord())
		}
	}
	return run
}

// composite returns the observed composite resource, or nil.
func composite(req *fnv1.RunFunctionRequest) object.Node {
	return view(req.GetObserved().GetComposite().GetResource())
}

// subject names an object as its Composition does, as it may have no name yet.
func subject(resource string, t planner.Target) plan.Subject {
	s := t.Subject()
	s.Title = fmt.Sprintf("%s %q", t.Kind(), resource)
	if t.Name != "" && t.Name != resource {
		s.Title += " (" + t.Name + ")"
	}
	return s
}
