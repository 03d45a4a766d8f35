package operator

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// devfile is the part of a DevWorkspace's template that shapes its pod.
type devfile struct {
	Attributes struct {
		StorageType  string          `json:"controller.devfile.io/storage-type"`
		PodOverrides json.RawMessage `json:"pod-overrides"`
	}
	Variables  map[string]string
	Components []component
	Commands   []struct {
		ID          string
		Apply, Exec struct{ Component string }
	}
	Events struct{ PreStart []string }
}

type component struct {
	Name       string
	Attributes struct {
		Overrides    json.RawMessage `json:"container-overrides"`
		PodOverrides json.RawMessage `json:"pod-overrides"`
	}
	Container *struct {
		Image        string
		Args         []string
		VolumeMounts []struct{ Name, Path string }
	}
	Volume *struct {
		Size      string
		Ephemeral bool
	}
}

// Deployment returns the Deployment that the DevWorkspace Operator makes of a
// DevWorkspace, or nil if that has no container. It has the emptyDirs but no
// claims, and nothing from parents, plugins or contributions.
func Deployment(object *unstructured.Unstructured) (*appsv1.Deployment, error) {
	var spec struct{ Template devfile }
	if err := convert(object.Object["spec"], &spec); err != nil {
		return nil, err
	}
	template, err := spec.Template.pod()
	if err != nil || template.Spec.Containers == nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(object.GetNamespace() + "/" + object.GetName()))
	id := fmt.Sprintf("workspace%x", hash[:8])
	template.Labels = map[string]string{"controller.devfile.io/devworkspace_id": id, "controller.devfile.io/devworkspace_name": object.GetName()}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: id, Namespace: object.GetNamespace(), Labels: template.Labels, OwnerReferences: ownedBy(object)},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: *template},
	}, nil
}

func (d devfile) pod() (*corev1.PodTemplateSpec, error) {
	pod := &corev1.PodTemplateSpec{}
	var podOverrides []json.RawMessage
	for _, c := range d.Components {
		podOverrides = append(podOverrides, c.Attributes.PodOverrides)
		if err := d.addComponent(&pod.Spec, c); err != nil {
			return nil, fmt.Errorf("component %s: %w", c.Name, err)
		}
	}
	for _, overrides := range append(podOverrides, d.Attributes.PodOverrides) {
		if overrides == nil {
			continue
		}
		var err error
		pod, err = merge(pod, overrides)
		if err != nil {
			return nil, err
		}
	}
	return pod, nil
}

var variable = regexp.MustCompile(`{{.*?}}`)

func (d devfile) addComponent(pod *corev1.PodSpec, c component) error {
	if d.isEmptyDir(c) {
		volume := emptyDir(c.Name, nil)
		text := variable.ReplaceAllStringFunc(c.Volume.Size, func(reference string) string {
			return cmp.Or(d.Variables[strings.Trim(reference, "{ }")], reference)
		})
		// A variable that is not set here may come from a parent.
		if text != "" && !variable.MatchString(text) {
			size, err := resource.ParseQuantity(text)
			if err != nil {
				return err
			}
			volume.EmptyDir.SizeLimit = &size
		}
		pod.Volumes = append(pod.Volumes, volume)
	}
	if c.Container == nil {
		return nil
	}
	container := &corev1.Container{Name: c.Name, Image: c.Container.Image, Args: c.Container.Args}
	for _, mount := range c.Container.VolumeMounts {
		if slices.ContainsFunc(d.Components, func(other component) bool { return other.Name == mount.Name && d.isEmptyDir(other) }) {
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: mount.Name, MountPath: cmp.Or(mount.Path, "/"+mount.Name)})
		}
	}
	if c.Attributes.Overrides != nil {
		var err error
		container, err = merge(container, c.Attributes.Overrides)
		if err != nil {
			return err
		}
	}
	if d.isInitOnly(c.Name) {
		pod.InitContainers = append(pod.InitContainers, *container)
	} else {
		pod.Containers = append(pod.Containers, *container)
	}
	return nil
}

func (d devfile) isEmptyDir(c component) bool {
	return c.Volume != nil && (c.Volume.Ephemeral || d.Attributes.StorageType == "ephemeral")
}

// isInitOnly reports whether a preStart command applies the component, and no
// other command names it.
func (d devfile) isInitOnly(name string) bool {
	initOnly := false
	for _, command := range d.Commands {
		if command.Apply.Component != name && command.Exec.Component != name {
			continue
		}
		if !slices.Contains(d.Events.PreStart, command.ID) {
			return false
		}
		initOnly = true
	}
	return initOnly
}
