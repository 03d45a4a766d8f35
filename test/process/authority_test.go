package process

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc/credentials"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// authority issues certificates, as Crossplane does for its functions.
type authority struct {
	certificate *x509.Certificate
	key         ed25519.PrivateKey
}

func newKey() ed25519.PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	return must(key, err)
}

func newAuthority() authority {
	key := newKey()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	return authority{must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)))), key}
}

func (a authority) issue() tls.Certificate {
	key := newKey()
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	return tls.Certificate{Certificate: [][]byte{must(x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key))}, PrivateKey: key}
}

func (a authority) serverDir(t *testing.T) string {
	dir, server := t.TempDir(), a.issue()
	for name, block := range map[string]*pem.Block{
		"ca.crt":  {Type: "CERTIFICATE", Bytes: a.certificate.Raw},
		"tls.crt": {Type: "CERTIFICATE", Bytes: server.Certificate[0]},
		"tls.key": {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(server.PrivateKey))},
	} {
		tools.WriteFile(t, filepath.Join(dir, name), pem.EncodeToMemory(block))
	}
	return dir
}

func (a authority) client(certificates ...tls.Certificate) credentials.TransportCredentials {
	roots := x509.NewCertPool()
	roots.AddCert(a.certificate)
	return credentials.NewTLS(&tls.Config{RootCAs: roots, Certificates: certificates})
}
