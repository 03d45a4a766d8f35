package cluster

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

func TestKubeletAddress(t *testing.T) {
	node := &corev1.Node{}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = 10250
	for _, tc := range []struct {
		reason string
		add    corev1.NodeAddress
		want   string
	}{
		{"an address of no known type is none", corev1.NodeAddress{Type: "Other", Address: "other"}, ""},
		{"a name will do", corev1.NodeAddress{Type: corev1.NodeHostName, Address: "localhost"}, "localhost:10250"},
		{"an internal address is best", corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: "::1"}, "[::1]:10250"},
		{"of two, the first is the primary", corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}, "[::1]:10250"},
	} {
		node.Status.Addresses = append(node.Status.Addresses, tc.add)
		if got := kubeletAddress(node); got != tc.want {
			t.Errorf("%s: want %v, got %v", tc.reason, tc.want, got)
		}
	}
}

func TestKubeletSummary(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var status, requests atomic.Int32
	standIn := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(status.Load()))
		fmt.Fprint(w, r.Method, " ", r.URL, " ", r.Header.Get("Authorization"))
	}))
	standIn.Config.ErrorLog = log.New(io.Discard, "", 0)
	standIn.StartTLS()
	defer standIn.Close()
	stopped := httptest.NewServer(nil)
	stopped.Close()
	at := func(s *httptest.Server) *corev1.Node {
		node := &corev1.Node{}
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
		node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(s.Listener.Addr().(*net.TCPAddr).Port)
		return node
	}

	ownCA := write("own.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: standIn.Certificate().Raw}))
	other, _, err := certutil.GenerateSelfSignedCertKey("localhost", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	otherCA := write("other.crt", other)
	const answered = "GET /stats/summary Bearer secret"

	for _, tc := range []struct {
		reason, cluster string
		trust           KubeletTLS
		node            *corev1.Node
		status          int32
		want            string
	}{
		{"the cluster's authority is the default", "certificate-authority: " + ownCA, KubeletTLS{}, at(standIn), 200, answered},
		{"the API server's name is not the kubelet's", "tls-server-name: api, certificate-authority: " + ownCA, KubeletTLS{}, at(standIn), 200, answered},
		{"the flag replaces that authority", "certificate-authority: " + otherCA, KubeletTLS{CertificateAuthority: ownCA}, at(standIn), 200, answered},
		{"the check can be skipped", "certificate-authority: " + otherCA, KubeletTLS{Insecure: true}, at(standIn), 200, answered},
		{"an unknown authority names one flag", "certificate-authority: " + otherCA, KubeletTLS{}, at(standIn), 0, "pass --kubelet-certificate-authority"},
		{"and the other", "certificate-authority: " + ownCA, KubeletTLS{CertificateAuthority: otherCA}, at(standIn), 0, "or --kubelet-insecure-tls"},
		{"an unverified API server leaves kubelets verified", "insecure-skip-tls-verify: true", KubeletTLS{}, at(standIn), 0, "cannot verify"},
		{"a missing authority", "", KubeletTLS{CertificateAuthority: filepath.Join(dir, "none")}, at(standIn), 0, "cannot use --kubelet-certificate-authority"},
		{"an authority that is no PEM", "", KubeletTLS{CertificateAuthority: write("text", []byte("text"))}, at(standIn), 0, "cannot use --kubelet-certificate-authority"},
		{"a refusal names the right", "", KubeletTLS{Insecure: true}, at(standIn), 403, `grant "get" on "nodes/stats"`},
		{"unknown credentials", "", KubeletTLS{Insecure: true}, at(standIn), 401, "webhook authentication"},
		{"a redirect is not followed", "", KubeletTLS{Insecure: true}, at(standIn), 302, "answered 302 Found"},
		{"a closed port reads the same on every node", "", KubeletTLS{}, at(stopped), 0, "cannot reach the kubelet (connect: connection refused)"},
		{"a node without an address", "", KubeletTLS{}, &corev1.Node{}, 0, "publishes no address"},
	} {
		status.Store(tc.status)
		requests.Store(0)
		kubeconfig := write("kubeconfig", fmt.Appendf(nil, `current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
users: [{name: a, user: {token: secret}}]
clusters: [{name: a, cluster: {server: %q, %s}}]`, standIn.URL, tc.cluster))
		var body []byte
		kubelets, err := NewKubelets(Options{Kubeconfig: kubeconfig}, tc.trust)
		if err == nil {
			body, err = kubelets.Get(t.Context(), tc.node, "/stats/summary")
		}
		got := string(body)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s: want %q, got %q", tc.reason, tc.want, got)
		}
		// A case without a status must not send the token at all.
		if want := min(tc.status, 1); requests.Load() != want {
			t.Errorf("%s: want %d requests, got %d", tc.reason, want, requests.Load())
		}
	}
}
