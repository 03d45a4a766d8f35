package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

type credentials struct {
	adminToken, tokenFile string
	// The key also signs the tokens of service accounts.
	certFile, keyFile string
}

func newCredentials(tb testing.TB, host string) credentials {
	tb.Helper()
	dir := tb.TempDir()
	c := credentials{
		adminToken: rand.Text(),
		tokenFile:  filepath.Join(dir, "tokens.csv"),
		certFile:   filepath.Join(dir, "cluster.crt"),
		keyFile:    filepath.Join(dir, "cluster.key"),
	}
	certificate, key, err := selfSigned(host)
	if err != nil {
		tb.Fatal(err)
	}
	tools.WriteFile(tb, c.certFile, certificate)
	tools.WriteFile(tb, c.keyFile, key)
	tools.WriteFile(tb, c.tokenFile, []byte(c.adminToken+",admin,admin,system:masters\n"))
	return c
}

// selfSigned returns a certificate for both ends of a connection, and its key, as PEM.
func selfSigned(host string) (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "cluster", Organization: []string{"system:masters"}},
		IPAddresses:           []net.IP{net.ParseIP(host)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), keyPEM, err
}

// KubeconfigFor returns the path of a kubeconfig that acts as an existing
// service account, with only the rights that RBAC gives it.
func (c *Cluster) KubeconfigFor(tb testing.TB, namespace, serviceAccount string) string {
	tb.Helper()
	request, err := c.Client.CoreV1().ServiceAccounts(namespace).
		CreateToken(tb.Context(), serviceAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		tb.Fatalf("cannot get a token for service account %s/%s: %v", namespace, serviceAccount, err)
	}
	return c.writeKubeconfig(tb, request.Status.Token)
}

func (c *Cluster) writeKubeconfig(tb testing.TB, token string) string {
	tb.Helper()
	const name = "test"
	path := filepath.Join(tb.TempDir(), "kubeconfig")
	err := clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: c.Config.Host, CertificateAuthority: c.Config.CAFile}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
	if err != nil {
		tb.Fatal(err)
	}
	return path
}
