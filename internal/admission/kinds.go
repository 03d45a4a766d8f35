package admission

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/cel"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// kind says how to know the pods of one workspace kind, and how to find their owner.
type kind struct {
	policy.Kind
	// Resource is the kind's plural, which names our objects.
	Resource   string
	APIVersion string
	Pods       *pods
	// OwnerSelector, in YAML, chooses the objects of the kind that may own a pod.
	OwnerSelector string
}

// pods describes the pods that one operator makes.
type pods struct {
	// NameLabel holds the name of a pod's workspace.
	NameLabel string
	// Selector, in YAML, or Condition is false for the other pods that have that label.
	// A selector costs the API server less.
	Selector  string
	Condition *cel.Variable
	// Container is the one that gets the request and the limit.
	Container cel.Variable
}

var pulumiPods = &pods{
	NameLabel: "auto.pulumi.com/workspace-name",
	Selector:  "{key: auto.pulumi.com/component, operator: In, values: [workspace]}",
	Container: cel.Variable{
		Name:       "workspace",
		Comment:    "The container that gets the request and the limit.",
		Expression: `object.spec.containers.filter(c, c.name == "pulumi")[0]`,
	},
}

var devWorkspacePods = &pods{
	NameLabel: "controller.devfile.io/devworkspace_name",
	Condition: &cel.Variable{
		Name:       "is-not-cleanup-job",
		Expression: `!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == "Job")`,
	},
	// The pod doesn't say which container decorate would choose, and an editor's may come
	// first. Preferring one that has disk values lets a decorated workspace pass unchanged.
	Container: cel.Variable{
		Name:    "workspace",
		Comment: "The container that gets the request and the limit: the first that has either already, or else the first.",
		Expression: `(
  object.spec.containers.filter(c, c.resources.?limits[?"ephemeral-storage"].hasValue()) +
  object.spec.containers.filter(c, c.resources.?requests[?"ephemeral-storage"].hasValue()) +
  object.spec.containers
)[0]`,
	},
}

// kinds are in the order of the output.
var kinds = []kind{
	{Kind: policy.Stack, Resource: "stacks", APIVersion: "pulumi.com/v1", Pods: pulumiPods, OwnerSelector: "{}"},
	{
		Kind: policy.Workspace, Resource: "workspaces", APIVersion: "auto.pulumi.com/v1alpha1", Pods: pulumiPods,
		// The operator puts this label on the Workspace that it makes for a Stack.
		OwnerSelector: "{matchExpressions: [{key: pulumi.com/stack-name, operator: DoesNotExist}]}",
	},
	{Kind: policy.DevWorkspace, Resource: "devworkspaces", APIVersion: "workspace.devfile.io/v1alpha2", Pods: devWorkspacePods, OwnerSelector: "{}"},
}

// KindOf returns the kind whose pods a binding of ours sizes, or "" for any other name.
func KindOf(binding string) string {
	for _, k := range kinds {
		if binding == "workspace-defaults-"+k.Resource {
			return k.Name
		}
	}
	return ""
}
