//go:build e2e

package node_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// A liveFleet is the Stacks of one namespace. It counts their generations, as each is a run of pulumi up.
type liveFleet struct {
	t           *testing.T
	c           *cluster.Cluster
	namespace   string
	generations map[string]int64
}

func newLiveFleet(t *testing.T, c *cluster.Cluster, namespace string) liveFleet {
	c.EnsureNamespace(t, namespace)
	return liveFleet{t: t, c: c, namespace: namespace, generations: map[string]int64{}}
}

// expect checks how far each Stack's generation has risen since the last call, and the sizes of the Stacks named.
func (f liveFleet) expect(reason string, wantChanged map[string]int64, wantSizes map[string]string) {
	f.t.Helper()
	changed, sizes := map[string]int64{}, map[string]string{}
	for _, stack := range f.stacks() {
		name := stack.GetName()
		if rise := stack.GetGeneration() - f.generations[name]; rise != 0 {
			changed[name] = rise
		}
		f.generations[name] = stack.GetGeneration()
		if wantSizes[name] != "" {
			sizes[name] = sizesOf(f.t, &stack)
		}
	}
	if diff := cmp.Diff(wantChanged, changed, cmpopts.EquateEmpty()) + cmp.Diff(wantSizes, sizes, cmpopts.EquateEmpty()); diff != "" {
		f.t.Fatalf("%s\n-want, +got:\n%s", reason, diff)
	}
}

func each(generations int64, names ...string) map[string]int64 {
	changed := map[string]int64{}
	for _, name := range names {
		changed[name] = generations
	}
	return changed
}

func (f liveFleet) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f liveFleet) client() dynamic.ResourceInterface {
	return f.c.Dynamic.Resource(schema.GroupVersionResource{Group: "pulumi.com", Version: "v1", Resource: "stacks"}).Namespace(f.namespace)
}

func (f liveFleet) stacks() []unstructured.Unstructured {
	list, err := f.client().List(f.t.Context(), metav1.ListOptions{})
	f.check(err)
	return list.Items
}

// sizesOf returns the request, the limit and the size limit of share.
func sizesOf(t *testing.T, stack *unstructured.Unstructured) string {
	pod, err := operator.Pod(stack)
	if err != nil {
		t.Fatal(err)
	}
	return sizesOfPod(pod)
}

func sizesOfPod(pod *corev1.Pod) string {
	share := "none"
	for _, volume := range pod.Spec.Volumes {
		if volume.Name == "share" && volume.EmptyDir.SizeLimit != nil {
			share = volume.EmptyDir.SizeLimit.String()
		}
	}
	resources := pod.Spec.Containers[0].Resources
	return fmt.Sprint(resources.Requests.StorageEphemeral(), " ", resources.Limits.StorageEphemeral(), " ", share)
}

func (f liveFleet) addFinalizers() {
	for _, stack := range f.stacks() {
		_, err := operator.AddFinalizer(f.t.Context(), f.c, &stack)
		f.check(err)
	}
}

// applyWorkspaces does the operator's next step. It deletes each Workspace that
// the API server refuses, as docs/rollout.md says to, and returns their names.
func (f liveFleet) applyWorkspaces() (stuck []string) {
	for _, stack := range f.stacks() {
		workspace, err := operator.Workspace(&stack)
		f.check(err)
		_, err = f.c.ApplyAs(f.t.Context(), operator.FieldManager, workspace)
		if apierrors.IsInvalid(err) {
			stuck = append(stuck, stack.GetName())
			f.c.MustDelete(f.t, workspace)
			_, err = f.c.ApplyAs(f.t.Context(), operator.FieldManager, workspace)
		}
		f.check(err)
	}
	return stuck
}

func (f liveFleet) patch(name, operations string) func() {
	return func() {
		body, err := yaml.YAMLToJSON([]byte(operations))
		f.check(err)
		_, err = f.client().Patch(f.t.Context(), name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: "kubectl-patch"})
		f.check(err)
	}
}
