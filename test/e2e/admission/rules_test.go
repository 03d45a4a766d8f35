//go:build e2e

package admission

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
)

const (
	large        = "storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}"
	largeSizes   = "pulumi limit 24Gi, pulumi request 12Gi, share size limit 20Gi"
	builtInSizes = "pulumi request 4Gi"
)

var (
	builtIn = cases.Policy("")
	skipAll = cases.Policy("profiles: [{name: all, skip: true}]")
	byLabel = cases.Policy("profiles: [{name: large, match: {labels: {matchLabels: {size: large}}}, " + large + "}]")
)

func parse(tb testing.TB, format string, args ...any) *unstructured.Unstructured {
	tb.Helper()
	return cluster.Parse(tb, fmt.Appendf(nil, format, args...))[0]
}

func stack(tb testing.TB, namespace, name, labels string) *unstructured.Unstructured {
	tb.Helper()
	return parse(tb, "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {namespace: %s, name: %s, labels: {%s}}, "+
		"spec: {stack: dev, projectRepo: 'https://git.example', branch: main, serviceAccountName: pulumi}}", namespace, name, labels)
}

func (s *server) checkSizes(t *testing.T, reason string, pod *corev1.Pod, want string) {
	t.Helper()
	got := summary(s.admit(t, pod))
	if got != want {
		t.Errorf("%s\ngot %q, want %q", reason, got, want)
	}
}

func (s *server) testOwners(t *testing.T) {
	stored := stack(t, "owners", "stored", "size: large")
	bare := parse(t, "{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {namespace: owners, name: bare, labels: {size: large}}, spec: {}}")
	missing := stack(t, "owners", "missing", "size: large")
	s.createOwners(t, stored)
	s.createOwners(t, bare)
	// A Stack of the same name in another namespace is not the owner.
	s.createOwners(t, stack(t, "elsewhere", "missing", "size: large"))

	for _, tc := range []struct {
		reason, policy        string
		stored, bare, missing string
	}{
		{
			reason: "A policy that needs nothing from the owner doesn't wait to find it.",
			policy: builtIn, stored: builtInSizes, bare: builtInSizes, missing: builtInSizes,
		},
		{
			reason: "A pod whose owner's labels are unknown is admitted unchanged.",
			policy: byLabel, stored: largeSizes, bare: largeSizes,
		},
		{
			reason: "A Stack's pod is not also taken for that of its Workspace.",
			policy: cases.Policy("profiles: [{name: a, match: {kinds: [Stack]}, skip: true}]"), bare: builtInSizes,
		},
		{
			reason: "A bare Workspace's pod is not taken for a Stack's.",
			policy: cases.Policy("profiles: [{name: a, match: {kinds: [Workspace]}, skip: true}]"), stored: builtInSizes,
		},
	} {
		s.install(t, tc.policy)
		s.checkSizes(t, tc.reason, podOf(t, stored), tc.stored)
		s.checkSizes(t, tc.reason, podOf(t, bare), tc.bare)
		s.checkSizes(t, tc.reason, podOf(t, missing), tc.missing)
	}
}

func (s *server) testOtherPods(t *testing.T) {
	s.install(t, builtIn)
	const devLabels = "{controller.devfile.io/devworkspace_id: workspace1, controller.devfile.io/devworkspace_name: ide}"
	for reason, metadata := range map[string]string{
		"A container's name does not make a workspace.": "labels: {app: pulumi}",
		"Nor does the name of a workspace alone.":       "labels: {auto.pulumi.com/workspace-name: app}",
		"A cleanup Job has its DevWorkspace's labels.":  "labels: " + devLabels + ", ownerReferences: [{apiVersion: batch/v1, kind: Job, name: cleanup-workspace1, uid: '1'}]",
	} {
		pod := podOf(t, stack(t, "others", "app", ""))
		other := parse(t, "{metadata: {%s}}", metadata)
		pod.Labels, pod.OwnerReferences = other.GetLabels(), other.GetOwnerReferences()
		s.checkUnchanged(t, reason, pod)
	}
}

func (s *server) testOddPods(t *testing.T) {
	s.install(t, builtIn)
	pod := podOf(t, stack(t, "odd", "app", ""))
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "A", Value: "1"}, {Name: "A", Value: "2"}}
	s.checkSizes(t, "Kubernetes lets a pod set a variable twice.", pod, builtInSizes)

	s.install(t, withCaps(t, builtIn, "8Gi", "6Gi"))
	s.checkSizes(t, "It is capped only once the policy names caps.", pod, "pulumi limit 8Gi, pulumi request 4Gi, share size limit 6Gi")

	pod.Spec.Containers[0].Name = "renamed"
	s.checkUnchanged(t, "An error in the CEL, here for want of a pulumi container, admits the pod.", pod)

	var volumes []string
	for i := range 9 {
		volumes = append(volumes, fmt.Sprintf("{name: v%d, emptyDir: {sizeLimit: 1Ei}}", i))
	}
	huge := parse(t, "{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {namespace: odd, name: huge}, "+
		"spec: {podTemplate: {spec: {containers: [{name: pulumi}], volumes: [%s]}}}}", strings.Join(volumes, ", "))
	s.checkUnchanged(t, "So do sizes whose sum is too large for CEL.", podOf(t, huge))
}

func (s *server) testLimitRange(t *testing.T) {
	s.install(t, withCaps(t, builtIn, "8Gi", "6Gi"))
	const operators = "bootstrap request 1Gi, fetch request 1Gi, "
	for namespace, tc := range map[string]struct{ reason, limits, want string }{
		"default-request": {
			reason: "The LimitRange's request stands, and the caps are added.",
			limits: "defaultRequest: {ephemeral-storage: 1Gi}",
			want:   operators + "pulumi limit 8Gi, pulumi request 1Gi, share size limit 6Gi",
		},
		"default-limit": {
			reason: "Its limit stands too, and sizes the emptyDir.",
			limits: "defaultRequest: {ephemeral-storage: 1Gi}, default: {ephemeral-storage: 3Gi}",
			want:   "bootstrap limit 3Gi, bootstrap request 1Gi, fetch limit 3Gi, fetch request 1Gi, pulumi limit 3Gi, pulumi request 1Gi, share size limit 3Gi",
		},
	} {
		s.ensureNamespace(t, namespace)
		s.mustApply(t, "{apiVersion: v1, kind: LimitRange, metadata: {name: disk, namespace: %s}, spec: {limits: [{type: Container, %s}]}}", namespace, tc.limits)
		s.checkSizes(t, tc.reason, podOf(t, stack(t, namespace, "app", "")), tc.want)
	}
}

// editorPod is shaped as the DevWorkspace Operator's source makes one: an editor's
// containers and volumes come before the workspace's own.
func editorPod(tb testing.TB, workspace *unstructured.Unstructured) *corev1.Pod {
	tb.Helper()
	pod := podOf(tb, workspace)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "workspace1", UID: "1"}}
	pod.Spec.InitContainers = []corev1.Container{{Name: "project-clone", Image: "clone"}}
	pod.Spec.Containers = append([]corev1.Container{{Name: "editor", Image: "editor"}}, pod.Spec.Containers...)
	pod.Spec.Volumes = append([]corev1.Volume{{Name: "plugins"}}, pod.Spec.Volumes...)
	return pod
}

func (s *server) testEditor(t *testing.T) {
	workspace := parse(t, "{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, metadata: {namespace: dev, name: ide}, "+
		"spec: {started: true, contributions: [{name: editor, uri: 'https://editor.example'}], "+
		"template: {components: [{name: tools, container: {image: own}}, {name: projects, volume: {ephemeral: true}}]}}}")
	caps := cases.Policy("profiles: [{name: ide, match: {kinds: [DevWorkspace]}, storage: {limit: 30Gi, emptyDirSizeLimit: 20Gi}}]")
	const volumes = "plugins size limit 20Gi, projects size limit 20Gi"

	s.install(t, builtIn)
	s.checkSizes(t, "Caps are opt-in.", editorPod(t, workspace), "editor request 4Gi")
	s.checkUnchanged(t, "The request that decorate gave counts, though it is not on the first container.", editorPod(t, decorate(t, builtIn, workspace)))

	s.install(t, caps)
	s.checkSizes(t, "The pod is whole, so it can be capped.", editorPod(t, workspace), "editor limit 30Gi, editor request 4Gi, "+volumes)
	s.checkSizes(t, "Admission adds the caps that decorate had to withhold.", editorPod(t, decorate(t, caps, workspace)), volumes+", tools limit 30Gi, tools request 4Gi")
}
