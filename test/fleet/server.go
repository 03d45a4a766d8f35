package fleet

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"

	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// Server is a stand-in API server. It serves paged lists, namespaces and the nodes'
// statistics, and fails the test on any request but those. A custom resource
// is not served until an object of its kind is added.
type Server struct {
	Kubeconfig string
	// Intercept, if set, sees each request first, and reports whether it has answered.
	Intercept func(http.ResponseWriter, *http.Request) bool
	// Pods holds each node's statistics.
	Pods map[string][]stats.PodStats
	// KubeletConfig holds the fields of every kubelet's configuration, as JSON.
	KubeletConfig string
	// Namespaces holds those that can be got by name.
	Namespaces []string

	tb        testing.TB
	lists     map[string][]item
	emptyFree map[string]int64
}

type item struct {
	namespace string
	labels    map[string]string
	json      json.RawMessage
}

// NewServer starts a server on loopback, which stops when the test ends.
func NewServer(tb testing.TB) *Server {
	s := &Server{
		Kubeconfig:    filepath.Join(tb.TempDir(), "kubeconfig"),
		Pods:          map[string][]stats.PodStats{},
		KubeletConfig: `"evictionHard":{"nodefs.available":"10%","imagefs.available":"15%"}`,
		tb:            tb,
		lists:         map[string][]item{"pods": {}, "nodes": {}, "events": {}, "limitranges": {}, "resourcequotas": {}},
		emptyFree:     map[string]int64{},
	}
	server := httptest.NewServer(s)
	tb.Cleanup(server.Close)
	tools.WriteFile(tb, s.Kubeconfig, fmt.Appendf(nil,
		"current-context: test\ncontexts: [{name: test, context: {cluster: test}}]\nclusters: [{name: test, cluster: {server: %q}}]\n", server.URL))
	return s
}

// Add adds objects to the lists of their kinds.
func (s *Server) Add(objects ...runtime.Object) {
	for _, o := range objects {
		text, err := json.Marshal(o)
		if err != nil {
			s.tb.Fatal(err)
		}
		resource := strings.ToLower(o.GetObjectKind().GroupVersionKind().Kind) + "s"
		meta := o.(metav1.Object)
		s.lists[resource] = append(s.lists[resource], item{meta.GetNamespace(), meta.GetLabels(), text})
	}
}

// Clear empties the lists of some resources.
func (s *Server) Clear(resources ...string) {
	for _, resource := range resources {
		s.lists[resource] = []item{}
	}
}

// AddNode adds a node that has emptyFree bytes free before any pod writes.
func (s *Server) AddNode(node *corev1.Node, emptyFree int64) {
	s.Add(node)
	s.emptyFree[node.Name] = emptyFree
}

// PodOf returns a workspace's pod, running on a node and installed.
func PodOf(tb testing.TB, workspace *unstructured.Unstructured, node string) *corev1.Pod {
	tb.Helper()
	pod, err := operator.Pod(workspace)
	if err != nil {
		tb.Fatal(err)
	}
	pod.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
	pod.UID = types.UID(pod.Namespace + "-" + pod.Name)
	pod.Spec.NodeName = node
	pod.Status.Phase = corev1.PodRunning
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, operator.InitializedAnnotation, "true")
	return pod
}

// Run adds a pod, and its use to its node's statistics.
func (s *Server) Run(pod *corev1.Pod, use Use) {
	s.Add(pod)
	s.Pods[pod.Spec.NodeName] = append(s.Pods[pod.Spec.NodeName], PodStats(pod, use))
}

// Refuse answers as an API server that does not allow the request.
func Refuse(w http.ResponseWriter, code int) {
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":%q}`, code, http.StatusText(code))
}

// NodeAsked returns the node whose statistics a request is for, or "".
func NodeAsked(r *http.Request) string {
	nodePath, asked := strings.CutSuffix(r.URL.Path, "/proxy/stats/summary")
	if !asked {
		return ""
	}
	return path.Base(nodePath)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	node := NodeAsked(r)
	items, served := s.lists[path.Base(r.URL.Path)]
	namespace, isNamespace := path.Base(r.URL.Path), path.Dir(r.URL.Path) == "/api/v1/namespaces"
	switch {
	case r.Method != http.MethodGet:
		s.tb.Errorf("want only GET, got %s %s", r.Method, r.URL)
	case s.Intercept != nil && s.Intercept(w, r):
	case node != "":
		_ = json.NewEncoder(w).Encode(Summary(s.emptyFree[node], s.Pods[node]))
	case path.Base(r.URL.Path) == "configz":
		fmt.Fprintf(w, `{"kubeletconfig":{%s}}`, s.KubeletConfig)
	case served:
		s.list(w, r, items)
	case isNamespace && slices.Contains(s.Namespaces, namespace):
		fmt.Fprint(w, `{"apiVersion":"v1","kind":"Namespace"}`)
	case isNamespace, strings.HasPrefix(r.URL.Path, "/apis/"):
		Refuse(w, http.StatusNotFound)
	default:
		s.tb.Errorf("want no request for %s", r.URL)
	}
}

// list knows label selectors, but no field selectors.
func (s *Server) list(w http.ResponseWriter, r *http.Request, items []item) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(query.Get("limit"))
	if err != nil {
		s.tb.Errorf("want a paged list, got %s", r.URL)
		return
	}
	_, namespace, _ := strings.Cut(path.Dir(r.URL.Path), "/namespaces/")
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		s.tb.Errorf("want a label selector, got %s", r.URL)
		return
	}
	next, _ := strconv.Atoi(query.Get("continue"))
	var page []string
	for ; next < len(items) && len(page) < limit; next++ {
		if (namespace == "" || items[next].namespace == namespace) && selector.Matches(labels.Set(items[next].labels)) {
			page = append(page, string(items[next].json))
		}
	}
	token := ""
	if next < len(items) {
		token = strconv.Itoa(next)
	}
	fmt.Fprintf(w, `{"apiVersion":"v1","kind":"List","metadata":{"continue":%q},"items":[%s]}`, token, strings.Join(page, ","))
}
