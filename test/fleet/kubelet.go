package fleet

import (
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// StartKubelet gives a node a stand-in kubelet on loopback, which answers as the
// server's proxy does. Call it before AddNode.
func (s *Server) StartKubelet(node *corev1.Node) {
	proxied := "/api/v1/nodes/" + node.Name + "/proxy"
	kubelet := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = proxied + r.URL.Path
		s.ServeHTTP(w, r)
	}))
	// A client that rejects the certificate would leave a line in the log.
	kubelet.Config.ErrorLog = log.New(io.Discard, "", 0)
	kubelet.StartTLS()
	s.tb.Cleanup(kubelet.Close)
	// Every httptest server has the same certificate.
	tools.WriteFile(s.tb, s.KubeletCA(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: kubelet.Certificate().Raw}))

	address := kubelet.Listener.Addr().(*net.TCPAddr)
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.IP.String()}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(address.Port)
}

// KubeletCA returns the path of the authority that verifies the kubelets of StartKubelet.
func (s *Server) KubeletCA() string {
	return filepath.Join(filepath.Dir(s.Kubeconfig), "kubelet.crt")
}
