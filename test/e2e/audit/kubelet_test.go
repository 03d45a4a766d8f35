//go:build e2e

package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// kubelets stands in for every node's kubelet. It runs no container: it marks
// pods as running, and reports the use that the test gives them.
type kubelets struct {
	client kubernetes.Interface

	mu sync.Mutex
	// servers leads from a node's address to the one on loopback where its kubelet listens.
	servers map[string]string
	// uses is keyed by the name of a pod's workspace.
	uses map[string]fleet.Use
}

// listen returns the API server's flag for reaching the kubelets. The API server
// won't proxy to loopback, so it is told to tunnel through a Unix socket, and a
// node's address is only ever a name in that tunnel.
func (k *kubelets) listen(t *testing.T) (flag string) {
	dir, err := os.MkdirTemp("", "egress") //nolint:usetesting // A socket's path must be short.
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	listener, err := net.Listen("unix", socket)
	check(t, err)
	tunnel := &http.Server{Handler: http.HandlerFunc(k.tunnel)}
	go func() { _ = tunnel.Serve(listener) }()
	t.Cleanup(func() { tunnel.Close() })

	config := filepath.Join(dir, "egress.yaml")
	tools.WriteFile(t, config, fmt.Appendf(nil, `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - {name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}
`, socket))
	return "--egress-selector-config-file=" + config
}

// tunnel answers the API server's CONNECT to a node.
func (k *kubelets) tunnel(w http.ResponseWriter, r *http.Request) {
	k.mu.Lock()
	server, known := k.servers[r.Host]
	k.mu.Unlock()
	if !known {
		http.NotFound(w, r)
		return
	}
	to, err := net.Dial("tcp", server)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer to.Close()
	from, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(from, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		defer from.Close()
		_, _ = io.Copy(from, to)
	}()
	_, _ = io.Copy(to, from)
}

// addNode adds a node that has emptyFree bytes free before any workspace writes.
func (k *kubelets) addNode(t *testing.T, node *corev1.Node, emptyFree int64) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { k.serveSummary(w, r, node.Name, emptyFree) }))
	t.Cleanup(server.Close)
	k.mu.Lock()
	defer k.mu.Unlock()
	address := fmt.Sprint("192.0.2.", len(k.servers)+1)
	k.servers[address+":10250"] = server.Listener.Addr().String()
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}}
	_, err := k.client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
	check(t, err)
	// Admission taints a new node as not ready.
	_, err = k.client.CoreV1().Nodes().Patch(t.Context(), node.Name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	check(t, err)
}

func (k *kubelets) setUse(workspace string, use fleet.Use) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.uses[workspace] = use
}

func (k *kubelets) serveSummary(w http.ResponseWriter, r *http.Request, node string, emptyFree int64) {
	k.mu.Lock()
	defer k.mu.Unlock()
	pods, err := k.client.CoreV1().Pods("").List(r.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running,spec.nodeName=" + node})
	// It has no /configz, so the default thresholds apply.
	if err != nil || r.URL.Path != "/stats/summary" {
		http.Error(w, fmt.Sprint("cannot serve ", r.URL, err), http.StatusInternalServerError)
		return
	}
	var all []stats.PodStats
	for _, pod := range pods.Items {
		workspace := pod.Labels["auto.pulumi.com/workspace-name"] + pod.Labels["controller.devfile.io/devworkspace_name"]
		all = append(all, fleet.PodStats(&pod, k.uses[workspace]))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(fleet.Summary(emptyFree, all))
}

// run starts and stops pods until ctx ends. It also marks them as initialized, as
// the Pulumi operator would. A write that fails is tried again in the next round.
func (k *kubelets) run(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
		list, err := k.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err != nil {
			continue
		}
		for _, pod := range list.Items {
			pods := k.client.CoreV1().Pods(pod.Namespace)
			switch {
			case pod.DeletionTimestamp != nil:
				_ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
			case pod.Status.Phase == corev1.PodPending:
				metav1.SetMetaDataAnnotation(&pod.ObjectMeta, operator.InitializedAnnotation, "true")
				pod.Status.Phase = corev1.PodRunning
				_, _ = pods.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
			}
		}
	}
}

// evict ends a pod as the kubelet does.
func (k *kubelets) evict(t *testing.T, pod *corev1.Pod, message string) {
	_, err := k.client.CoreV1().Events(pod.Namespace).Create(t.Context(), fleet.EvictionEvent(pod, message), metav1.CreateOptions{})
	check(t, err)
	pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: message, QOSClass: pod.Status.QOSClass}
	_, err = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	check(t, err)
}
