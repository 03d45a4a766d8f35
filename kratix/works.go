package kratix

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/retry"
)

// The labels that Kratix puts on a Work.
const (
	promiseLabel   = "kratix.io/promise-name"
	typeLabel      = "kratix.io/work-type"
	nameLabel      = "kratix.io/resource-name"
	namespaceLabel = "kratix.io/resource-namespace"
	pipelineLabel  = "kratix.io/pipeline-name"
	dryRunLabel    = "kratix.io/dry-run"
)

var worksResource = schema.GroupVersionResource{Group: "platform.kratix.io", Version: "v1alpha1", Resource: "works"}

// tries outlast a short outage of the API server, or a role that Kratix has only just bound.
var tries = wait.Backoff{Steps: 4, Duration: 500 * time.Millisecond, Factor: 2}

const listTimeout = 15 * time.Second

// work holds what one pipeline last shipped.
type work struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		LastExecution metav1.Time `json:"lastExecutionTimestamp"`
		Groups        []struct {
			Workloads []workload `json:"workloads"`
		} `json:"workloadGroups"`
	} `json:"spec"`
}

// workload is one file of a Work.
type workload struct {
	Path    string `json:"filepath"`
	Content string `json:"content"`
}

// open returns the file's text, which Kratix stores gzipped and in base64.
func (w workload) open() (io.Reader, error) {
	return gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(w.Content)))
}

// listWorks returns the real Works of all of a request's pipelines, the newest first. They
// are in the namespace that the pipeline runs in. An empty kubeconfig means the pod's own account.
func listWorks(kubeconfig string, selector labels.Set, requestNamespace string) ([]work, error) {
	access := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}, &clientcmd.ConfigOverrides{})
	config, err := access.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("found no credentials; mount the service account's token, or give --kubeconfig a file with a current context")
	}
	if err != nil {
		return nil, err
	}
	namespace, _, err := access.Namespace()
	if err != nil {
		return nil, err
	}
	config.Timeout = listTimeout
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	options := metav1.ListOptions{LabelSelector: selector.String() + "," + dryRunLabel + "!=true"}
	var list *unstructured.UnstructuredList
	err = retry.OnError(tries, func(error) bool { return true }, func() error {
		var err error
		list, err = client.Resource(worksResource).Namespace(namespace).List(context.Background(), options)
		if err != nil {
			// OnError would take a bare timeout for its own, and drop it.
			return fmt.Errorf("in namespace %s: %s", namespace, err.Error())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	var works []work
	for _, item := range list.Items {
		var w work
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &w); err != nil {
			return nil, fmt.Errorf("%s: %w", item.GetName(), err)
		}
		// Under pipelineNamespace, namesakes from many namespaces share this one.
		owner, labelled := w.Metadata.Labels[namespaceLabel]
		if !labelled || owner == requestNamespace {
			works = append(works, w)
		}
	}
	slices.SortStableFunc(works, func(a, b work) int { return b.Spec.LastExecution.Compare(a.Spec.LastExecution.Time) })
	return works, nil
}
