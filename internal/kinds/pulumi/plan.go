// Package pulumi plans the defaults of the Pulumi Kubernetes Operator's Stacks
// and Workspaces.
package pulumi

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Kind holds the rules for Stacks or for Workspaces. The two differ only in
// where the paths that we add to start.
type Kind struct {
	// template is where the object has a Workspace's metadata and spec.
	template object.Path
	spec     object.Path
	pod      object.Path
	pulumi   object.Path
	request  object.Path
	limit    object.Path
	// share is the size limit of shareVolume.
	share, shareVolume object.Path
}

// newKind works out every path from the place of the Workspace's metadata and spec.
func newKind(root object.Path) *Kind {
	pod := root.Key("spec", "podTemplate", "spec")
	pulumi := pod.Key("containers").Named(template.PulumiContainer)
	return &Kind{
		template:    root,
		spec:        root.Key("spec"),
		pod:         pod,
		pulumi:      pulumi,
		request:     pulumi.Key("resources", "requests", storage.Resource),
		limit:       pulumi.Key("resources", "limits", storage.Resource),
		share:       sizeLimitPath(pod, object.Entry{Name: template.ShareVolume}),
		shareVolume: pod.Key("volumes").Named(template.ShareVolume),
	}
}

func sizeLimitPath(pod object.Path, volume object.Entry) object.Path {
	return pod.Key("volumes").Entry(volume).Key("emptyDir", "sizeLimit")
}

// The Pulumi kinds.
var (
	Stack     = newKind(object.NewPath("spec", "workspaceTemplate"))
	Workspace = newKind(nil)
)

var reclaimPath = object.NewPath("spec", "workspaceReclaimPolicy")

// Plan adds the policy's template, and then its storage defaults.
func (k *Kind) Plan(p *plan.Plan, s policy.Settings) error {
	if k == Stack && s.ReclaimPolicy != "" {
		p.Add(reclaimPath, object.NewString(s.ReclaimPolicy), s.ReclaimLayer, "the Stack has no reclaim policy")
	}
	if len(s.Template) > 0 {
		if err := fillTemplate(p, s, k); err != nil {
			return err
		}
	}
	return addStorage(p, s.Storage, k)
}

// SpecPath leads to the Workspace's spec.
func (k *Kind) SpecPath() object.Path { return k.spec }

// PodPath leads to the pod's spec.
func (k *Kind) PodPath() object.Path { return k.pod }

// ContainerPath leads to the pulumi container.
func (k *Kind) ContainerPath() object.Path { return k.pulumi }
