//go:build e2e

package node_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// A tenant is a namespace of workspaces.
type tenant struct {
	*node.Node
	t         *testing.T
	namespace string
	// policy is what their generator's step applies. Empty means that there is no such step.
	policy string

	objects []*unstructured.Unstructured
}

func newTenant(t *testing.T, n *node.Node, namespace, policy string) *tenant {
	n.EnsureNamespace(t, namespace)
	return &tenant{Node: n, t: t, namespace: namespace, policy: policy}
}

// sizes returns a policy that has the given storage defaults.
func sizes(request, limit, emptyDirSizeLimit string) string {
	return cases.Policy(fmt.Sprintf("defaults: {storage: {request: %s, limit: %s, emptyDirSizeLimit: %s}}", request, limit, emptyDirSizeLimit))
}

// stack returns a Stack whose pod gives args to test/node/workload, and has these other containers.
func stack(name, args string, others ...string) string {
	list, _ := json.Marshal(strings.Fields(args)) // Strings always encode.
	containers := append([]string{fmt.Sprintf("{name: pulumi, args: %s}", list)}, others...)
	return fmt.Sprintf(`{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: %s}, spec: {stack: dev,
		workspaceTemplate: {spec: {podTemplate: {spec: {containers: [%s]}}}}}}`, name, strings.Join(containers, ", "))
}

// generate returns a workspace as it reaches the cluster.
func (tn *tenant) generate(manifest string) *unstructured.Unstructured {
	t := tn.t
	t.Helper()
	text := []byte(manifest)
	if tn.policy != "" {
		decorate := exec.Command(tools.Product(t), "decorate", "--record", "--policy-inline", tn.policy)
		decorate.Stdin = bytes.NewReader(text)
		text = tools.Output(t, decorate)
	}
	object := cluster.Parse(t, text)[0]
	object.SetNamespace(tn.namespace)
	return object
}

// create applies a workspace, and does its operator's part.
func (tn *tenant) create(manifest string) {
	t := tn.t
	t.Helper()
	live, err := tn.Apply(t.Context(), tn.generate(manifest))
	if err == nil {
		err = operator.Reconcile(t.Context(), tn.Cluster, live)
	}
	if err != nil {
		t.Fatal(err)
	}
	tn.objects = append(tn.objects, live)
}

// leave deletes the workspaces, and waits until their pods are gone.
func (tn *tenant) leave() {
	t := tn.t
	t.Helper()
	for _, object := range tn.objects {
		if object.GetKind() == "Stack" {
			if err := operator.RemoveFinalizer(t.Context(), tn.Cluster, object); err != nil {
				t.Fatal(err)
			}
		}
		tn.MustDelete(t, object)
	}
	tn.objects = nil
	tools.Eventually(t, "the pods to go", func(context.Context) (bool, error) { return len(tn.pods()) == 0, nil })
}

func (tn *tenant) pods() []corev1.Pod {
	tn.t.Helper()
	pods, err := tn.Client.CoreV1().Pods(tn.namespace).List(tn.t.Context(), metav1.ListOptions{})
	if err != nil {
		tn.t.Fatal(err)
	}
	return pods.Items
}

// census counts a tenant's Pulumi pods by their state.
type census struct {
	Installed, Installing, ShortOfDisk int
}

// await marks each pod that has finished its install, as the operator would, until the census is as wanted.
func (tn *tenant) await(what string, wanted func(census) bool) (now census) {
	tn.t.Helper()
	tools.Eventually(tn.t, what, func(ctx context.Context) (bool, error) {
		now = census{}
		for _, pod := range tn.pods() {
			switch {
			case isShortOfDisk(&pod):
				now.ShortOfDisk++
			case pod.Spec.NodeName == "":
			case tn.markIfInstalled(ctx, &pod):
				now.Installed++
			default:
				now.Installing++
			}
		}
		return wanted(now), nil
	})
	return now
}

func (tn *tenant) markIfInstalled(ctx context.Context, pod *corev1.Pod) bool {
	if !isReady(pod) {
		return false
	}
	if pod.Annotations[operator.InitializedAnnotation] != "" {
		return true
	}
	// Either call fails if the pod has just been evicted.
	log, err := tn.Client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: "pulumi"}).DoRaw(ctx)
	return err == nil && string(log) == "done\n" && operator.MarkInstalled(ctx, tn.Cluster, pod) == nil
}

// isShortOfDisk reports whether the scheduler finds too little disk for a pod's request.
func isShortOfDisk(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && strings.Contains(c.Message, "Insufficient ephemeral-storage")
	})
}

// evictions returns the kubelet's events for each eviction so far.
func (tn *tenant) evictions() []corev1.Event {
	tn.t.Helper()
	events, err := tn.Client.CoreV1().Events(tn.namespace).List(tn.t.Context(), metav1.ListOptions{FieldSelector: "reason=Evicted"})
	if err != nil {
		tn.t.Fatal(err)
	}
	return events.Items
}

func (tn *tenant) awaitEviction() corev1.Event {
	tn.t.Helper()
	tools.Eventually(tn.t, "an eviction", func(context.Context) (bool, error) { return len(tn.evictions()) > 0, nil })
	return tn.evictions()[0]
}
