package hosts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// derivePod returns the stand-in operator's pod, in which a lone limit has
// become the request, as it does on the API server.
func derivePod(obj map[string]any) *corev1.Pod {
	pod := must(operator.Pod(&unstructured.Unstructured{Object: obj}))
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

func isValid(pod *corev1.Pod) bool { return validate(pod) == nil }

// checkNotShadowed checks that the pod still has what the object said.
func checkNotShadowed(before, after *corev1.Pod) error {
	account := before.Spec.ServiceAccountName
	if account != "default" && account != after.Spec.ServiceAccountName {
		return errors.New("the service account changed")
	}
	for name, own := range containersOf(before) {
		c := containersOf(after)[name]
		lost := slices.ContainsFunc(own.Env, func(v corev1.EnvVar) bool {
			return !slices.ContainsFunc(c.Env, func(w corev1.EnvVar) bool { return equality.Semantic.DeepEqual(v, w) })
		})
		if lost || own.EnvFrom != nil && (len(c.Env) != len(own.Env) || !equality.Semantic.DeepEqual(own.EnvFrom, c.EnvFrom)) {
			return fmt.Errorf("the environment of %s is shadowed", name)
		}
		if !strings.HasPrefix(own.Image, "pulumi/") && own.Image != c.Image || own.ImagePullPolicy != "" && own.ImagePullPolicy != c.ImagePullPolicy {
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

const disk = corev1.ResourceEphemeralStorage

// diskLimits returns the limit of each container that has one.
func diskLimits(pod *corev1.Pod) map[string]resource.Quantity {
	limits := map[string]resource.Quantity{}
	for name, c := range containersOf(pod) {
		limit, limited := c.Resources.Limits[disk]
		if limited {
			limits[name] = limit
		}
	}
	return limits
}

// sizeLimits returns the size limit of each emptyDir on disk that has one. The kubelet reads 0 as none.
func sizeLimits(pod *corev1.Pod) map[string]resource.Quantity {
	sizes := map[string]resource.Quantity{}
	for _, v := range pod.Spec.Volumes {
		if v.EmptyDir != nil && v.EmptyDir.Medium == "" && v.EmptyDir.SizeLimit != nil && !v.EmptyDir.SizeLimit.IsZero() {
			sizes[v.Name] = *v.EmptyDir.SizeLimit
		}
	}
	return sizes
}

// checkNotCapped checks that no added cap is below what the object asks for, by
// Kubernetes' own totals. workVolume is the emptyDir that the workspace works in.
func checkNotCapped(before, after *corev1.Pod, workVolume string) error {
	asked := podresource.PodRequests(before, podresource.PodResourcesOptions{})[disk]
	limit, limited := podresource.PodLimits(after, podresource.PodResourcesOptions{})[disk]
	for name, own := range diskLimits(before) {
		if !own.Equal(diskLimits(after)[name]) {
			return fmt.Errorf("the limit of %s changed", name)
		}
	}
	var ownSizes resource.Quantity
	for _, size := range sizeLimits(before) {
		ownSizes.Add(size)
	}
	addedLimit := len(diskLimits(after)) > len(diskLimits(before))
	if addedLimit && (limit.Cmp(asked) < 0 || limit.Cmp(ownSizes) < 0) {
		return fmt.Errorf("the pod is capped at %s, but requests %s and has emptyDirs of %s", &limit, &asked, &ownSizes)
	}
	// The pod can use no more than its own limit, whatever it requests.
	usable := asked
	if limited && limit.Cmp(asked) < 0 {
		usable = limit
	}
	size, sized := sizeLimits(after)[workVolume]
	_, ownSize := sizeLimits(before)[workVolume]
	if sized && !ownSize && size.Cmp(usable) < 0 {
		return fmt.Errorf("%s is capped at %s, below the %s requested", workVolume, &size, &usable)
	}
	return nil
}

// gainsCapBesideOwnLimit reports whether a pod that has a limit of its own got another cap.
func gainsCapBesideOwnLimit(before, after *corev1.Pod) bool {
	return len(diskLimits(before)) > 0 && len(diskLimits(after))+len(sizeLimits(after)) > len(diskLimits(before))+len(sizeLimits(before))
}

func TestNeverHarmful(t *testing.T) {
	policies := rounds(400)
	var valid, limited uint64
	forSamples(t, policies, generator.pulumiObject, func(s sample) error {
		before, after := derivePod(s.before), derivePod(s.after)
		if !isValid(before) {
			return nil
		}
		valid++
		if gainsCapBesideOwnLimit(before, after) {
			limited++
		}
		return errors.Join(validate(after), checkNotShadowed(before, after), checkNotCapped(before, after, "share"))
	})
	if valid < 5*policies || limited < policies/4 {
		t.Errorf("%d pods were valid to begin with and %d got a cap beside their own limit, too few to show much", valid, limited)
	}
}

func TestDevWorkspaceIsNotCapped(t *testing.T) {
	limited := 0
	// Few samples have a limit of their own, so this takes all its rounds outside CI too.
	forSamples(t, 400, generator.devWorkspace, func(s sample) error {
		before, after := derivePod(s.before), derivePod(s.after)
		if !isValid(before) {
			return nil
		}
		if gainsCapBesideOwnLimit(before, after) {
			limited++
		}
		return errors.Join(validate(after), checkNotCapped(before, after, "projects"))
	})
	if limited < 20 {
		t.Errorf("only %d pods got a cap beside their own limit, too few to show much", limited)
	}
}

// startFaults is a stand-in for the scheduler and the kubelet, which refuse or
// break some pods that the API server accepts.
func startFaults(pod *corev1.Pod) []string {
	var faults []string
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: pod.Spec.NodeSelector}}
	fits, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	if err == nil && !fits && pod.Spec.NodeSelector != nil {
		faults = append(faults, "no node fits")
	}
	for name, c := range containersOf(pod) {
		own, shared := cmp.Or(c.SecurityContext, &corev1.SecurityContext{}), pod.Spec.SecurityContext
		nonRoot, user := cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot, new(false)), cmp.Or(own.RunAsUser, shared.RunAsUser)
		if *nonRoot && (user != nil && *user == 0 || user == nil && c.Image == "pulumi/pulumi:latest") {
			faults = append(faults, name+" runs as root")
		}
		taken := map[string]bool{}
		for _, device := range c.VolumeDevices {
			taken[path.Clean(device.DevicePath)] = true
		}
		for _, mount := range c.VolumeMounts {
			directory := path.Clean(mount.MountPath)
			if taken[directory] {
				faults = append(faults, name+" has two volumes at "+directory)
			}
			taken[directory] = true
		}
	}
	return faults
}

// checkExpanded checks that no added variable comes before one that it uses.
func checkExpanded(before, after *corev1.Pod) error {
	for name, c := range containersOf(after) {
		for i, v := range c.Env {
			isOwn := slices.ContainsFunc(containersOf(before)[name].Env, func(own corev1.EnvVar) bool { return own.Name == v.Name })
			isUsed := func(later corev1.EnvVar) bool { return strings.Contains(v.Value, "$("+later.Name+")") }
			if !isOwn && slices.ContainsFunc(c.Env[i+1:], isUsed) {
				return fmt.Errorf("%s of %s comes before a variable that it uses", v.Name, name)
			}
		}
	}
	return nil
}

// make e2e puts the same pairs to the real API server.
func TestClashingTemplateIsHarmlessAndStable(t *testing.T) {
	seeds := rounds(3000)
	var warned uint64
	for seed := range seeds {
		text, own := cases.Clash(t, seed)
		policy, err := defaults.Load([]byte(text))
		if err != nil {
			continue
		}
		decorated := clone(own)
		if len(policy.Decorate(decorated).Warnings) > 0 {
			warned++
		}
		before, after := derivePod(own), derivePod(decorated)
		faults := []error{checkExpanded(before, after)}
		for _, fault := range startFaults(after) {
			if !slices.Contains(startFaults(before), fault) {
				faults = append(faults, errors.New(fault))
			}
		}
		again := policy.Plan(decorated).Added
		if len(again) > 0 {
			faults = append(faults, fmt.Errorf("decorating again adds %v", again))
		}
		if err := errors.Join(faults...); err != nil {
			t.Fatalf("seed %d: %v\n%s%s", seed, err, text, must(json.Marshal(own)))
		}
	}
	if warned < seeds/4 {
		t.Errorf("only %d rounds had a conflict, too few to show much", warned)
	}
}
