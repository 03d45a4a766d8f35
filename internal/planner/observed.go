package planner

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// Observed is the history of a document whose state in the cluster is known.
// observed is nil if the document is not in the cluster yet.
func Observed(observed object.Node) History {
	return func(t Target, spec string) Past {
		applied, reported := observed, observed
		applier := isComposite
		for range t.wrappers {
			applier = isObjectNamed(object.StringAt(reported, "metadata", "name"))
			applied, reported = manifestPath.Find(applied), reportedManifest(reported)
		}
		// An Object's status lags behind its spec, so the record and the values that go
		// with it are read from the spec if it has them.
		if !hasAnnotation(applied) {
			applied = reported
		}
		if object.StringAt(applied, "kind") != t.Kind() {
			return New(t, Crossplane)
		}
		// The operator adds its finalizer before it acts on a workspace.
		finalizers := object.Lookup(reported, "metadata", "finalizers")
		live := &visible{workspace: applied, record: readAnnotation(applied), seen: finalizers != nil && finalizers.Len() > 0}
		return newPast(live.named(t), Crossplane, live.record.compare(spec), live).inCluster(live, reported, applier)
	}
}

// reportedManifest returns an Object's resource as provider-kubernetes last saw it.
func reportedManifest(wrapper object.Node) object.Node {
	reported := object.Lookup(wrapper, "status", "atProvider", "manifest")
	if object.StringAt(reported, "kind") == "" {
		// The provider has not reported yet, but it may have applied this.
		return manifestPath.Find(wrapper)
	}
	return reported
}

// AsLive is the history of an object that was read from a cluster. The values that its
// record lists are taken out before it is planned, so the plan's edits are not for applying.
// Without a record, all of an object's values count as its own.
func AsLive(t Target, _ string) Past {
	live := &visible{workspace: t.Object, record: readAnnotation(t.Object), seen: true}
	generated := live.named(t)
	generated.Object = live.undecorated(t.kind.rules.Implied())
	past := newPast(generated, Crossplane, Unknown, live)
	past.preview = true
	if live.record == nil || live.record.By == Crossplane {
		return past.inCluster(live, t.Object, func(name string) bool { return isComposite(name) || isObject(name) })
	}
	// The other hosts will plan it without seeing the cluster.
	past.host = live.record.By
	if live.record.NoNamespace {
		past.generated.Namespace = ""
	}
	return past
}

// inCluster returns the Past with what the cluster shows of the workspace. applier
// recognises the name of the field manager that applies our output.
func (p Past) inCluster(live *visible, reported object.Node, applier func(manager string) bool) Past {
	p.Applied, p.Reported = live.workspace, reported
	p.reportedRecord = live.record
	if !object.Equal(recordPath.Find(reported), recordPath.Find(live.workspace)) {
		p.reportedRecord = readAnnotation(reported)
	}
	p.Managers = readManagers(reported, applier)
	p.SizesByHand = sizesByHand(p.generated, reported, p.Managers)
	return p
}

// visible stands for the defaults of a workspace that we can see. Its annotation says
// which of its values those are.
type visible struct {
	workspace object.Node
	// record is nil if the workspace has no annotation that we can read.
	record *annotation
	// seen says that the operator has acted on the workspace.
	seen bool
}

func (v *visible) HasValuesIn(path object.Path) bool {
	return v.seen && object.CountValues(path.Find(v.workspace)) > 0
}

func (v *visible) TakesEmptyMap(path object.Path) bool {
	return object.IsEmptyMap(path.Find(v.workspace))
}

// named returns t with the name by which it was planned. Some generators copy a generated
// name back into desired state, and that must not move the object to another profile.
func (v *visible) named(t Target) Target {
	if v.record != nil && v.record.Unnamed && t.Name == object.StringAt(v.workspace, "metadata", "name") {
		t.Name = ""
	}
	return t
}

// undecorated returns the workspace without the values that its record lists. implied are
// the list entries that we may have added only to hold such values.
func (v *visible) undecorated(implied []object.Path) object.Node {
	if v.record == nil {
		return v.workspace
	}
	paths, _ := v.record.paths() // Without them, the values count as the object's own.
	bare := object.Without(v.workspace, paths)
	var emptied []object.Path
	for _, entry := range implied {
		ours := slices.ContainsFunc(paths, func(path object.Path) bool { return path.HasPrefix(entry) })
		if ours && object.CountValues(entry.Find(bare)) == 1 { // Only its name is left.
			emptied = append(emptied, entry)
		}
	}
	return object.Without(bare, emptied)
}

func (v *visible) recall(today Result) *plan.Plan {
	current := plan.New(today.Object)
	switch {
	case v.record.says(today.Record) && v.hasValuesOf(today.Record):
		return today.Plan
	case v.record.says(today.Record), !hasAnnotation(v.workspace):
		// Without a record, an earlier tool's defaults are in the same places as ours would be.
		return carry(current, pathsOf(today.Record.additions), v.workspace)
	}
	paths, err := v.record.paths()
	if err == nil {
		return carry(current, paths, v.workspace)
	}
	if !v.record.isUnlisted() {
		current.Report(plan.UnreadableRecord, "its %s annotation cannot be read, so its live values count as its defaults; check them, and release it if they are wrong", Annotation)
	}
	return carry(current, placesOffered(today.offered()), v.workspace)
}

// hasValuesOf reports whether the workspace has every value that the record adds.
func (v *visible) hasValuesOf(r *Record) bool {
	indexed := object.NewDraft(v.workspace)
	return !slices.ContainsFunc(r.additions, func(d plan.Decision) bool { return !object.Equal(d.Value, indexed.Find(d.Path)) })
}

// placesOffered returns the places that a plan adds to, and those that another policy could size.
func placesOffered(p *plan.Plan) []object.Path {
	paths := pathsOf(p.Additions())
	for _, size := range p.Sizes {
		if size.Bytes == 0 {
			paths = append(paths, size.Path)
		}
	}
	return paths
}
