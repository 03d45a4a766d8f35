package fn

import (
	"context"

	"github.com/crossplane/function-sdk-go/errors"
	"github.com/crossplane/function-sdk-go/logging"

	"github.com/workspace-defaults/function-workspace-defaults/internal/serve"
)

// Server is the function's gRPC server.
type Server struct {
	// Network and Address are where to listen, as net.Listen takes them.
	Network string
	Address string
	// TLSCertsDir holds tls.crt, tls.key and the clients' ca.crt, which are read for
	// each new connection. Insecure wins over it.
	TLSCertsDir string
	Insecure    bool
	// MaxRequestSize is in bytes. Above 32 MiB, the server's memory grows with it.
	MaxRequestSize int
	// MetricsAddress and HealthAddress serve plain HTTP. Empty turns one off.
	MetricsAddress string
	HealthAddress  string
	// PolicyFile or PolicyInline gives the policy for steps that have no input.
	PolicyFile   *string
	PolicyInline *string
	// Debug logs each call.
	Debug bool
}

// Serve answers calls until ctx ends, and then finishes those under way.
func (s Server) Serve(ctx context.Context) error {
	log, err := logging.NewLogger(s.Debug)
	if err != nil {
		return errors.Wrap(err, "cannot create a logger")
	}
	fallback, err := serverSource(s.PolicyFile, s.PolicyInline)
	if err != nil {
		return err
	}
	creds, err := serve.Credentials(s.TLSCertsDir, s.Insecure, log)
	if err != nil {
		return err
	}
	f := newFunction(fallback, log)
	return serve.Server{
		Function:       f,
		Metrics:        f.workspaces,
		Log:            log.WithValues("policy", fallback.name),
		Network:        s.Network,
		Address:        s.Address,
		Credentials:    creds,
		MaxRequestSize: s.MaxRequestSize,
		MetricsAddress: s.MetricsAddress,
		HealthAddress:  s.HealthAddress,
	}.Run(ctx)
}
