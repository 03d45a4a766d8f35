package existing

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

// Emptied returns the empty maps in a desired spec that hold only our fields in the
// cluster, such as an emptyDir: {} whose size limit is being withdrawn. The API server
// would turn such a map into null, and then refuse this apply and every later one.
// Leaving the map out for one apply withdraws our fields, and the next can have it again.
func (m Managers) Emptied(desired object.Node) []object.Path {
	if len(m.Ours) == 0 {
		return nil
	}
	var paths []object.Path
	// visit reports whether c is a map to leave out. It lists inner maps first.
	var visit func(c *object.Cursor) (empty bool)
	visit = func(c *object.Cursor) bool {
		if c.Node().Kind() == object.List {
			for _, item := range c.Items() {
				visit(item)
			}
		}
		if c.Node().Kind() != object.Map {
			return false
		}
		empty := true
		for _, key := range c.Keys() {
			empty = visit(c.Field(key)) && empty
		}
		if !empty || !m.Ours.OwnInside(c.Path()) || m.Others.OwnInside(c.Path()) {
			return false
		}
		paths = append(paths, c.Path())
		return true
	}
	spec := object.Read(desired).Field("spec")
	for _, key := range spec.Keys() {
		visit(spec.Field(key))
	}
	return paths
}
