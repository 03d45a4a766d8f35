package template

import (
	"reflect"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// shape is the part of a Stack's spec.workspaceTemplate that a policy may set.
// A field is a pointer where the operator's type keeps a zero value.
type shape struct {
	Metadata metadata      `json:"metadata,omitzero"`
	Spec     workspaceSpec `json:"spec,omitzero"`
}

// metadata is all that a template may say of an object's metadata.
type metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// workspaceSpec is the part of a Workspace's spec that a policy may set.
type workspaceSpec struct {
	ServiceAccountName *string                     `json:"serviceAccountName,omitempty"`
	SecurityProfile    *string                     `json:"securityProfile,omitempty"`
	Image              *string                     `json:"image,omitempty"`
	ImagePullPolicy    *corev1.PullPolicy          `json:"imagePullPolicy,omitempty"`
	EnvFrom            []corev1.EnvFromSource      `json:"envFrom,omitempty"`
	Env                []corev1.EnvVar             `json:"env,omitempty"                patchMergeKey:"name"`
	Resources          corev1.ResourceRequirements `json:"resources,omitzero"`
	PulumiLogLevel     *int32                      `json:"pulumiLogLevel,omitempty"`
	PodTemplate        podTemplate                 `json:"podTemplate,omitzero"`
	ServiceTemplate    serviceTemplate             `json:"serviceTemplate,omitzero"`
}

type podTemplate struct {
	Metadata metadata       `json:"metadata,omitzero"`
	Spec     corev1.PodSpec `json:"spec,omitzero"`
}

type serviceTemplate struct {
	Metadata metadata `json:"metadata,omitzero"`
}

const noSource = "a policy may not set a source, which is each Stack's own; remove it"

// checker checks a template against the Kubernetes types.
func checker(problems *schema.Problems) schema.Checker {
	return schema.Checker{
		Problems: problems,
		Leaves: map[reflect.Type]schema.Leaf{
			reflect.TypeFor[resource.Quantity]():  checkQuantity,
			reflect.TypeFor[intstr.IntOrString](): checkPort,
			reflect.TypeFor[corev1.PersistentVolumeClaimTemplate](): func(n object.Node, path object.Path, p *schema.Problems) object.Node {
				return checker(p).Check(n, reflect.TypeFor[claimTemplate](), path)
			},
		},
		Refused: map[reflect.Type]map[string]string{
			reflect.TypeFor[workspaceSpec](): {
				"git": noSource, "flux": noSource, "local": noSource, "projectInfo": noSource,
				"stacks": "a policy may not set stacks, which are each Stack's own; remove it",
			},
			reflect.TypeFor[corev1.PodSpec](): {
				"ephemeralContainers": "a pod cannot be created with ephemeral containers; remove it",
			},
		},
	}
}

// claimTemplate is a generic ephemeral volume's claim, with only the metadata
// that Kubernetes allows there.
type claimTemplate struct {
	Metadata metadata                         `json:"metadata,omitzero"`
	Spec     corev1.PersistentVolumeClaimSpec `json:"spec"`
}

// checkQuantity checks a quantity, and spells it as the CRDs accept it.
func checkQuantity(n object.Node, path object.Path, problems *schema.Problems) object.Node {
	if _, err := storage.ParseQuantity(n.Text()); err != nil {
		problems.Add(path, "%s", storage.Explain(n, err))
		return nil
	}
	// The CRDs take an integer or a string, so 0.5 must be written "0.5".
	if _, err := strconv.ParseInt(n.Text(), 10, 32); err != nil {
		return object.NewString(n.Text())
	}
	return object.NewScalar(n.Kind(), n.Text())
}

// checkPort checks a field that takes a port's number or its name.
func checkPort(n object.Node, path object.Path, problems *schema.Problems) object.Node {
	if _, err := strconv.ParseUint(n.Text(), 10, 16); err != nil && n.Kind() != object.String {
		problems.Add(path, "must be a port's number or name")
		return nil
	}
	return object.NewScalar(n.Kind(), n.Text())
}
