package cluster

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

type credentials struct {
	adminToken     string
	tokenFile      string
	signingKeyFile string
}

func newCredentials(tb testing.TB) credentials {
	tb.Helper()
	dir := tb.TempDir()
	c := credentials{
		adminToken:     rand.Text(),
		tokenFile:      filepath.Join(dir, "tokens.csv"),
		signingKeyFile: filepath.Join(dir, "service-accounts.key"),
	}
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(c.signingKeyFile, key, 0o600); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(c.tokenFile, []byte(c.adminToken+",admin,admin,system:masters\n"), 0o600); err != nil {
		tb.Fatal(err)
	}
	return c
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
