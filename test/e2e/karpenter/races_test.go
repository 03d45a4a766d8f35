//go:build e2e

package karpenter

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// A pass is killed after it records a deletion and before it makes it. Its node is
// then pinned, which would send a pass that ignored the record to another.
func killedPass(t *testing.T, e *env) {
	p := e.newPool(t, &pool{name: "gpu-killed", maxUnavailable: 4})
	p.drift(goodImage)

	killed := p.holdPassAt(http.MethodDelete)
	if err := killed.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	killed.wait()
	recorded := p.recordedClaim()
	p.wantCost(cost{})

	p.pinNodes(`"true"`, recorded)
	p.wantSuccess(p.passUntil(recorded.name + " (node " + recorded.node + "): the node is annotated"))
	p.pinNodes("null", recorded)
	p.finish(1)
	p.wantCost(cost{Deleted: 4, MostNodesOut: 1, MostPodsOut: 1})
}

// Passes overlap where it could hurt most, each wanting a different node, and
// then two run side by side to the end. The PDB would let every node go at once.
func concurrentPasses(t *testing.T, e *env) {
	p := e.newPool(t, &pool{name: "gpu-concurrent", maxUnavailable: 4})
	p.drift(goodImage)
	claims := p.claims()

	// Both have decided and neither has recorded.
	p.pinNodes(`"true"`, claims[1:]...)
	first := p.holdPassAt(http.MethodPatch)
	p.pinNodes(`"true"`, claims[0])
	p.pinNodes("null", claims[1:]...)
	second := p.holdPassAt(http.MethodPatch)
	p.wantSuccess(second.resume())
	p.wantSuccess(first.resume())
	p.pinNodes("null", claims[0])
	p.passUntil("soaking until")
	p.wantCost(cost{Deleted: 1, MostNodesOut: 1, MostPodsOut: 1})

	// One has recorded and stalls before it deletes, while another runs through.
	stalled := p.holdPassAt(http.MethodDelete)
	recorded := p.recordedClaim()
	p.pinNodes(`"true"`, recorded)
	p.wantSuccess(p.passUntil("the node is annotated"))
	p.pinNodes("null", recorded)
	p.wantSuccess(stalled.resume())

	p.finish(2)
	p.wantCost(cost{Deleted: 4, MostNodesOut: 1, MostPodsOut: 1})
}

// recordedClaim returns the old node whose deletion is in the record.
func (p *pool) recordedClaim() claim {
	claims, record := p.claims(), p.record()
	i := slices.IndexFunc(claims, func(c claim) bool { return !c.deleting && strings.Contains(record, `"name":"`+c.name+`"`) })
	if i < 0 {
		p.t.Fatalf("the pass was about to delete, but the record names no live claim: %q", record)
	}
	return claims[i]
}

// A heldPass is stuck on a request that has not reached the API server.
type heldPass struct {
	*pass
	release chan struct{}
}

func (h heldPass) resume() *pass {
	close(h.release)
	return h.wait()
}

// holdPassAt runs passes through a loopback proxy until one makes a request with
// the given method, and holds it there.
func (p *pool) holdPassAt(method string) heldPass {
	reached, held := make(chan struct{}, 1), heldPass{release: make(chan struct{})}
	kubeconfig := p.proxy(func(r *http.Request) (forward bool) {
		if r.Method != method {
			return true
		}
		select {
		case reached <- struct{}{}:
		default:
		}
		select {
		case <-held.release:
			return true
		case <-p.t.Context().Done():
			return false
		}
	})
	await(p.t, func() error {
		r := p.startPass(kubeconfig)
		select {
		case <-reached:
			held.pass = r
			return nil
		case <-r.done:
			return fmt.Errorf("no pass made a %s request; the last: %s", method, r)
		}
	})
	return held
}

// proxy returns the service account's kubeconfig, pointed at a proxy to the test's
// API server that adds no credentials of its own.
func (p *pool) proxy(gate func(*http.Request) (forward bool)) (kubeconfig string) {
	upstream := httputil.NewSingleHostReverseProxy(must(url.Parse(p.Config.Host))(p.t))
	upstream.Transport = must(rest.TransportFor(rest.AnonymousClientConfig(p.Config)))(p.t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate(r) {
			upstream.ServeHTTP(w, r)
		}
	}))
	p.t.Cleanup(server.Close)

	config := must(clientcmd.LoadFromFile(p.serviceAccount))(p.t)
	for _, c := range config.Clusters {
		c.Server, c.CertificateAuthority = server.URL, ""
		c.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	}
	kubeconfig = filepath.Join(p.t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		p.t.Fatal(err)
	}
	return kubeconfig
}
