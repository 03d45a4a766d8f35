package pulumi

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/existing"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// containerLists are the fields of a pod that hold containers.
var containerLists = []string{"containers", "initContainers"}

// Complete returns the plan with what the API server and the operator need around its values.
func (k *Kind) Complete(chosen *plan.Plan, w existing.Workspace) *plan.Plan {
	p := chosen.Fork()
	// Adapt cannot help a Stack that is skipped, is unreadable or has no size to repeat.
	if k.losesResources(p, w) {
		p.Report(plan.StuckWorkspace, "its container loses its last resources, which the operator cannot apply; delete its Workspace once no update runs, and the operator makes a new one")
	}
	k.keepEntries(p, w)
	k.clearResources(p, w)
	if !p.Changes() {
		return p
	}
	// The CRD rejects a podTemplate.spec without containers, and the operator
	// panics on a podTemplate without a spec.
	podTemplate := k.pod[:len(k.pod)-1].Find(p.Decorated())
	if !object.Absent(podTemplate) && object.Absent(object.Lookup(podTemplate, "spec", "containers")) {
		p.Add(k.pulumi.Key("name"), object.NewString(template.PulumiContainer), plan.BuiltIn, "a podTemplate must list containers")
	}
	if k == Stack {
		for _, list := range containerLists {
			addEmptyResources(p, k.pod.Key(list), w.Defaults)
		}
	}
	return p
}

// addEmptyResources gives each container that the plan adds to a list the field
// that the operator would write into it. If the operator owned that field, the
// API server would refuse every apply that drops the container.
func addEmptyResources(p *plan.Plan, list object.Path, earlier existing.Defaults) {
	own := len(object.Read(p.Original()).Follow(list).Items())
	for _, container := range object.Read(p.Decorated()).Follow(list).Items()[own:] {
		if container.Field("resources").Present() {
			continue
		}
		path := list.Named(container.Field("name").Text()).Key("resources")
		if earlier.TakesEmptyMap(path) {
			p.Add(path, object.NewMap(), plan.BuiltIn, "the operator would add it, and then own it")
		}
	}
}

// Equivalent reports whether two decorated objects mean the same to the operator.
func (k *Kind) Equivalent(a, b object.Node) bool {
	if k == Workspace {
		return template.SameMeaning(a, b)
	}
	inside := []object.Path{k.template}
	return template.SameMeaning(k.template.Find(a), k.template.Find(b)) && object.Equal(object.Without(a, inside), object.Without(b, inside))
}
