package planner

import (
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/existing"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// readManagers sorts a live object's field managers into ours and others.
func readManagers(live object.Node) existing.Managers {
	var m existing.Managers
	entries := object.Lookup(live, "metadata", "managedFields")
	for i := 0; entries != nil && i < entries.Len(); i++ {
		name, fields := object.StringAt(entries.Index(i), "manager"), entries.Index(i).Get("fieldsV1")
		byName := strings.Contains(name, "crossplane") || strings.HasPrefix(name, "provider")
		byRecord := !strings.HasPrefix(name, "kubectl") && existing.Fields{fields}.Own(recordPath)
		if byName || byRecord {
			m.Ours = append(m.Ours, fields)
		} else {
			m.Others = append(m.Others, fields)
		}
	}
	return m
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
