package planner

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// History returns what a host knows about a workspace, or nil if it is new.
type History func(Target) *Past

// Past is what is known about a workspace that exists. The zero Past is one
// that has never had any defaults.
type Past struct {
	// Stored is set by a host that sees no cluster, if it has a record.
	Stored *Stored
	// Changed says to treat its spec as changed, so that nothing is held.
	Changed bool

	// applied is the workspace as it was last applied, and live as the cluster
	// last showed it. They differ only in a provider-kubernetes Object.
	applied, live object.Node
	// annotation is the record on applied, or nil if it has none that can be read.
	annotation *annotation
	// isTarget says that the object to plan is itself the live one.
	isTarget bool
}

// Observed is the history of a document whose state in the cluster is known.
// observed is nil if the document is not in the cluster yet.
func Observed(observed object.Node) History {
	return func(t Target) *Past {
		applied, live := observed, observed
		for range t.wrappers {
			applied, live = manifestPath.Find(applied), reportedManifest(live)
		}
		// An Object's status lags behind its spec, so the record and the values
		// that go with it are read from the spec.
		if !hasAnnotation(applied) {
			applied = live
		}
		if object.StringAt(applied, "kind") != t.Kind() {
			return nil
		}
		return &Past{applied: applied, live: live, annotation: readAnnotation(applied)}
	}
}

// reportedManifest returns an Object's resource as provider-kubernetes last saw it.
func reportedManifest(wrapper object.Node) object.Node {
	reported := object.Lookup(wrapper, "status", "atProvider", "manifest")
	if object.StringAt(reported, "kind") == "" {
		// The provider has not reported yet, but may have applied this.
		return manifestPath.Find(wrapper)
	}
	return reported
}

// AsLive is the history of objects that were read from a cluster. What an object's
// record lists is taken out before it is planned, so its edits are not for applying.
// Without a record, all of an object's values count as its own.
func AsLive(t Target) *Past {
	return &Past{applied: t.Object, live: t.Object, annotation: readAnnotation(t.Object), isTarget: true}
}

// HasRecord reports whether the object has the annotation that the function writes.
func (t Target) HasRecord() bool { return hasAnnotation(t.Object) }

// spec returns the fingerprint of the spec that was last planned, or "" if it is unknown.
func (p *Past) spec() string {
	switch {
	case p.Stored != nil:
		return p.Stored.Spec
	case p.annotation != nil:
		return p.annotation.Spec
	}
	return ""
}

// shows reports whether the live workspace carries the record.
func (p *Past) shows(r *Record) bool {
	if object.Equal(recordPath.Find(p.live), recordPath.Find(p.applied)) {
		return p.annotation.says(r)
	}
	return readAnnotation(p.live).says(r)
}

// hasAll reports whether the workspace already has the record's values, and no others from
// us. That is the usual case, in which there is nothing to hold.
func (p *Past) hasAll(r *Record) bool {
	if !p.annotation.says(r) {
		return false
	}
	applied := object.NewDraft(p.applied)
	return !slices.ContainsFunc(r.additions, func(d plan.Decision) bool { return !object.Equal(d.Value, applied.Find(d.Path)) })
}

// undecorated returns a live object without what its record says that we added.
func (p *Past) undecorated(t Target) object.Node {
	if p.annotation == nil {
		return t.Object
	}
	paths, _ := p.annotation.paths() // Without them, the values count as the object's own.
	bare := object.Without(t.Object, paths)
	var emptied []object.Path
	for _, entry := range t.kind.rules.Implied() {
		ours := slices.ContainsFunc(paths, func(path object.Path) bool { return path.HasPrefix(entry) })
		if ours && countValues(entry.Find(bare)) == 1 { // Only its name is left.
			emptied = append(emptied, entry)
		}
	}
	return object.Without(bare, emptied)
}

// countValues counts the fields under n, at any depth, that are not themselves maps.
// It runs for every Stack of every call, so it does without the paths that object.Walk builds.
func countValues(n object.Node) int {
	if n == nil {
		return 0
	}
	count := 0
	for _, key := range n.Keys() {
		if n.Get(key).Kind() != object.Map {
			count++
		}
		count += countValues(n.Get(key))
	}
	for i := range n.Len() {
		count += countValues(n.Index(i))
	}
	return count
}

// current rebuilds the defaults that the workspace has, as a plan. Today's result supplies
// what the record lacks: the places if it lists none, and in Kratix the template's values.
func (p *Past) current(today Result, pol *policy.Policy) *plan.Plan {
	t := today.Target
	if p.Stored != nil {
		return p.Stored.recall(t, today.offered(pol))
	}
	current := plan.New(t.Object)
	if p.applied == nil {
		return current
	}
	paths, readable := p.addedPaths(today, pol)
	if !readable {
		current.Report(plan.UnreadableRecord, "its %s annotation cannot be read, so its live values count as its defaults; check them, and release it if they are wrong", Annotation)
	}
	applied := object.NewDraft(p.applied)
	for _, path := range paths {
		value := applied.Find(path)
		if value != nil {
			current.Carry(path, value)
		}
	}
	return current
}

// addedPaths returns the places that we added to. Where the record doesn't list them, it
// returns those that we could have added to. readable is false if the record is damaged or
// of a later version.
func (p *Past) addedPaths(today Result, pol *policy.Policy) (paths []object.Path, readable bool) {
	// An earlier tool's defaults are in the same places as ours would be.
	if !hasAnnotation(p.applied) || p.annotation.says(today.Record) {
		return pathsOf(today.Additions()), true
	}
	if p.annotation != nil {
		paths, err := p.annotation.paths()
		if err == nil {
			return paths, true
		}
		readable = string(p.annotation.Added) == unlisted
	}
	offered := today.offered(pol)
	paths = pathsOf(offered.Additions())
	for _, size := range offered.Sizes {
		if size.Bytes == 0 {
			paths = append(paths, size.Path)
		}
	}
	return paths, readable
}

func pathsOf(decisions []plan.Decision) []object.Path {
	paths := make([]object.Path, len(decisions))
	for i, d := range decisions {
		paths[i] = d.Path
	}
	return paths
}

// offered returns what the policy has for a workspace, also if it is skipped or partial.
func (r Result) offered(p *policy.Policy) *plan.Plan {
	if !r.Skipped && !r.Partial {
		return r.Plan
	}
	offered := plan.New(r.Object)
	selection := p.Select(r.kind.Kind, r.subject(object.Read(r.Object)))
	if r.kind.rules.Plan(offered, selection.Settings) != nil {
		return r.Plan
	}
	return offered
}
