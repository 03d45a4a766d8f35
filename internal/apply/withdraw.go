package apply

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// keepEntries goes on applying a list entry of ours that the live object cannot do without.
func (w Workspace) keepEntries(p *plan.Plan) {
	// Only these entries are valid with nothing but their name.
	entries := w.Kind.Implied()
	for _, size := range w.SizesByHand {
		if lastKey(size) == "sizeLimit" {
			entries = append(entries, parent(parent(size)))
		}
	}
	for _, entry := range entries {
		if entry.Find(p.Decorated()) != nil || !w.Managers.Ours.Own(entry) && !w.Sent(entry) {
			continue
		}
		shared := w.Managers.Others.Own(entry) || w.isLastContainer(p, entry)
		// Where we cannot see the Stack, the operator may have written into its container.
		unseen := w.Live == nil && w.Kind == pulumi.Stack && entry.Equal(w.Kind.ContainerPath())
		if shared || unseen {
			name := entry[len(entry)-1].Match[0]
			p.Add(entry.Key(name.Key), object.NewString(name.Value), plan.Live, "the live object cannot do without this entry")
		}
		if shared {
			p.Report(plan.SharedEntry, "%s stays, as the API server would refuse to drop it; see \"Back out\" in the rollout guide before you remove this step", entry[len(entry)-2:])
		}
	}
}

// isLastContainer reports whether entry is the last container of a pod template
// that outlasts our values. The CRD requires a pod template to have containers.
func (w Workspace) isLastContainer(p *plan.Plan, entry object.Path) bool {
	list := parent(entry)
	if lastKey(list) != "containers" || len(object.Read(p.Decorated()).Follow(list).Items()) > 0 {
		return false
	}
	return w.Managers.Others.OwnInside(parent(w.Kind.PodPath())) || list.Find(p.Decorated()) != nil
}

// clearResources withdraws the last of our sizes from a container whose resources map is
// the operator's. It owns that map if it was absent when it first wrote the object back.
// One apply with `claims: []` there removes the map, and its owner.
func (w Workspace) clearResources(p *plan.Plan) {
	ours, others := w.Managers.Ours, w.Managers.Others
	if !others.OwnInside(w.Kind.Tracked()) {
		return
	}
	for _, size := range w.Kind.SizePaths(w.Live) {
		resources := parent(parent(size))
		if lastKey(resources) != "resources" || !others.Own(resources) || others.OwnInside(resources) {
			continue
		}
		planned := resources.Find(p.Decorated())
		holderStays := parent(resources).Find(p.Decorated()) != nil
		if holderStays && (planned == nil || object.IsEmptyMap(planned)) && ours.OwnInside(resources) {
			p.Add(resources.Key("claims"), object.NewList(), plan.Live, "it lets the API server drop our resources")
		}
	}
}

// mergedLists are the lists of a pod that we fill and that an apply merges entry by entry.
// Any other list is replaced whole, and an empty map in it may have a meaning.
var mergedLists = []string{"containers", "initContainers", "volumes"}

// Emptied returns the generator's empty maps and lists that the apply must leave out, such as
// an emptyDir: {} whose size limit is being withdrawn. They stay out until the generator next
// changes the spec, as their return would be one more change.
func (w Workspace) Emptied(p *plan.Plan) []object.Path {
	if !w.Exists() {
		return nil
	}
	var paths []object.Path
	// visit reports whether c is left out.
	var visit func(c *object.Cursor) bool
	visit = func(c *object.Cursor) bool {
		node := c.Node()
		if object.Absent(node) || node.Kind() != object.Map && node.Kind() != object.List {
			return false
		}
		empty := node.Len() == 0
		for _, key := range node.Keys() {
			empty = visit(c.Field(key)) && empty
			if slices.Contains(mergedLists, key) {
				for _, entry := range c.Field(key).Items() {
					visit(entry)
				}
			}
		}
		if !empty || !w.leavesOut(c.Path(), p.Original()) {
			return false
		}
		paths = append(paths, c.Path())
		return true
	}
	spec := object.Read(p.Decorated()).Field("spec")
	for _, key := range spec.Keys() {
		visit(spec.Field(key))
	}
	return paths
}

// leavesOut reports whether an empty map or list had values, or was left out the last time.
func (w Workspace) leavesOut(path object.Path, generated object.Node) bool {
	if path.Find(generated) == nil {
		return false
	}
	if w.Sent(path) {
		return !w.Managers.Others.OwnInside(path)
	}
	return w.Record != nil && !w.Changed && path.Find(w.Shipped) == nil
}
