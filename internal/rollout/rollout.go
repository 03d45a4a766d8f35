// Package rollout holds changed defaults back from live workspaces that a
// change would disturb. Only a host that sees live objects can use it.
package rollout

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// Result is a target's plan, given what is live.
type Result struct {
	planner.Result
	// Held says until when the workspace keeps defaults that differ from the policy's.
	Held string
	// Record is the value for Annotation, or empty if the object needs none.
	Record string
}

// Plan plans a target. live is nil if the object doesn't exist yet.
func Plan(t planner.Target, live object.Node, p *policy.Policy) Result {
	if !t.IsWorkspace() {
		return Result{Result: t.Plan(p)}
	}
	previous := readRecord(live)
	// Some generators copy a generated name back into desired state, which must
	// not move the object to another profile.
	if previous != nil && previous.Unnamed && t.Name == object.StringAt(live, "metadata", "name") {
		t.Name = ""
	}
	r := Result{Result: t.Plan(p)}
	next := record{Version: recordVersion, Spec: fingerprint(t.Tracked(t.Object)), Unnamed: t.Name == ""}
	places := added(r.Plan)

	// Without a record we cannot tell, and the safe guess is that nothing changed.
	if live != nil && (previous == nil || previous.Spec == next.Spec) {
		if until := t.Hold(p.Rollout, live); until != "" {
			if held, kept := keepLive(r.Result, live, previous.places(places)); held != nil {
				r.Plan, r.Held, places = held, until, kept
			}
		}
	}

	untouched := (r.Skipped || r.Unreadable) && len(places) == 0 && !r.Undecided
	if !untouched || object.Lookup(t.Object, "metadata", "annotations", Annotation) != nil {
		r.Record = next.encode(places)
	}
	return r
}

func added(p *plan.Plan) []stored {
	var places []stored
	for _, d := range p.Decisions {
		if d.Outcome == plan.Added {
			places = append(places, stored(d.Path))
		}
	}
	return places
}

// keepLive plans the live values at the places given. It returns nil if the
// fresh plan should stand.
func keepLive(fresh planner.Result, live object.Node, places []stored) (*plan.Plan, []stored) {
	held := plan.New(fresh.Object)
	var kept []stored
	for _, place := range places {
		path := object.Path(place)
		if value := path.Find(live); !object.Absent(value) && isOurs(path) {
			held.Add(path, value, plan.Live, "the live object has it")
			kept = append(kept, place)
		}
	}
	// The generator may have changed what the live values were sized for, and a
	// request above a kept limit makes the operator delete the pod for good.
	if !fresh.Review(held) && !fresh.Unrunnable && !fresh.Unreadable && !fresh.Skipped {
		return nil, nil
	}
	if object.Equal(held.Decorated(), fresh.Decorated()) {
		return nil, nil
	}
	held.Warnings, held.Notes = fresh.Warnings, fresh.Notes
	return held, kept
}

// isOurs reports whether a planner could have added at path. A forged record
// must not make us apply a live object's status, UID or owners.
func isOurs(path object.Path) bool {
	return len(path) > 1 && path[0].Key == "spec" ||
		len(path) == 3 && path[0].Key == "metadata" && (path[1].Key == "labels" || path[1].Key == "annotations")
}
