package pulumi

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/existing"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Waits leaves it to the policy whether an unchanged Stack or Workspace keeps its defaults.
func (*Kind) Waits(object.Node, existing.Workspace) (until string, decides bool) { return "", false }

// Adapt repeats a Stack's own request on a pulumi container that would lose its last
// value. That changes no size.
//
// The operator applies a Stack's Workspace server-side, and always sends that container's
// resources. If those had values and now have none, the API server refuses the Workspace.
// The pod keeps its old sizes, and the Stack stops updating until someone deletes the Workspace.
func (k *Kind) Adapt(p *plan.Plan, w existing.Workspace) *plan.Plan {
	container := p.Pod.Container(p.Pod.Primary)
	if container == nil || !k.losesResources(p, w) {
		return p
	}
	own := cmp.Or(container.Request.Bytes, container.Limit.Bytes)
	if own == 0 {
		return p
	}
	p = p.Fork()
	p.AddSize(k.request, storage.Bytes(own).Node(), plan.Own, "the operator cannot take the container's last value away")
	return p
}

// losesResources reports whether a Stack's container had resources, and would have none.
func (k *Kind) losesResources(p *plan.Plan, w existing.Workspace) bool {
	resources := k.Resources()
	if k != Stack || object.CountValues(resources.Find(p.Decorated())) > 0 {
		return false
	}
	staysByHand := slices.ContainsFunc(w.SizesByHand, func(size object.Path) bool { return size.HasPrefix(resources) })
	return !staysByHand && w.Defaults.HasValuesIn(resources)
}

// Server-side apply does not always let go of a value that it was once given. When removing
// our fields leaves a map or list empty, the API server may turn that into null. It then
// refuses this apply and every later one. The functions below keep a workspace clear of that.

// keepEntries goes on applying a list entry of ours in which someone else owns a field.
func (k *Kind) keepEntries(p *plan.Plan, w existing.Workspace) {
	// Only these entries are valid with nothing but their name.
	entries := k.Implied()
	for _, size := range w.SizesByHand {
		if size[len(size)-1].Key == "sizeLimit" {
			entries = append(entries, size[:len(size)-2])
		}
	}
	for _, entry := range entries {
		if entry.Find(p.Decorated()) != nil || !w.Managers.Ours.Own(entry) {
			continue
		}
		if w.Managers.Others.Own(entry) || needsContainer(p, w.Managers, entry) {
			name := entry[len(entry)-1].Match[0]
			p.Add(entry.Key(name.Key), object.NewString(name.Value), plan.Live, "the live object cannot do without this entry")
			p.Report(plan.SharedEntry, "%s stays, as the API server would refuse to drop it; see \"Back out\" in the rollout guide before you remove this step", entry[len(entry)-2:])
		}
	}
}

// needsContainer reports whether entry is the last container of a pod template
// that outlasts our values. The CRD requires a pod template to have containers.
func needsContainer(p *plan.Plan, m existing.Managers, entry object.Path) bool {
	list := entry[:len(entry)-1]
	if list[len(list)-1].Key != "containers" || len(object.Read(p.Decorated()).Follow(list).Items()) > 0 {
		return false
	}
	podTemplate := list[:len(list)-2]
	return m.Others.OwnInside(podTemplate) || list.Find(p.Decorated()) != nil
}

// clearResources withdraws the last of our sizes from a container whose resources map is
// the operator's. It owns that map if it was absent when it first wrote the object back.
// One apply with `claims: []` there removes the map, and its owner.
func (k *Kind) clearResources(p *plan.Plan, w existing.Workspace) {
	ours, others := w.Managers.Ours, w.Managers.Others
	if !others.OwnInside(k.Tracked()) {
		return
	}
	for _, size := range k.SizePaths(w.Reported) {
		resources := size[:len(size)-2]
		if resources[len(resources)-1].Key != "resources" || !others.Own(resources) || others.OwnInside(resources) {
			continue
		}
		planned := resources.Find(p.Decorated())
		holderStays := resources[:len(resources)-1].Find(p.Decorated()) != nil
		if holderStays && (planned == nil || object.IsEmptyMap(planned)) && ours.OwnInside(resources) {
			p.Add(resources.Key("claims"), object.NewList(), plan.Live, "it lets the API server drop our resources")
		}
	}
}
