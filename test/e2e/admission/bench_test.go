//go:build e2e

package admission

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

// floorPolicy is the least that a policy can do with an owner: find it, and mark its pod.
// It has our policy's name, so that it takes that one's place and binding.
const floorPolicy = `
apiVersion: admissionregistration.k8s.io/%s
kind: MutatingAdmissionPolicy
metadata: {name: workspace-defaults-stacks}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    objectSelector:
      matchExpressions: [{key: auto.pulumi.com/workspace-name, operator: Exists}, {key: %q, operator: DoesNotExist}]
  paramKind: {apiVersion: pulumi.com/v1, kind: Stack}
  matchConditions:
    - {name: is-owner, expression: 'params.metadata.name == object.metadata.labels["auto.pulumi.com/workspace-name"]'}
  mutations:
    - patchType: JSONPatch
      jsonPatch: {expression: '[JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey(%[2]q), value: "true"}]'}
`

// BenchmarkCreatePod reports the median time that a policy adds to creating a Stack's pod,
// as a ratio to the time of the same pod without the label by which the policy selects it.
// The target is at most 2 with 20 Stacks in the namespace.
func BenchmarkCreatePod(b *testing.B) {
	// A real cluster waits for its disk.
	s := start(b, "--unsafe-no-fsync=false")
	sizes := []int{1, 20, 200}
	for _, stacks := range sizes {
		for i := range stacks {
			s.createOwners(b, stack(b, fmt.Sprint("stacks-", stacks), fmt.Sprint("app-", i), "size: large"))
		}
	}
	for _, policy := range []struct {
		name, sizes string
		manifests   []byte
	}{
		{"ByName", largeSizes, export(b, s.version, cases.Policy("profiles: [{name: large, match: {names: [app-*]}, "+large+"}]"))},
		{"ByLabel", largeSizes, export(b, s.version, byLabel)},
		{"Floor", "", fmt.Appendf(nil, floorPolicy, s.version, admission.Label)},
	} {
		s.installManifests(b, policy.manifests)
		for _, stacks := range sizes {
			b.Run(fmt.Sprintf("%s/Stacks=%d", policy.name, stacks), func(b *testing.B) {
				pod := podOf(b, stack(b, fmt.Sprint("stacks-", stacks), "app-0", ""))
				pod.Spec.SchedulerName = "none" // The scheduler's writes would only add noise.
				unselected := pod.DeepCopy()
				delete(unselected.Labels, "auto.pulumi.com/workspace-name")
				var with, without []time.Duration
				for b.Loop() {
					without = append(without, s.timeCreate(b, unselected, false, ""))
					with = append(with, s.timeCreate(b, pod, true, policy.sizes))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(without), "ms-without")
				b.ReportMetric(median(with), "ms-with")
				b.ReportMetric(median(with)/median(without)-1, "added-ratio")
			})
		}
	}
}

// timeCreate stores a pod and removes it again.
func (s *server) timeCreate(b *testing.B, pod *corev1.Pod, wantMarked bool, wantSizes string) time.Duration {
	pods := s.Client.CoreV1().Pods(pod.Namespace)
	began := time.Now()
	stored, err := pods.Create(b.Context(), pod, metav1.CreateOptions{})
	took := time.Since(began)
	if err != nil {
		b.Fatal(err)
	}
	if (stored.Labels[admission.Label] != "") != wantMarked || summary(stored) != wantSizes {
		b.Fatalf("the pod has labels %v and sizes %q; want marked %t, and %q", stored.Labels, summary(stored), wantMarked, wantSizes)
	}
	if err := pods.Delete(b.Context(), pod.Name, metav1.DeleteOptions{}); err != nil {
		b.Fatal(err)
	}
	return took
}

// median is in milliseconds.
func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
