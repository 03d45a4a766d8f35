package planner

import (
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/existing"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// These start the names of field managers.
const (
	compositeManager = "apiextensions.crossplane.io/composed"
	objectManager    = "provider-kubernetes/"
	operationManager = "ops.crossplane.io/"
)

// mergingManagers are the names under which Crossplane and provider-kubernetes sent merge
// patches, before they applied server-side. They may still own values that we added then.
var mergingManagers = []string{"crossplane", "crossplane-kubernetes-provider", "provider-kubernetes", "provider"}

// isComposite reports whether a field manager applies for a Composition.
func isComposite(manager string) bool { return strings.HasPrefix(manager, compositeManager) }

// isObject reports whether a field manager applies for any provider-kubernetes Object.
func isObject(manager string) bool { return strings.HasPrefix(manager, objectManager) }

// isObjectNamed recognises the field manager of one Object.
func isObjectNamed(name string) func(manager string) bool {
	return func(manager string) bool { return manager == objectManager+name }
}

// readManagers sorts a live object's field managers into ours and others. Ours is the one
// that applies our record. Until there is a record, applier recognises it by its name.
func readManagers(live object.Node, applier func(manager string) bool) existing.Managers {
	entries := object.Entries(object.Lookup(live, "metadata", "managedFields"))
	recorded := slices.ContainsFunc(entries, appliesRecord)
	var m existing.Managers
	for _, entry := range entries {
		name := object.StringAt(entry, "manager")
		if appliesRecord(entry) || !recorded && applier(name) || slices.Contains(mergingManagers, name) {
			m.Ours = append(m.Ours, entry.Get("fieldsV1"))
		} else {
			m.Others = append(m.Others, entry.Get("fieldsV1"))
		}
	}
	return m
}

// appliesRecord reports whether an entry of managedFields owns our record because it
// applies our output. A person or an Operation may own a copy that they sent back.
func appliesRecord(entry object.Node) bool {
	name := object.StringAt(entry, "manager")
	copies := strings.HasPrefix(name, "kubectl") || strings.HasPrefix(name, operationManager)
	return !copies && existing.Fields{entry.Get("fieldsV1")}.Own(recordPath)
}

// sizesByHand returns the places of the disk sizes that only others have set on the live
// object. It leaves out those that the generator sets too.
func sizesByHand(generated Target, live object.Node, m existing.Managers) []object.Path {
	rules := generated.kind.rules
	if !m.Others.Own(rules.Tracked()) {
		return nil
	}
	return slices.DeleteFunc(rules.SizePaths(live), func(path object.Path) bool {
		return object.Absent(path.Find(live)) || !object.Absent(path.Find(generated.Object)) || !m.Others.Own(path) || m.Ours.Own(path)
	})
}
