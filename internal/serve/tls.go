package serve

import (
	"net"
	"sync"

	sdk "github.com/crossplane/function-sdk-go"
	"github.com/crossplane/function-sdk-go/errors"
	"github.com/crossplane/function-sdk-go/logging"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Credentials returns mutual TLS with the certificates in dir, unless plaintext is set.
func Credentials(dir string, plaintext bool, log logging.Logger) (credentials.TransportCredentials, error) {
	if plaintext {
		return insecure.NewCredentials(), nil
	}
	if dir == "" {
		return nil, errors.New("no TLS certificates: set --tls-certs-dir or TLS_SERVER_CERTS_DIR, or pass --insecure to run locally; --help lists the other commands")
	}
	first, err := readCertificates(dir)
	if err != nil {
		return nil, err
	}
	return &reloadingTLS{TransportCredentials: first, dir: dir, log: log, latest: first}, nil
}

func readCertificates(dir string) (credentials.TransportCredentials, error) {
	var options sdk.ServeOptions
	if err := sdk.MTLSCertificates(dir)(&options); err != nil {
		return nil, errors.Errorf("%s: %w; it must hold tls.crt, tls.key and ca.crt", dir, err)
	}
	return options.Credentials, nil
}

// reloadingTLS reads the certificates for each new connection, because Crossplane
// replaces them, and its CA, without restarting the function.
type reloadingTLS struct {
	credentials.TransportCredentials

	dir string
	log logging.Logger

	mu     sync.Mutex
	latest credentials.TransportCredentials
}

// ServerHandshake implements credentials.TransportCredentials.
func (r *reloadingTLS) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return r.reload().ServerHandshake(conn)
}

// reload keeps the last good certificates while the files are half replaced.
func (r *reloadingTLS) reload() credentials.TransportCredentials {
	r.mu.Lock()
	defer r.mu.Unlock()
	read, err := readCertificates(r.dir)
	if err != nil {
		r.log.Info("Keeping the previous certificates", "error", err.Error())
		return r.latest
	}
	r.latest = read
	return read
}
