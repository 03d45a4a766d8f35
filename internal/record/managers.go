package record

import (
	"encoding/json"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Managers holds the fields of a live object that each manager owns, as
// server-side apply tracks them in metadata.managedFields.
type Managers struct {
	// Ours belong to whoever applies our output.
	Ours Fields
	// Others belong to people, and to controllers such as the operator.
	Others Fields
}

// mergingManagers are the names under which Crossplane and provider-kubernetes send merge
// patches, where they don't apply server-side.
var mergingManagers = []string{"crossplane", "crossplane-kubernetes-provider", "provider-kubernetes", "provider"}

// ReadManagers sorts a live object's field managers into ours and others. isApplier
// recognises the names that ours may have. If one of those applies our record, only that is ours.
func ReadManagers(live object.Node, isApplier func(name string) bool) Managers {
	entries := object.Entries(object.Lookup(live, "metadata", "managedFields"))
	appliesRecord := func(entry object.Node) bool {
		return isApplier(object.StringAt(entry, "manager")) && fieldsAt(entry.Get("fieldsV1"), Path) != nil
	}
	recorded := slices.ContainsFunc(entries, appliesRecord)
	var m Managers
	for _, entry := range entries {
		name := object.StringAt(entry, "manager")
		if appliesRecord(entry) || !recorded && isApplier(name) || slices.Contains(mergingManagers, name) {
			m.Ours = append(m.Ours, entry.Get("fieldsV1"))
		} else {
			m.Others = append(m.Others, entry.Get("fieldsV1"))
		}
	}
	return m
}

// Known reports whether the object shows its managers at all.
func (m Managers) Known() bool { return len(m.Ours)+len(m.Others) > 0 }

// edited reports whether someone has changed a value that we added at path. A manager that
// has our record in our place has only restored the whole object from a backup.
func (m Managers) edited(path object.Path) bool {
	hasEdited := func(fields object.Node) bool {
		restored := fieldsAt(fields, Path) != nil && !m.Ours.Own(Path)
		return fieldsAt(fields, path) != nil && !restored
	}
	return slices.ContainsFunc(m.Others, hasEdited) && !m.Ours.Own(path)
}

// Fields holds the fieldsV1 trees of some managers.
type Fields []object.Node

// Own reports whether any of the managers owns path, or something inside it.
func (f Fields) Own(path object.Path) bool {
	return slices.ContainsFunc(f, func(fields object.Node) bool { return fieldsAt(fields, path) != nil })
}

// OwnInside reports whether any of the managers owns something inside path.
func (f Fields) OwnInside(path object.Path) bool {
	return slices.ContainsFunc(f, func(fields object.Node) bool {
		inside := fieldsAt(fields, path)
		return inside != nil && slices.ContainsFunc(inside.Keys(), func(key string) bool { return key != "." })
	})
}

// fieldsAt returns the part of a fieldsV1 tree that is about path, or nil.
func fieldsAt(fields object.Node, path object.Path) object.Node {
	for _, step := range path {
		switch {
		case fields == nil:
			return nil
		case step.InList:
			entry, _ := json.Marshal(step.Fields()) // Strings always marshal.
			fields = fields.Get("k:" + string(entry))
		default:
			fields = fields.Get("f:" + step.Key)
		}
	}
	return fields
}
