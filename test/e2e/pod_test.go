//go:build e2e

package e2e

// The operators cannot be run here. This file stands in for them: it derives a
// workspace's pod by the merges that their source code makes.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
)

// podOf returns the pod that an operator would make of an object, or nil if the
// object is not a workspace or has no container.
func podOf(object *unstructured.Unstructured) (*corev1.Pod, error) {
	spec := object.Object["spec"]
	var template *corev1.PodTemplateSpec
	var err error
	switch object.GroupVersionKind().GroupKind().String() {
	case "Stack.pulumi.com":
		template, err = stackPod(spec)
	case "Workspace.auto.pulumi.com":
		template, err = workspacePod(spec)
	case "DevWorkspace.workspace.devfile.io":
		template, err = devWorkspacePod(spec)
	case "Object.kubernetes.crossplane.io", "Object.kubernetes.m.crossplane.io":
		inner, _, _ := unstructured.NestedMap(object.Object, "spec", "forProvider", "manifest")
		return podOf(&unstructured.Unstructured{Object: inner})
	}
	if template == nil {
		return nil, err
	}
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.GenerateName = "workspace-"
	return pod, nil
}

// workspaceSpec is the part of a Pulumi Workspace that shapes its pod.
type workspaceSpec struct {
	ServiceAccountName string                      `json:"serviceAccountName"`
	Image              string                      `json:"image"`
	ImagePullPolicy    corev1.PullPolicy           `json:"imagePullPolicy"`
	Env                []corev1.EnvVar             `json:"env"`
	EnvFrom            []corev1.EnvFromSource      `json:"envFrom"`
	Resources          corev1.ResourceRequirements `json:"resources"`
	PodTemplate        *corev1.PodTemplateSpec     `json:"podTemplate"`
}

func stackPod(spec any) (*corev1.PodTemplateSpec, error) {
	var stack struct {
		ServiceAccountName string
		WorkspaceTemplate  struct{ Spec workspaceSpec }
	}
	if err := convert(spec, &stack); err != nil {
		return nil, err
	}
	workspace := stack.WorkspaceTemplate.Spec
	workspace.ServiceAccountName = cmp.Or(workspace.ServiceAccountName, stack.ServiceAccountName)
	if workspace.PodTemplate != nil && workspace.PodTemplate.Spec.Containers == nil {
		// The Stack controller starts its Workspace with this container.
		workspace.PodTemplate.Spec.Containers = []corev1.Container{{Name: "pulumi"}}
	}
	return workspacePod(workspace)
}

func workspacePod(spec any) (*corev1.PodTemplateSpec, error) {
	w := workspaceSpec{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("100m"),
		corev1.ResourceMemory: resource.MustParse("64Mi"),
	}}}
	if err := convert(spec, &w); err != nil {
		return nil, err
	}
	share := []corev1.VolumeMount{{Name: "share", MountPath: "/share"}}
	pod := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		ServiceAccountName: w.ServiceAccountName,
		InitContainers: []corev1.Container{
			{Name: "bootstrap", Image: "agent", VolumeMounts: share},
			{Name: "fetch", Image: "agent", VolumeMounts: share},
		},
		Containers: []corev1.Container{{
			Name: "pulumi", Image: cmp.Or(w.Image, "pulumi/pulumi"), ImagePullPolicy: w.ImagePullPolicy,
			Env: w.Env, EnvFrom: w.EnvFrom, Resources: w.Resources, VolumeMounts: share,
		}},
		Volumes: []corev1.Volume{emptyDir("share", nil)},
	}}
	if w.PodTemplate == nil {
		return pod, nil
	}
	return merge(pod, w.PodTemplate)
}

// devWorkspacePod makes every volume an emptyDir, as only their sizes matter here.
func devWorkspacePod(spec any) (*corev1.PodTemplateSpec, error) {
	var workspace struct {
		Template struct {
			Components []struct {
				Name       string
				Attributes struct {
					Overrides json.RawMessage `json:"container-overrides"`
				}
				Container *struct{ Image string }
				Volume    *struct{ Size *resource.Quantity }
			}
		}
	}
	if err := convert(spec, &workspace); err != nil {
		return nil, err
	}
	var pod corev1.PodTemplateSpec
	for _, component := range workspace.Template.Components {
		if component.Volume != nil {
			pod.Spec.Volumes = append(pod.Spec.Volumes, emptyDir(component.Name, component.Volume.Size))
		}
		if component.Container == nil {
			continue
		}
		container := &corev1.Container{Name: component.Name, Image: component.Container.Image}
		if overrides := component.Attributes.Overrides; overrides != nil {
			var err error
			if container, err = merge(container, overrides); err != nil {
				return nil, err
			}
		}
		pod.Spec.Containers = append(pod.Spec.Containers, *container)
	}
	if pod.Spec.Containers == nil {
		return nil, nil
	}
	return &pod, nil
}

func emptyDir(name string, size *resource.Quantity) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: size}}}
}

// merge lays patch over base by strategic merge.
func merge[T any](base *T, patch any) (*T, error) {
	var baseMap, patchMap map[string]any
	if err := convert(base, &baseMap); err != nil {
		return nil, err
	}
	if err := convert(patch, &patchMap); err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(baseMap, patchMap, base)
	if err != nil {
		return nil, fmt.Errorf("cannot merge: %w", err)
	}
	result := new(T)
	return result, convert(merged, result)
}

func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// createPod submits a pod to the default namespace, after its service account.
func createPod(t *testing.T, c *cluster.Cluster, pod *corev1.Pod, dryRun ...string) error {
	t.Helper()
	core := c.Client.CoreV1()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(pod.Spec.ServiceAccountName, "default")}}
	if _, err := core.ServiceAccounts("default").Create(t.Context(), account, metav1.CreateOptions{}); err != nil && !errors.IsAlreadyExists(err) {
		return err
	}
	_, err := core.Pods("default").Create(t.Context(), pod, metav1.CreateOptions{DryRun: dryRun})
	return err
}
