package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// History returns what a host knows of a workspace's past. It also returns the workspace as
// its generator wrote it, which is t itself except in a preview.
type History func(t Target) (generated Target, previous record.Previous)

// These start the names of the field managers that apply for a Composition and for an Object.
const (
	compositeManager = "apiextensions.crossplane.io/composed"
	objectManager    = "provider-kubernetes/"
)

// Stateless is the history of a host that writes records, but has none to read.
func Stateless(t Target) (Target, record.Previous) {
	return t, record.Previous{Stateless: true, Writer: record.Decorate}
}

// Observed is the history of a composed resource. observed is nil if it does not exist yet.
func Observed(observed object.Node) History {
	return func(t Target) (Target, record.Previous) {
		shipped, live, applier, name := observed, observed, compositeManager, ""
		for range t.wrappers {
			name = cmp.Or(object.StringAt(shipped, "metadata", "name"), name)
			applier = objectManager + name
			shipped, live = manifestPath.Find(shipped), object.Lookup(live, "status", "atProvider", "manifest")
		}
		// The provider writes what its references patch into the manifest.
		verbatim := t.wrappers > 0 && shipped != nil && len(t.patches) == 0
		if shipped == nil {
			shipped = live
		}
		if object.StringAt(shipped, "kind") != t.Kind() || t.wrappers > 0 && !t.isSameAs(shipped, name) {
			return t, record.Previous{}
		}
		p := record.Previous{Shipped: shipped, Record: record.Read(shipped), Verbatim: verbatim, Live: live}
		if t.wrappers == 0 {
			p.Managers = record.ReadManagers(live, func(manager string) bool { return strings.HasPrefix(manager, applier) })
			return t, p
		}
		if object.StringAt(live, "kind") != t.Kind() || !t.isSameAs(live, name) {
			// The provider has not reported yet, but it may have applied this.
			p.Live = shipped
			return t, p
		}
		p.Managers = record.ReadManagers(live, func(manager string) bool { return manager == applier })
		p.MergePatched = !slices.ContainsFunc(object.Entries(object.Lookup(live, "metadata", "managedFields")), func(entry object.Node) bool {
			return object.StringAt(entry, "manager") == applier
		})
		return t, p
	}
}

// isSameAs reports whether another manifest of the target's Object is for the same workspace.
// A manifest without a name has its Object's.
func (t Target) isSameAs(other object.Node, objectName string) bool {
	same := func(field, inherited string) bool {
		path := object.NewPath("metadata", field)
		a, b := cmp.Or(object.StringAt(path.Find(t.Object)), inherited), cmp.Or(object.StringAt(path.Find(other)), inherited)
		return a == b || a == "" || b == "" || t.isPatched(path)
	}
	return same("name", objectName) && same("namespace", "")
}

// AsLive is the history for a preview of a workspace that was read from a cluster. It knows
// what the workspace's own host will know at its next run. The values that the record lists are
// taken out first, so the plan's edits are not for applying. Without a record, all are its own.
func AsLive(t Target) (Target, record.Previous) {
	p := record.Previous{Shipped: t.Object, Record: record.Read(t.Object)}
	if p.Record.HasSpec() {
		t.Object = t.without(p.Record.Added)
		p.Record.Spec, p.Writer = t.Fingerprint(), p.Record.By
		if p.Record.NoNamespace {
			t.Namespace = ""
		}
	}
	p.Stateless = p.Writer != record.Crossplane && p.Writer != record.Kratix
	if p.Writer == record.Crossplane {
		p.Live = p.Shipped
		p.Managers = record.ReadManagers(p.Live, func(manager string) bool {
			return strings.HasPrefix(manager, compositeManager) || strings.HasPrefix(manager, objectManager)
		})
	}
	return t, p
}

// Assuming is the history of an unchanged workspace that is taken to have what an
// earlier plan gave it.
func Assuming(earlier *plan.Plan) History {
	return func(t Target) (Target, record.Previous) {
		return t, record.Previous{Shipped: earlier.Decorated(), Record: &record.Record{Spec: t.Fingerprint(), Added: earlier.AddedPaths()}}
	}
}
