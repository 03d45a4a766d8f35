package serve

import (
	"context"

	"google.golang.org/grpc/stats"
)

// caller is one connection to the server.
type caller struct {
	// share is its part of the transit budget.
	share lanes
	// connected ends with the connection.
	connected  context.Context
	disconnect context.CancelFunc
}

type callerKey struct{}

// callerOf returns the caller of a call or a connection.
func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

// callerTracker is a stats.Handler, which is how gRPC tells of its connections.
type callerTracker struct{ limits *limits }

// TagConn gives a new connection its caller.
func (t callerTracker) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context {
	connected, disconnect := context.WithCancel(ctx) //nolint:gosec // HandleConn calls disconnect.
	return context.WithValue(ctx, callerKey{}, caller{t.limits.newShare(), connected, disconnect})
}

// HandleConn notes the end of a connection.
func (callerTracker) HandleConn(ctx context.Context, event stats.ConnStats) {
	if _, ended := event.(*stats.ConnEnd); ended {
		callerOf(ctx).disconnect()
	}
}

// TagRPC does nothing.
func (callerTracker) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }

// HandleRPC does nothing.
func (callerTracker) HandleRPC(context.Context, stats.RPCStats) {}
