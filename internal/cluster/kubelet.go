package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// kubeletAddressTypes is in order of preference. Pods often cannot resolve a node's names.
var kubeletAddressTypes = []corev1.NodeAddressType{
	corev1.NodeInternalIP, corev1.NodeExternalIP, corev1.NodeInternalDNS, corev1.NodeHostName, corev1.NodeExternalDNS,
}

// kubeletAddress returns the host and port of a node's kubelet, or "" if the node doesn't say.
func kubeletAddress(node *corev1.Node) string {
	port := int(node.Status.DaemonEndpoints.KubeletEndpoint.Port)
	for _, preferred := range kubeletAddressTypes {
		for _, address := range node.Status.Addresses {
			if address.Type == preferred && address.Address != "" && port != 0 {
				return net.JoinHostPort(address.Address, strconv.Itoa(port))
			}
		}
	}
	return ""
}

// KubeletTLS says how to verify the kubelets. By default, their certificates
// must come from the authority that signed the API server's.
type KubeletTLS struct {
	// CertificateAuthority is the path of a PEM file.
	CertificateAuthority string
	Insecure             bool
}

// Kubelets asks kubelets directly, with the credentials for their API server.
// That needs only get on nodes/stats.
type Kubelets struct {
	client *http.Client
}

// NewKubelets returns a client. It makes no request.
func NewKubelets(o Options, trust KubeletTLS) (*Kubelets, error) {
	config, err := loadConfig(o)
	if err != nil {
		return nil, err
	}
	config.UserAgent = o.UserAgent
	// Each connection carries one request, and a closed HTTP/2 connection lingers in memory.
	config.NextProtos = []string{"http/1.1"}
	// A kubeconfig's server name and insecure-skip-tls-verify are about the API server alone.
	config.ServerName = ""
	config.Insecure = trust.Insecure
	if trust.Insecure || trust.CertificateAuthority != "" {
		config.CAFile = trust.CertificateAuthority
		config.CAData = nil
	}
	transport, err := rest.TransportFor(config)
	if err != nil && trust.CertificateAuthority != "" {
		return nil, fmt.Errorf("cannot use --kubelet-certificate-authority %s: %w", trust.CertificateAuthority, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a client for the kubelets: %w", err)
	}
	return &Kubelets{client: &http.Client{
		Transport: transport,
		// The transport would send our credentials to wherever a redirect leads.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Get returns the body at one of a kubelet's paths, such as /stats/summary. The usual errors don't
// name the node, so that a report can group them.
func (k *Kubelets) Get(ctx context.Context, node *corev1.Node, path string) ([]byte, error) {
	address := url.URL{Scheme: "https", Host: kubeletAddress(node), Path: path}
	if address.Host == "" {
		return nil, errors.New("the node publishes no address and port for its kubelet")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubelet's address: %w", err)
	}
	// An open connection to each of many nodes would hold memory between samples.
	request.Close = true
	response, err := k.client.Do(request)
	if err != nil {
		return nil, explainKubeletFailure(err)
	}
	defer response.Body.Close()

	switch response.StatusCode {
	case http.StatusOK:
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return nil, fmt.Errorf("cannot read the kubelet's answer: %w", err)
		}
		return body, nil
	case http.StatusForbidden:
		return nil, errors.New(`the kubelet forbids reading its statistics; grant "get" on "nodes/stats"`)
	case http.StatusUnauthorized:
		return nil, errors.New("the kubelet does not accept our credentials; turn on its webhook authentication, or use --node-stats=proxy")
	}
	return nil, fmt.Errorf("the kubelet answered %s", response.Status)
}

// explainKubeletFailure adds the fix to a request's error.
func explainKubeletFailure(err error) error {
	unverified, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if ok {
		return fmt.Errorf("cannot verify the kubelet's certificate (%w); "+
			"pass --kubelet-certificate-authority with the CA that signed it for the node's address, or --kubelet-insecure-tls to skip the check", unverified.Err)
	}
	network, ok := errors.AsType[*net.OpError](err)
	if ok {
		err = network.Err
	}
	return fmt.Errorf("cannot reach the kubelet (%w); open its port to audit, or use --node-stats=proxy", err)
}
