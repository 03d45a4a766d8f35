package cli

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/workspace-defaults/function-workspace-defaults/fn"
)

// memoryPerRequestMB makes a soft limit of 640 MiB for the default largest request.
const memoryPerRequestMB = 20 << 20

// gcPercent lets the heap grow to five times what is live. That is only a few MiB between
// calls, so Go's default would collect several times in each call.
const gcPercent = 400

// serveCmd runs the composition function.
type serveCmd struct {
	policyFlags `embed:""`

	Debug              bool   `help:"Log each call." short:"d"`
	Network            string `default:"tcp" help:"The network to listen on."`
	Address            string `default:":9443" help:"The address to listen on for gRPC."`
	TLSCertsDir        string `env:"TLS_SERVER_CERTS_DIR" help:"The directory with tls.crt, tls.key and the clients' ca.crt." placeholder:"DIR"`
	Insecure           bool   `help:"Serve without TLS, even if there are certificates. For local use."`
	MaxRecvMessageSize int    `default:"32" help:"The largest request to accept, in MB. Above 32, the server may take more memory."`
	MetricsAddress     string `default:":8080" help:"The address of the Prometheus metrics. Empty turns them off."`
	HealthAddress      string `help:"An address for plain HTTP /healthz and /readyz, for the kubelet's probes." placeholder:"ADDRESS"`
}

// Validate is called by kong, which reports its error as bad usage.
func (c *serveCmd) Validate() error {
	// A protobuf message cannot reach 2 GiB.
	if c.MaxRecvMessageSize < 1 || c.MaxRecvMessageSize > 2047 {
		return errors.New("--max-recv-message-size must be from 1 to 2047 (MB)")
	}
	return nil
}

// Run serves until a signal ends ctx.
func (c *serveCmd) Run(ctx context.Context) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	// The server bounds what its calls hold, and this bounds their garbage.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryPerRequestMB * int64(max(c.MaxRecvMessageSize, 32)))
	}
	return fn.Server{
		Network:        c.Network,
		Address:        c.Address,
		TLSCertsDir:    c.TLSCertsDir,
		Insecure:       c.Insecure,
		MaxRequestSize: c.MaxRecvMessageSize << 20,
		MetricsAddress: c.MetricsAddress,
		HealthAddress:  c.HealthAddress,
		PolicyFile:     c.Policy,
		PolicyInline:   c.PolicyInline,
		Debug:          c.Debug,
	}.Serve(ctx)
}
