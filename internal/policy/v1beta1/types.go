// Package v1beta1 is version v1beta1 of the policy document. Policies are
// stored data: a field here is never removed, and never changes its meaning.
// +groupName=workspacedefaults.fn.crossplane.io
// +versionName=v1beta1
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The header of every policy.
const (
	Group      = "workspacedefaults.fn.crossplane.io"
	APIVersion = Group + "/v1beta1"
	Kind       = "WorkspaceDefaults"
)

// WorkspaceDefaults says which values to add to workspaces and NodePools that
// lack them. An object's own value always wins, then its profile's, then the
// one in defaults, then the built-in one.
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:path=workspacedefaults,singular=workspacedefaults,categories=crossplane
type WorkspaceDefaults struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// FromEnvironment names the key of the Composition environment that holds
	// the policy. It is for Crossplane only, and excludes every other setting.
	// +optional
	FromEnvironment *string `json:"fromEnvironment,omitempty"`

	// Defaults apply to every workspace.
	// +optional
	Defaults Settings `json:"defaults,omitempty"`

	// Profiles apply to some workspaces. The first that matches is laid over
	// defaults field by field.
	// +optional
	Profiles []Profile `json:"profiles,omitempty"`

	// Rollout says when existing workspaces get changed defaults in Crossplane
	// and Kratix: when their generator next changes their spec (OnChange, the
	// default), or at once (Immediate), which runs pulumi up.
	// +optional
	// +kubebuilder:validation:Enum=Immediate;OnChange
	Rollout string `json:"rollout,omitempty"`

	// Release chooses the workspaces that OnChange no longer holds. One that
	// matches any entry gets today's defaults now.
	// +optional
	Release []Release `json:"release,omitempty"`

	// NodePools opts Karpenter NodePools in to terminate-first drift. The
	// first entry that matches applies.
	// +optional
	NodePools []NodePool `json:"nodePools,omitempty"`
}

// Settings are the values that one layer of a policy adds.
type Settings struct {
	// Storage sizes the node disk that a workspace pod may use.
	// +optional
	Storage Storage `json:"storage,omitempty"`

	// WorkspaceTemplate fills gaps in Pulumi Stacks and Workspaces. It is shaped
	// like a Stack's spec.workspaceTemplate, but may not set ephemeral-storage,
	// a source or stacks.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	WorkspaceTemplate *runtime.RawExtension `json:"workspaceTemplate,omitempty"`

	// WorkspaceReclaimPolicy says whether a Stack's workspace outlives an update.
	// +optional
	// +kubebuilder:validation:Enum=Retain;Delete
	WorkspaceReclaimPolicy string `json:"workspaceReclaimPolicy,omitempty"`
}

// Size is a Kubernetes quantity of at least 1Mi, or none to add no value.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$`
type Size string

// Storage sizes the node disk that a workspace pod may use.
type Storage struct {
	// Request is the ephemeral-storage request. The built-in value is 4Gi.
	// +optional
	Request *Size `json:"request,omitempty"`

	// Limit is the ephemeral-storage limit, raised for objects that ask for
	// more. It needs a request. The built-in value is 8Gi, which a workspace
	// that exists never gains. A DevWorkspace gets one only from a profile
	// whose match.kinds names it.
	// +optional
	Limit *Size `json:"limit,omitempty"`

	// EmptyDirSizeLimit caps each disk-backed emptyDir. The built-in value is
	// 6Gi, which a workspace that exists never gains. A DevWorkspace gets one
	// only from a profile whose match.kinds names it.
	// +optional
	EmptyDirSizeLimit *Size `json:"emptyDirSizeLimit,omitempty"`

	// ProjectsSize sizes a DevWorkspace's implicit projects volume under
	// per-workspace storage. It has no built-in value.
	// +optional
	ProjectsSize *Size `json:"projectsSize,omitempty"`
}

// Profile gives the workspaces that it matches their own settings.
type Profile struct {
	// Name identifies the profile in reports. It must be unique.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Match chooses the workspaces. Without it, the profile matches them all.
	// +optional
	Match Match `json:"match,omitempty"`

	// Skip adds nothing to the workspaces that match.
	// +optional
	Skip bool `json:"skip,omitempty"`

	Settings `json:",inline"`
}

// Release ends the holds of some workspaces. It needs a match, a percent or both.
type Release struct {
	// Match chooses workspaces. Unlike a profile's, it also sees a name that
	// Crossplane generated.
	// +optional
	Match Match `json:"match,omitempty"`

	// Percent narrows them to a stable share, by a hash of each workspace's kind,
	// namespace and name. Raising it only adds workspaces.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Percent *int32 `json:"percent,omitempty"`
}

// Match chooses objects. Every part that is given must match.
type Match struct {
	// Kinds lists object kinds, such as Stack, Workspace or DevWorkspace.
	// +optional
	Kinds []string `json:"kinds,omitempty"`

	// Namespaces lists globs, such as team-* or team-[!a]. An unknown namespace matches none.
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// Names lists globs. Only in a release do they match a name that Crossplane generated.
	// +optional
	Names []string `json:"names,omitempty"`

	// Labels selects by the object's labels.
	// +optional
	Labels *metav1.LabelSelector `json:"labels,omitempty"`
}

// NodePool hands the drift of some Karpenter NodePools to roll-nodes.
type NodePool struct {
	// Match chooses NodePools by name or label. Without it, all match.
	// +optional
	Match Match `json:"match,omitempty"`

	// Drift is how drifted nodes are replaced.
	// +kubebuilder:validation:Enum=TerminateFirst
	Drift string `json:"drift"`

	// Soak is how long a replacement and its workloads must stay healthy before
	// the roll goes on, as a duration. The default is 10m.
	// +optional
	Soak string `json:"soak,omitempty"`

	// Timeout is how long a replacement may take before the roll halts, as a
	// duration longer than soak. The default is 45m.
	// +optional
	Timeout string `json:"timeout,omitempty"`
}
