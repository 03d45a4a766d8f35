package pulumi

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// containerLists are the fields of a pod that hold containers.
var containerLists = []string{"containers", "initContainers"}

// Complete adds what the CRD and the operator need around a plan's values.
func (k *Kind) Complete(p *plan.Plan) {
	if !p.Changes() {
		return
	}
	// The CRD rejects a podTemplate.spec without containers, and the operator
	// panics on a podTemplate without a spec.
	podTemplate := k.pod[:len(k.pod)-1].Find(p.Decorated())
	if !object.Absent(podTemplate) && object.Absent(object.Lookup(podTemplate, "spec", "containers")) {
		p.Add(k.pulumi.Key("name"), object.NewString(template.PulumiContainer), plan.BuiltIn, "a podTemplate must list containers")
	}
	if k == Stack {
		for _, list := range containerLists {
			addEmptyResources(p, k.pod.Key(list))
		}
	}
}

// addEmptyResources gives each container that the plan adds to a list the field
// that the operator would write into it. If the operator owned that field, the
// API server would refuse every apply that drops the container.
func addEmptyResources(p *plan.Plan, list object.Path) {
	own := len(object.Read(p.Original()).Follow(list).Items())
	for _, container := range object.Read(p.Decorated()).Follow(list).Items()[own:] {
		if !container.Field("resources").Present() {
			path := list.Named(container.Field("name").Text()).Key("resources")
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
