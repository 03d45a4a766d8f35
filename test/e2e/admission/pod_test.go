//go:build e2e

package admission

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// podOf returns the pod that an operator makes of a workspace, or nil if it makes none.
func podOf(tb testing.TB, workspace *unstructured.Unstructured) *corev1.Pod {
	tb.Helper()
	pod, err := operator.Pod(resolve(tb, workspace))
	if err != nil {
		tb.Fatal(err)
	}
	if pod != nil {
		pod.Spec.ServiceAccountName = "pulumi"
		// The token's volume would have a random name.
		pod.Spec.AutomountServiceAccountToken = new(false)
	}
	return pod
}

// admit returns a pod as the API server would store it.
func (s *server) admit(tb testing.TB, pod *corev1.Pod) *corev1.Pod {
	tb.Helper()
	s.ensureNamespace(tb, pod.Namespace)
	admitted, err := s.Client.CoreV1().Pods(pod.Namespace).Create(tb.Context(), pod, dryRun)
	if err != nil {
		tb.Fatalf("pod %s is refused: %v", pod.Name, err)
	}
	return admitted
}

// bypass returns a pod with the API server's defaults alone: no policy of ours
// selects a pod without labels.
func (s *server) bypass(tb testing.TB, pod *corev1.Pod) *corev1.Pod {
	tb.Helper()
	unlabelled := pod.DeepCopy()
	unlabelled.Labels = nil
	admitted := s.admit(tb, unlabelled)
	admitted.Labels = pod.Labels
	return admitted
}

// createOwners stores a workspace and, for a Stack, the Workspace that the operator makes of it.
func (s *server) createOwners(tb testing.TB, workspace *unstructured.Unstructured) []*unstructured.Unstructured {
	tb.Helper()
	stored := s.create(tb, workspace)
	if workspace.GetKind() != "Stack" {
		return []*unstructured.Unstructured{stored}
	}
	derived, err := operator.Workspace(stored)
	if err != nil {
		tb.Fatal(err)
	}
	return []*unstructured.Unstructured{stored, s.create(tb, derived)}
}

// decorate returns a new workspace as the planner sizes it, with only the caps that the policy names.
func decorate(tb testing.TB, document string, workspace *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	p, err := policy.Parse("policy", []byte(withCaps(tb, document, "none", "none")))
	if err != nil {
		tb.Fatal(err)
	}
	target := planner.Find(object.FromGo(workspace.Object), planner.Scope{})[0]
	fields, _ := object.ToGo(target.Plan(p, planner.Observed(nil)).Decorated()).(map[string]any)
	return parse(tb, "%s", marshal(tb, fields))
}

func profileOf(tb testing.TB, document string, workspace *unstructured.Unstructured) string {
	tb.Helper()
	p, err := policy.Parse("policy", []byte(document))
	if err != nil {
		tb.Fatal(err)
	}
	kinds := map[string]policy.Kind{"Stack": policy.Stack, "Workspace": policy.Workspace, "DevWorkspace": policy.DevWorkspace}
	subject := policy.Subject{Name: workspace.GetName(), Namespace: workspace.GetNamespace(), Object: object.Read(object.FromGo(workspace.Object))}
	return p.Select(kinds[workspace.GetKind()], subject).Profile
}

// place is a container's or a volume's field that may hold a disk size.
type place struct {
	name  string
	field plan.Field
}

func sizesOf(pod *corev1.Pod) map[place]string {
	sizes := map[place]string{}
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for field, list := range map[plan.Field]corev1.ResourceList{plan.Request: c.Resources.Requests, plan.Limit: c.Resources.Limits} {
			size, ok := list[corev1.ResourceEphemeralStorage]
			if ok {
				sizes[place{c.Name, field}] = size.String()
			}
		}
	}
	for _, v := range pod.Spec.Volumes {
		if v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil {
			sizes[place{v.Name, plan.SizeLimit}] = v.EmptyDir.SizeLimit.String()
		}
	}
	return sizes
}

// summary lists a pod's sizes, as in "pulumi request 4Gi, share size limit 6Gi".
func summary(pod *corev1.Pod) string {
	var parts []string
	for at, size := range sizesOf(pod) {
		parts = append(parts, at.name+" "+string(at.field)+" "+size)
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

// text is all of a pod that admission could change, less our record and label. As text, it
// also shows how each size is spelt.
func text(tb testing.TB, pod *corev1.Pod) string {
	tb.Helper()
	labels, annotations := maps.Clone(pod.Labels), map[string]string{}
	delete(labels, admission.Label)
	maps.Copy(annotations, pod.Annotations)
	delete(annotations, admission.Annotation)
	out, err := yaml.Marshal([]any{labels, annotations, pod.Spec})
	if err != nil {
		tb.Fatal(err)
	}
	return string(out)
}

// checkUnchanged checks that admission leaves a pod as it is, with no record.
func (s *server) checkUnchanged(t *testing.T, reason string, pod *corev1.Pod) {
	t.Helper()
	checkSame(t, reason, s.bypass(t, pod), s.admit(t, pod))
}

// checkSame checks that a pod is the same with admission as without, and has no record.
func checkSame(t *testing.T, reason string, without, got *corev1.Pod) {
	t.Helper()
	if diff := cmp.Diff(text(t, without), text(t, got)); diff != "" || got.Annotations[admission.Annotation]+got.Labels[admission.Label] != "" {
		t.Errorf("%s\nrecord %q; -without admission, +with:\n%s", reason, got.Annotations[admission.Annotation], diff)
	}
}

// checkLikeDecorated checks that a stored workspace's pod is admitted as the pod
// that it would have if it were decorated, with a true record. It returns that pod.
func (s *server) checkLikeDecorated(t *testing.T, document string, workspace *unstructured.Unstructured) *corev1.Pod {
	t.Helper()
	own, decorated := podOf(t, workspace), podOf(t, decorate(t, document, workspace))
	got, want := s.admit(t, own), s.bypass(t, decorated)
	checkSame(t, "A decorated workspace has all its sizes.", want, s.admit(t, decorated))
	for _, pod := range []*corev1.Pod{got, want} {
		// Decorating may list volumes and containers in another order, which the operators keep.
		slices.SortFunc(pod.Spec.Volumes, func(a, b corev1.Volume) int { return strings.Compare(a.Name, b.Name) })
		slices.SortFunc(pod.Spec.Containers, func(a, b corev1.Container) int { return strings.Compare(a.Name, b.Name) })
	}
	if diff := cmp.Diff(text(t, want), text(t, got)); diff != "" {
		t.Errorf("%s %s/%s: -decorated, +admitted:\n%s", workspace.GetKind(), workspace.GetNamespace(), workspace.GetName(), diff)
	}
	checkRecord(t, profileOf(t, document, workspace), s.bypass(t, own), got)
	return got
}

func checkRecord(t *testing.T, profile string, before, after *corev1.Pod) {
	t.Helper()
	own, all := sizesOf(before), sizesOf(after)
	record, found := admission.ReadRecord(after.Annotations)
	listed := len(record.Requests) + len(record.Limits) + len(record.SizeLimits)
	sound := listed == len(all)-len(own) && found == (listed > 0) && found == (after.Labels[admission.Label] == "true") &&
		(!found || record.Profile == profile)
	for at := range all {
		sound = sound && record.Added(at.field, at.name) == (own[at] == "")
	}
	if !sound {
		t.Errorf("pod %s has record %q, but its profile is %q and it went from %q to %q",
			after.Name, after.Annotations[admission.Annotation], profile, summary(before), summary(after))
	}
}
