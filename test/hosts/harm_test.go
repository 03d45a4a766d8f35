package hosts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	podresource "k8s.io/component-helpers/resource"
)

type workspaceSpec struct {
	corev1.Container
	ServiceAccountName string
	PodTemplate        struct{ Spec map[string]any }
}

// derivePod is a stand-in for the Pulumi operator: it builds the pod as that
// does, by strategic merge, and applies the API server's defaults.
func derivePod(obj map[string]any) *corev1.Pod {
	var own struct {
		Spec struct {
			workspaceSpec
			Backend           string
			Envs              []string
			EnvRefs           map[string]any
			WorkspaceTemplate struct{ Spec workspaceSpec }
		}
	}
	must(0, json.Unmarshal(must(json.Marshal(obj)), &own))
	ws := own.Spec.workspaceSpec
	if obj["kind"] == "Stack" {
		ws = own.Spec.WorkspaceTemplate.Spec
		ws.ServiceAccountName = cmp.Or(ws.ServiceAccountName, own.Spec.ServiceAccountName)
		for name, set := range map[string]bool{"PULUMI_BACKEND_URL": own.Spec.Backend != "", "A": own.Spec.EnvRefs != nil} {
			if set && !slices.ContainsFunc(ws.Env, func(v corev1.EnvVar) bool { return v.Name == name }) {
				ws.Env = append(ws.Env, corev1.EnvVar{Name: name, Value: "own"})
			}
		}
		if ws.EnvFrom == nil && own.Spec.Envs != nil {
			ws.EnvFrom = []corev1.EnvFromSource{{Prefix: "own"}}
		}
	}
	ws.Name = "pulumi"
	ws.Resources.Requests = withDefaults(ws.Resources.Requests, corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("64Mi")})
	base := corev1.PodSpec{
		ServiceAccountName: ws.ServiceAccountName,
		Containers:         []corev1.Container{ws.Container},
		Volumes:            []corev1.Volume{{Name: "share", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
	}
	pod := &corev1.Pod{Spec: base}
	if ws.PodTemplate.Spec != nil {
		pod.Spec = corev1.PodSpec{}
		must(0, json.Unmarshal(must(strategicpatch.StrategicMergePatch(must(json.Marshal(base)), must(json.Marshal(ws.PodTemplate.Spec)), base)), &pod.Spec))
	}
	for _, list := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			list[i].Resources.Requests = withDefaults(list[i].Resources.Requests, list[i].Resources.Limits)
		}
	}
	return pod
}

func withDefaults(own, defaults corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	maps.Copy(merged, defaults)
	maps.Copy(merged, own)
	return merged
}

func containersOf(pod *corev1.Pod) map[string]corev1.Container {
	containers := map[string]corev1.Container{}
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		containers[c.Name] = c
	}
	return containers
}

func fieldsSet(union any) int {
	set := 0
	for _, field := range reflect.ValueOf(union).Fields() {
		if !field.IsZero() {
			set++
		}
	}
	return set
}

// validate is a stand-in for the API server's checks of what we generate here.
// make e2e puts the shared cases to the real one.
func validate(pod *corev1.Pod) error {
	var faults []error
	fault := func(is bool, format string, args ...any) {
		if is {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	for _, v := range pod.Spec.Volumes {
		fault(fieldsSet(v.VolumeSource) > 1, "volume %s has two sources", v.Name)
	}
	for name, c := range containersOf(pod) {
		fault(c.Image == "" && name != "pulumi", "%s has no image", name)
		fault(c.LivenessProbe != nil && fieldsSet(c.LivenessProbe.ProbeHandler) != 1, "the probe of %s needs one handler", name)
		for resourceName, limit := range c.Resources.Limits {
			fault(limit.Cmp(c.Resources.Requests[resourceName]) < 0, "%s requests more %s than its limit", name, resourceName)
		}
		for _, v := range c.Env {
			fault(v.Value != "" && v.ValueFrom != nil, "%s of %s has two values", v.Name, name)
		}
		for _, m := range c.VolumeMounts {
			fault(!slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name }), "%s mounts no volume", name)
		}
	}
	return errors.Join(faults...)
}

// checkNotShadowed checks that the pod still has what the object said.
func checkNotShadowed(before, after *corev1.Pod) error {
	if own := before.Spec.ServiceAccountName; own != "" && own != after.Spec.ServiceAccountName {
		return errors.New("the service account changed")
	}
	for name, own := range containersOf(before) {
		c := containersOf(after)[name]
		lost := slices.ContainsFunc(own.Env, func(v corev1.EnvVar) bool {
			return !slices.ContainsFunc(c.Env, func(w corev1.EnvVar) bool { return reflect.DeepEqual(v, w) })
		})
		if lost || own.EnvFrom != nil && (len(c.Env) != len(own.Env) || !reflect.DeepEqual(own.EnvFrom, c.EnvFrom)) {
			return fmt.Errorf("the environment of %s is shadowed", name)
		}
		if own.Image != "" && own.Image != c.Image || own.ImagePullPolicy != "" && own.ImagePullPolicy != c.ImagePullPolicy {
			return fmt.Errorf("the image of %s is shadowed", name)
		}
		for resourceName, limit := range own.Resources.Limits {
			if !limit.Equal(c.Resources.Limits[resourceName]) {
				return fmt.Errorf("the %s limit of %s is shadowed", resourceName, name)
			}
		}
	}
	return nil
}

// checkNotCapped uses Kubernetes' own totals.
func checkNotCapped(before, after *corev1.Pod) error {
	const disk = corev1.ResourceEphemeralStorage
	if _, ownLimit := containersOf(before)["pulumi"].Resources.Limits[disk]; ownLimit {
		return nil
	}
	asked := podresource.PodRequests(before, podresource.PodResourcesOptions{})[disk]
	_, capped := containersOf(after)["pulumi"].Resources.Limits[disk]
	limit := podresource.PodLimits(after, podresource.PodResourcesOptions{})[disk]
	var ownSizes resource.Quantity
	for _, own := range before.Spec.Volumes {
		now := after.Spec.Volumes[slices.IndexFunc(after.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == own.Name })].EmptyDir
		switch {
		case now == nil || now.Medium != "" || now.SizeLimit == nil:
		case own.EmptyDir != nil && own.EmptyDir.SizeLimit != nil:
			ownSizes.Add(*now.SizeLimit)
		case own.Name == "share" && now.SizeLimit.Cmp(asked) < 0:
			return fmt.Errorf("share is capped at %s, below the %s requested", now.SizeLimit, &asked)
		}
	}
	if capped && (limit.Cmp(asked) < 0 || limit.Cmp(ownSizes) < 0) {
		return fmt.Errorf("the pod is capped at %s, but requests %s and has emptyDirs of %s", &limit, &asked, &ownSizes)
	}
	return nil
}

func TestNeverHarmful(t *testing.T) {
	valid := 0
	forSamples(t, 400, generator.pulumiObject, func(s sample) error {
		before, after := derivePod(s.before), derivePod(s.after)
		if wasValid := validate(before) == nil; !wasValid {
			return nil
		}
		valid++
		return errors.Join(validate(after), checkNotShadowed(before, after), checkNotCapped(before, after))
	})
	if valid < 2000 {
		t.Errorf("only %d pods were valid to begin with, too few to show much", valid)
	}
}
