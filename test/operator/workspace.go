package operator

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// workspace is a Pulumi Workspace.
type workspace struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              workspaceSpec `json:"spec"`
}

type workspaceSpec struct {
	ServiceAccountName string                      `json:"serviceAccountName,omitempty"`
	SecurityProfile    string                      `json:"securityProfile,omitempty"`
	Image              string                      `json:"image,omitempty"`
	ImagePullPolicy    corev1.PullPolicy           `json:"imagePullPolicy,omitempty"`
	EnvFrom            []corev1.EnvFromSource      `json:"envFrom,omitempty"`
	Env                []corev1.EnvVar             `json:"env,omitempty"                patchMergeKey:"name" patchStrategy:"merge"`
	Resources          corev1.ResourceRequirements `json:"resources"`
	PodTemplate        *podTemplate                `json:"podTemplate,omitempty"`
	PulumiLogLevel     uint32                      `json:"pulumiLogLevel,omitempty"`
	untouched
}

// untouched holds the fields of a Workspace that the stand-in only passes on.
type untouched struct {
	Git             map[string]any   `json:"git,omitzero"`
	Flux            map[string]any   `json:"flux,omitzero"`
	Local           map[string]any   `json:"local,omitzero"`
	ProjectInfo     map[string]any   `json:"projectInfo,omitzero"`
	ServiceTemplate map[string]any   `json:"serviceTemplate,omitzero"`
	Stacks          []map[string]any `json:"stacks,omitempty"`
}

type podTemplate struct {
	Metadata *struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata,omitempty"`
	Spec *corev1.PodSpec `json:"spec,omitempty"`
}

// StatefulSet returns the StatefulSet that the Pulumi operator makes of a Workspace.
func StatefulSet(object *unstructured.Unstructured) (*appsv1.StatefulSet, error) {
	var spec workspaceSpec
	if err := convert(object.Object["spec"], &spec); err != nil {
		return nil, err
	}
	labels := map[string]string{"auto.pulumi.com/component": "workspace", "auto.pulumi.com/workspace-name": object.GetName()}
	template, err := spec.mergeOver(&corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec.basePod()})
	if err != nil {
		return nil, err
	}
	for _, list := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range list {
			list[i].Env = append(list[i].Env, corev1.EnvVar{Name: "PULUMI_ENV", Value: "/share/.env"})
		}
	}
	name := object.GetName() + "-workspace"
	return &appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "StatefulSet"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: object.GetNamespace(), Labels: labels, OwnerReferences: ownedBy(object)},
		Spec: appsv1.StatefulSetSpec{
			Selector:            &metav1.LabelSelector{MatchLabels: labels},
			ServiceName:         name,
			Replicas:            new(int32(1)),
			PodManagementPolicy: appsv1.ParallelPodManagement,
			Template:            *template,
		},
	}, nil
}

// mergeOver lays the Workspace's podTemplate over the operator's own.
func (s workspaceSpec) mergeOver(base *corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
	if s.PodTemplate == nil {
		return base, nil
	}
	if s.PodTemplate.Spec == nil {
		return nil, errors.New("the operator panics on a podTemplate without a spec")
	}
	var patch map[string]any
	if err := convert(s.PodTemplate, &patch); err != nil {
		return nil, err
	}
	// The operator's init containers run first.
	var order []any
	for _, container := range slices.Concat(base.Spec.InitContainers, s.PodTemplate.Spec.InitContainers) {
		order = append(order, map[string]any{"name": container.Name})
	}
	if err := unstructured.SetNestedSlice(patch, order, "spec", "$setElementOrder/initContainers"); err != nil {
		return nil, err
	}
	return merge(base, patch)
}

// basePod returns the pod as it is before the podTemplate.
func (s workspaceSpec) basePod() corev1.PodSpec {
	security := &corev1.PodSecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
	agent := corev1.Container{
		Image:           AgentImage,
		ImagePullPolicy: corev1.PullIfNotPresent,
		VolumeMounts:    []corev1.VolumeMount{{Name: "share", MountPath: "/share"}},
	}
	image := "pulumi/pulumi:latest"
	if s.SecurityProfile != "baseline" {
		image = WorkspaceImage
		security.RunAsNonRoot = new(true)
		security.RunAsUser = new(int64(1000))
		security.RunAsGroup = new(int64(1000))
		agent.SecurityContext = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"NET_BIND_SERVICE"}},
		}
	}
	pod := corev1.PodSpec{
		ServiceAccountName:            cmp.Or(s.ServiceAccountName, "default"),
		SecurityContext:               security,
		TerminationGracePeriodSeconds: new(int64(600)),
		Volumes:                       []corev1.Volume{emptyDir("share", nil)},
		Containers: []corev1.Container{{
			Name:            "pulumi",
			Image:           cmp.Or(s.Image, image),
			ImagePullPolicy: s.ImagePullPolicy,
			Resources:       s.resources(),
			Ports:           []corev1.ContainerPort{{Name: "grpc", ContainerPort: 50051}},
			Env:             slices.Concat(s.Env, agentVariables),
			EnvFrom:         s.EnvFrom,
			VolumeMounts:    agent.VolumeMounts,
			SecurityContext: agent.SecurityContext,
		}},
	}
	agent.Name = "bootstrap"
	pod.InitContainers = append(pod.InitContainers, agent)
	for _, source := range []map[string]any{s.Git, s.Flux, s.Local, s.ProjectInfo} {
		if source != nil {
			agent.Name = "fetch"
			pod.InitContainers = append(pod.InitContainers, agent)
		}
	}
	return pod
}

var agentVariables = []corev1.EnvVar{
	{Name: "POD_NAMESPACE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}},
	{Name: "POD_SA_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.serviceAccountName"}}},
	{Name: "AGENT_MEMLIMIT", ValueFrom: &corev1.EnvVarSource{
		ResourceFieldRef: &corev1.ResourceFieldSelector{ContainerName: "pulumi", Resource: "requests.memory"},
	}},
}

// resources returns spec.resources with the operator's two default requests.
func (s workspaceSpec) resources() corev1.ResourceRequirements {
	resources := *s.Resources.DeepCopy()
	if resources.Requests == nil {
		resources.Requests = corev1.ResourceList{}
	}
	if resources.Requests.Cpu().IsZero() {
		resources.Requests[corev1.ResourceCPU] = resource.MustParse("100m")
	}
	if resources.Requests.Memory().IsZero() {
		resources.Requests[corev1.ResourceMemory] = resource.MustParse("64Mi")
	}
	return resources
}
