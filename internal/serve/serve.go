// Package serve runs a composition function's gRPC server. The SDK's own server
// doesn't finish its calls on shutdown, survive a panic, bound its memory or take up
// new certificates.
package serve

import (
	"context"
	"net"
	"time"

	"github.com/crossplane/function-sdk-go/errors"
	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	grpcprometheus "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
)

// drainTimeout ends a drain before the kubelet's default grace of 30s does. Tests shorten it.
var drainTimeout = 25 * time.Second

const (
	// handshakeTimeout is how long a new connection may stay silent. gRPC waits
	// for such connections before it starts to drain the others.
	handshakeTimeout = 10 * time.Second
	// callsPerConnection bounds the requests that wait in our memory. Crossplane has
	// one connection to us, and keeps further calls back until one ends.
	callsPerConnection = 8
)

// Server serves one function.
type Server struct {
	Function fnv1.FunctionRunnerServiceServer
	// Metrics are the function's own.
	Metrics prometheus.Collector
	Log     logging.Logger

	// These are as in fn.Server.
	Network, Address              string
	Credentials                   credentials.TransportCredentials
	MaxRequestSize                int
	MetricsAddress, HealthAddress string
}

// Run answers calls until ctx ends, and then finishes those under way.
func (s Server) Run(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, s.Network, s.Address)
	if err != nil {
		return errors.Errorf("cannot listen: %w; choose another --address", err)
	}
	defer listener.Close()

	metrics := grpcprometheus.NewServerMetrics(grpcprometheus.WithServerHandlingTimeHistogram())
	server := grpc.NewServer(
		grpc.Creds(s.Credentials),
		grpc.MaxRecvMsgSize(s.MaxRequestSize),
		grpc.MaxConcurrentStreams(callsPerConnection),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.UnaryInterceptor(metrics.UnaryServerInterceptor()),
	)
	calls := service{function: s.Function, log: s.Log, work: semaphore.NewWeighted(workBudget), measure: metrics.UnaryServerInterceptor()}
	calls.register(server)
	checks := health.NewServer()
	for name := range server.GetServiceInfo() {
		checks.SetServingStatus(name, healthv1.HealthCheckResponse_SERVING)
	}
	healthv1.RegisterHealthServer(server, checks)
	reflection.Register(server)
	metrics.InitializeMetrics(server)

	stopProbes, err := serveHTTP(ctx, s.HealthAddress, probeHandler(ctx))
	if err != nil {
		return errors.Errorf("cannot serve probes: %w; choose another --health-address", err)
	}
	defer stopProbes()
	// Tenants' reconciles matter more than metrics, so a taken port is no reason to stop.
	stopMetrics, err := serveHTTP(ctx, s.MetricsAddress, metricsHandler(metrics, s.Metrics))
	if err != nil {
		s.Log.Info("Cannot serve metrics; choose another --metrics-address", "error", err.Error())
	} else {
		defer stopMetrics()
	}

	s.Log.Info("Listening", "address", listener.Addr().String(), "insecure", s.Credentials.Info().SecurityProtocol != "tls")
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err := <-served:
		return errors.Wrap(err, "cannot serve")
	case <-ctx.Done():
	}

	s.Log.Info("Draining")
	checks.Shutdown()
	drained := make(chan struct{})
	go func() {
		server.GracefulStop()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(drainTimeout):
		s.Log.Info("Cutting off the calls that are still under way")
		go server.Stop() // It too can wait for a connection or a call.
	}
	return nil
}
