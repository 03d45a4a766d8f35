// Package apply has what the API server and the Pulumi operator need in order to accept a
// plan. None of it changes the pod that a workspace gets.
//
// Most of it is for one fault. When a server-side apply takes the last field out of a map or
// list, the API server may turn that into null, and then refuses this apply and every later
// one. That can stop whoever applies a Stack, and also the operator, which applies the
// Stack's Workspace in the same way.
package apply

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// Workspace is a Pulumi Stack or Workspace that is about to be applied.
type Workspace struct {
	Kind *pulumi.Kind
	record.Previous
	// SizesByHand are the places of the disk sizes that someone has set on the live object.
	SizesByHand []object.Path
	// Changed says that the generator's spec is not the one that was last shipped.
	Changed bool
}

// Complete returns the plan with the structure that the cluster needs around its values.
// The record does not list these additions, so no hold keeps them.
func (w Workspace) Complete(chosen *plan.Plan) *plan.Plan {
	p := chosen.Fork()
	w.repeatSizesByHand(p)
	w.keepEntries(p)
	w.clearResources(p)
	if !p.Changes() {
		return p
	}
	// The CRD rejects a podTemplate.spec without containers, and the operator
	// panics on a podTemplate without a spec.
	podTemplate := parent(w.Kind.PodPath()).Find(p.Decorated())
	if !object.Absent(podTemplate) && object.Absent(object.Lookup(podTemplate, "spec", "containers")) {
		p.Add(w.Kind.ContainerPath().Key("name"), object.NewString(template.PulumiContainer), plan.BuiltIn, "a podTemplate must list containers")
	}
	if w.Kind == pulumi.Stack {
		w.addEmptyResources(p, w.Kind.PodPath().Key("containers"))
		w.addEmptyResources(p, w.Kind.PodPath().Key("initContainers"))
	}
	return p
}

// addEmptyResources gives each container that the plan adds to a list the field that the
// operator would write into a new Stack. If the operator owned that field, the API server
// would refuse every apply that drops the container.
func (w Workspace) addEmptyResources(p *plan.Plan, list object.Path) {
	own := len(object.Read(p.Original()).Follow(list).Items())
	for _, container := range object.Read(p.Decorated()).Follow(list).Items()[own:] {
		if container.Field("resources").Present() {
			continue
		}
		// On a Stack that exists, a new empty map would change the spec for nothing.
		path := list.Named(container.Field("name").Text()).Key("resources")
		if !w.Exists() || object.IsEmptyMap(path.Find(w.Shipped)) {
			p.Add(path, object.NewMap(), plan.BuiltIn, "the operator would add it, and then own it")
		}
	}
}

// parent returns the path of the map or list that holds path.
func parent(path object.Path) object.Path { return path[:len(path)-1] }

// lastKey returns the key that a path ends with.
func lastKey(path object.Path) string { return path[len(path)-1].Key }
