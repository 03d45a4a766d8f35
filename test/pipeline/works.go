package pipeline

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Works is a stand-in for an API server that has the Works of one namespace.
type Works struct {
	// Kubeconfig names the server and the namespace.
	Kubeconfig string
	// Refusals is how many of the next requests are forbidden.
	Refusals atomic.Int32

	namespace string
	mutex     sync.Mutex
	works     []work
}

type work struct {
	labels labels.Set
	files  map[string]string
}

// NewWorks starts a server with no Works, which stops with the test.
func NewWorks(tb testing.TB, namespace string) *Works {
	tb.Helper()
	w := &Works{Kubeconfig: filepath.Join(tb.TempDir(), "kubeconfig"), namespace: namespace}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /apis/platform.kratix.io/v1alpha1/namespaces/"+namespace+"/works", w.list)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	config := fmt.Sprintf("current-context: a\ncontexts: [{name: a, context: {cluster: a, namespace: %s}}]\nclusters: [{name: a, cluster: {server: %q}}]", namespace, server.URL)
	check(tb, os.WriteFile(w.Kubeconfig, []byte(config), 0o600))
	return w
}

// Put stores the files as the newest Work, in place of any with the same labels.
func (w *Works) Put(set labels.Set, files map[string]string) {
	w.delete(func(old work) bool { return labels.Equals(old.labels, set) })
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.works = append(w.works, work{labels: set, files: files})
}

func (w *Works) delete(matches func(work) bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.works = slices.DeleteFunc(w.works, matches)
}

func (w *Works) list(out http.ResponseWriter, in *http.Request) {
	selector, err := labels.Parse(in.URL.Query().Get("labelSelector"))
	if err != nil || w.Refusals.Add(-1) >= 0 {
		http.Error(out, "works are forbidden", http.StatusForbidden)
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	items := []any{}
	for i, stored := range w.works {
		if selector.Matches(stored.labels) {
			items = append(items, stored.object(i))
		}
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(map[string]any{"apiVersion": "platform.kratix.io/v1alpha1", "kind": "WorkList", "items": items})
}

// object spells the Work as Kratix does. age is its place in the order of writing.
func (w work) object(age int) map[string]any {
	var workloads []any
	for _, path := range slices.Sorted(maps.Keys(w.files)) {
		var content bytes.Buffer
		compressor, _ := gzip.NewWriterLevel(&content, gzip.HuffmanOnly)
		_, _ = compressor.Write([]byte(w.files[path]))
		_ = compressor.Close()
		workloads = append(workloads, map[string]any{"filepath": path, "content": content.Bytes()})
	}
	return map[string]any{
		"apiVersion": "platform.kratix.io/v1alpha1", "kind": "Work", "metadata": map[string]any{"name": fmt.Sprint("work-", age), "labels": w.labels},
		"spec": map[string]any{
			"lastExecutionTimestamp": time.Date(2026, 1, 1, 0, age, 0, 0, time.UTC),
			"workloadGroups":         []any{map[string]any{"workloads": workloads}},
		},
	}
}
