// Package platform is a stand-in for Kratix, which is not available as a Go module, and for
// the GitOps agent behind it. It runs a Promise's resource pipelines as pods on a real node,
// with the role and the variables that Kratix gives them, and keeps their Works.
//
// It leaves out dry runs, pipelineNamespace, Destinations, and the other kinds of workflow.
package platform

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
	"github.com/workspace-defaults/function-workspace-defaults/test/upstream"
)

const (
	// GeneratorImage is what the examples' generators run in. Here it has yq and a shell.
	GeneratorImage = "mikefarah/yq:4.53.6"

	rerunLabel = "kratix.io/manual-reconciliation"
)

var kratixAPI = schema.GroupVersion{Group: "platform.kratix.io", Version: "v1alpha1"}

// A Promise is the part of Kratix's Promise that the stand-in reads.
type Promise struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		API       map[string]any
		Workflows struct {
			Resource struct{ Configure []PromisePipeline }
		}
	}
}

// A PromisePipeline is a list of containers that run in order.
type PromisePipeline struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ Containers []corev1.Container }
}

// Kratix is the stand-in. It acts only when it is called.
type Kratix struct {
	node *node.Node
	// configured holds the generations of each request and its Promise at their last run.
	configured map[types.UID][2]int64
}

// Install adds Kratix's CRDs to a node's cluster, and GeneratorImage to its registry.
// The pinned yq and busybox must have been got before the node started.
func Install(t *testing.T, n *node.Node) *Kratix {
	t.Helper()
	for _, file := range upstream.Require(t, "crds/platform.kratix.io_*.yaml") {
		n.InstallCRDs(t, cluster.ReadFile(t, file)...)
	}
	// BusyBox is whichever program it is named after.
	shell := filepath.Join(t.TempDir(), "sh")
	tools.WriteFile(t, shell, tools.ReadFile(t, tools.Path(t, "busybox")))
	node.Pack(t, GeneratorImage, tools.Path(t, "yq"), shell)
	return &Kratix{node: n, configured: map[types.UID][2]int64{}}
}

// Reconcile serves the API of each Promise in the cluster, and configures each request that
// is new, has changed, has a changed Promise, or has the label that asks for a run. When it
// returns, what they shipped has been applied.
func (k *Kratix) Reconcile(t *testing.T) {
	t.Helper()
	promises, err := k.node.Dynamic.Resource(kratixAPI.WithResource("promises")).List(t.Context(), metav1.ListOptions{})
	check(t, err)
	for _, object := range promises.Items {
		promise := ParsePromise(t, &object)
		k.Serve(t, promise)
		client := k.node.Dynamic.Resource(promise.resource())
		requests, err := client.List(t.Context(), metav1.ListOptions{})
		check(t, err)
		for _, request := range requests.Items {
			generations := [2]int64{promise.Generation, request.GetGeneration()}
			if k.configured[request.GetUID()] == generations && request.GetLabels()[rerunLabel] != "true" {
				continue
			}
			k.configured[request.GetUID()] = generations
			unlabel := fmt.Appendf(nil, `{"metadata": {"labels": {%q: null}}}`, rerunLabel)
			_, err := client.Namespace(request.GetNamespace()).Patch(t.Context(), request.GetName(), types.MergePatchType, unlabel, metav1.PatchOptions{})
			check(t, err)
			k.configure(t, promise, &request)
		}
	}
}

// configure runs a request's pipelines in turn. The Works of pipelines that are gone go only after that.
func (k *Kratix) configure(t *testing.T, promise Promise, request *unstructured.Unstructured) {
	t.Helper()
	for _, pipeline := range promise.Spec.Workflows.Resource.Configure {
		job := k.Run(t, promise, pipeline, request)
		if job.ExitCode != 0 {
			t.Fatalf("pipeline %s fails for %s with exit code %d: %s", pipeline.Name, request.GetName(), job.ExitCode, job.Log)
		}
		k.writeWork(t, promise, pipeline, request, job.Dir("output"))
		k.writeStatus(t, request, job.Dir("metadata"))
		check(t, k.node.Client.CoreV1().Pods(job.pod.Namespace).Delete(t.Context(), job.pod.Name, metav1.DeleteOptions{}))
	}
	k.deleteObsoleteWorks(t, promise, request)
	k.applyWorks(t, promise, request)
}

// ParsePromise reads a Promise.
func ParsePromise(t *testing.T, object *unstructured.Unstructured) (promise Promise) {
	t.Helper()
	text, err := object.MarshalJSON()
	check(t, err)
	check(t, json.Unmarshal(text, &promise))
	return promise
}

// Serve installs a Promise's API, unless it is there. As in Kratix, its status takes any key.
func (k *Kratix) Serve(t *testing.T, promise Promise) {
	t.Helper()
	crd := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(promise.Spec.API)}
	if _, err := k.node.Get(t.Context(), crd); !apierrors.IsNotFound(err) {
		check(t, err)
		return
	}
	version := firstVersion(crd.Object)
	version["subresources"] = map[string]any{"status": map[string]any{}}
	status := map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}
	check(t, unstructured.SetNestedMap(version, status, "schema", "openAPIV3Schema", "properties", "status"))
	k.node.InstallCRDs(t, crd)
}

func (p Promise) resource() schema.GroupVersionResource {
	group, _, _ := unstructured.NestedString(p.Spec.API, "spec", "group")
	plural, _, _ := unstructured.NestedString(p.Spec.API, "spec", "names", "plural")
	version, _, _ := unstructured.NestedString(firstVersion(p.Spec.API), "name")
	return schema.GroupVersionResource{Group: group, Version: version, Resource: plural}
}

func firstVersion(crd map[string]any) map[string]any {
	versions, _, _ := unstructured.NestedFieldNoCopy(crd, "spec", "versions")
	return versions.([]any)[0].(map[string]any)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
