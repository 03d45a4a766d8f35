package platform

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	pipelineLabel = "kratix.io/pipeline-name"

	// agent is the field manager of Flux, which Kratix's guides install.
	agent = "kustomize-controller"
)

// A work is what one pipeline last shipped for one request.
type work struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              workSpec `json:"spec"`
}

type workSpec struct {
	PromiseName    string          `json:"promiseName"`
	ResourceName   string          `json:"resourceName"`
	WorkloadGroups []workloadGroup `json:"workloadGroups,omitempty"`
}

type workloadGroup struct {
	ID        string     `json:"id"`
	Directory string     `json:"directory"`
	Workloads []workload `json:"workloads"`
}

type workload struct {
	Filepath string `json:"filepath"`
	// Content is gzipped, and JSON puts it in base64.
	Content []byte `json:"content"`
}

func workLabels(promise Promise, request *unstructured.Unstructured) labels.Set {
	return labels.Set{"kratix.io/promise-name": promise.Name, "kratix.io/resource-name": request.GetName(), "kratix.io/work-type": "resource"}
}

// writeWork ships every file under a pipeline's output directory.
func (k *Kratix) writeWork(t *testing.T, promise Promise, pipeline PromisePipeline, request *unstructured.Unstructured, output string) {
	t.Helper()
	group := workloadGroup{ID: fmt.Sprintf("%x", md5.Sum([]byte("."))), Directory: "."}
	check(t, fs.WalkDir(os.DirFS(output), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var content bytes.Buffer
		zipper := gzip.NewWriter(&content)
		_, err = zipper.Write(tools.ReadFile(t, filepath.Join(output, path)))
		err = errors.Join(err, zipper.Close())
		group.Workloads = append(group.Workloads, workload{Filepath: path, Content: content.Bytes()})
		return err
	}))
	w := work{
		TypeMeta: metav1.TypeMeta{APIVersion: kratixAPI.String(), Kind: "Work"},
		ObjectMeta: metav1.ObjectMeta{
			// Kratix ends the name at random, so only the labels find a Work.
			Name:      fmt.Sprintf("%s-%s-%s-%.5s", promise.Name, request.GetName(), pipeline.Name, request.GetUID()),
			Namespace: request.GetNamespace(),
			Labels:    labels.Merge(workLabels(promise, request), labels.Set{pipelineLabel: pipeline.Name}),
		},
		Spec: workSpec{PromiseName: promise.Name, ResourceName: request.GetName()},
	}
	if len(group.Workloads) > 0 {
		w.Spec.WorkloadGroups = []workloadGroup{group}
	}
	text, err := json.Marshal(w)
	check(t, err)
	k.node.MustApply(t, cluster.Parse(t, text)...)
}

// writeStatus merges a pipeline's status.yaml into its request's status, by top-level key.
func (k *Kratix) writeStatus(t *testing.T, request *unstructured.Unstructured, metadata string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(metadata, "status.yaml"))
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	check(t, err)
	var reported map[string]any
	check(t, yaml.Unmarshal(text, &reported))

	client, err := k.node.Resource(request)
	check(t, err)
	live, err := client.Get(t.Context(), request.GetName(), metav1.GetOptions{})
	check(t, err)
	status := map[string]any{}
	earlier, _ := live.Object["status"].(map[string]any)
	maps.Copy(status, earlier)
	maps.Copy(status, reported)
	live.Object["status"] = status
	_, err = client.UpdateStatus(t.Context(), live, metav1.UpdateOptions{})
	check(t, err)
}

func (k *Kratix) works(t *testing.T, promise Promise, request *unstructured.Unstructured) []work {
	t.Helper()
	client := k.node.Dynamic.Resource(kratixAPI.WithResource("works")).Namespace(request.GetNamespace())
	list, err := client.List(t.Context(), metav1.ListOptions{LabelSelector: workLabels(promise, request).String()})
	check(t, err)
	text, err := list.MarshalJSON()
	check(t, err)
	var typed struct{ Items []work }
	check(t, json.Unmarshal(text, &typed))
	return typed.Items
}

func (k *Kratix) deleteObsoleteWorks(t *testing.T, promise Promise, request *unstructured.Unstructured) {
	t.Helper()
	for _, w := range k.works(t, promise, request) {
		wrote := func(p PromisePipeline) bool { return p.Name == w.Labels[pipelineLabel] }
		if !slices.ContainsFunc(promise.Spec.Workflows.Resource.Configure, wrote) {
			client := k.node.Dynamic.Resource(kratixAPI.WithResource("works")).Namespace(w.Namespace)
			check(t, client.Delete(t.Context(), w.Name, metav1.DeleteOptions{}))
		}
	}
}

// applyWorks applies the YAML files in a request's Works server-side. It prunes nothing.
func (k *Kratix) applyWorks(t *testing.T, promise Promise, request *unstructured.Unstructured) {
	t.Helper()
	for _, w := range k.works(t, promise, request) {
		for _, group := range w.Spec.WorkloadGroups {
			for _, file := range group.Workloads {
				if filepath.Ext(file.Filepath) == ".yaml" {
					k.applyFile(t, file)
				}
			}
		}
	}
}

func (k *Kratix) applyFile(t *testing.T, file workload) {
	t.Helper()
	unzipper, err := gzip.NewReader(bytes.NewReader(file.Content))
	check(t, err)
	text, err := io.ReadAll(unzipper)
	check(t, err)
	for _, object := range cluster.Parse(t, text) {
		if _, err := k.node.ApplyAs(t.Context(), agent, object); err != nil {
			t.Fatalf("cannot apply %s %s from %s: %v", object.GetKind(), object.GetName(), file.Filepath, err)
		}
	}
}
