package apply

import (
	"cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// WithPlaceholders returns the plan with a value that changes nothing in each map that may be
// losing its last one. skipped says that the policy gives the workspace no disk request.
func (w Workspace) WithPlaceholders(chosen *plan.Plan, skipped bool) *plan.Plan {
	p := chosen.Fork()
	const reason = "it changes nothing, and the cluster may refuse to take the last value from here"
	own := w.Kind.SpecPath().Key("resources")
	// A host without history leaves this one alone, as nearly every Stack would get it.
	if !w.Stateless && w.losesResources(own, p) {
		p.Add(own.Key("requests", "cpu"), object.NewString(pulumi.OperatorCPU.String()), plan.BuiltIn, reason)
	}
	resources := w.Kind.ContainerPath().Key("resources")
	if w.losesResources(resources, p) {
		name, amount := w.requestToRepeat(p, skipped)
		p.Add(resources.Key("requests", name), amount, plan.BuiltIn, reason)
	}
	// Where we can see that an emptyDir had a size limit, Emptied leaves it out instead.
	if w.Stateless {
		for _, size := range w.Kind.SizePaths(p.Decorated()) {
			if lastKey(size) == "sizeLimit" && object.IsEmptyMap(parent(size).Find(p.Decorated())) {
				p.Add(size, object.NewString("0"), plan.BuiltIn, "0 is no limit, so "+reason)
			}
		}
	}
	return p
}

// losesResources reports whether a workspace or its container may have had resources, and would
// have none. The operator always sends both for a Stack, so the Stack would stop for good.
func (w Workspace) losesResources(resources object.Path, p *plan.Plan) bool {
	planned := resources.Find(p.Decorated())
	switch {
	case object.CountValues(planned) > 0:
		return false
	case w.Stateless:
		return w.Kind == pulumi.Stack || planned != nil
	}
	othersStay := w.Managers.Others.OwnInside(resources) && !w.MergePatched
	return w.Kind == pulumi.Stack && w.Sent(resources) && !othersStay
}

// requestToRepeat returns a request that the container has anyway: its own for disk, or else CPU.
func (w Workspace) requestToRepeat(p *plan.Plan, skipped bool) (name string, amount object.Node) {
	container := p.Pod.Container(p.Pod.Primary)
	if container != nil && !skipped {
		disk := cmp.Or(container.Request.Bytes, container.Limit.Bytes)
		if disk >= storage.MinSize {
			return storage.Resource, storage.Bytes(disk).Node()
		}
	}
	path := w.Kind.SpecPath().Key("resources", "requests", "cpu")
	own := path.Find(p.Decorated())
	if object.Absent(own) && w.Managers.Others.Own(path) {
		own = path.Find(w.Live)
	}
	cpu, _ := storage.ReadQuantity(object.Read(own))
	if cpu.IsZero() {
		cpu = pulumi.OperatorCPU
	}
	// The operator would write any other spelling back as this one.
	return "cpu", object.NewString(cpu.String())
}
