package serve

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	fnv1beta1 "github.com/crossplane/function-sdk-go/proto/v1beta1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// service hands calls to the function. It stands in for the generated handlers,
// which read and decode every request at once, however many and however large.
type service struct {
	function fnv1.FunctionRunnerServiceServer
	log      logging.Logger
	limits   *limits
	// measure records a call in the metrics.
	measure grpc.UnaryServerInterceptor
}

// register serves v1, and v1beta1 for Crossplane up to 1.16. Their messages are
// the same on the wire, and so are a unary call and a stream of one message.
func (s service) register(server *grpc.Server) {
	for _, desc := range []grpc.ServiceDesc{fnv1.FunctionRunnerService_ServiceDesc, fnv1beta1.FunctionRunnerService_ServiceDesc} {
		desc.Methods = nil
		desc.Streams = []grpc.StreamDesc{{StreamName: "RunFunction", Handler: s.handle}}
		server.RegisterService(&desc, nil)
	}
}

// handle measures a call as the unary one that it is.
func (s service) handle(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	_, err := s.measure(stream.Context(), nil, &grpc.UnaryServerInfo{FullMethod: method},
		func(ctx context.Context, _ any) (any, error) { return nil, s.call(ctx, stream) })
	return err
}

// call reads a request, answers it and sends the response, each when there is memory for it.
func (s service) call(ctx context.Context, stream grpc.ServerStream) error {
	size, read, err := nextRequest(stream, s.limits.maxSize)
	if err != nil {
		return err
	}
	from := callerOf(ctx)
	endTransit, err := s.limits.awaitTransit(ctx, from.share, size)
	if err != nil {
		return err
	}
	response, err := s.answer(ctx, read)
	if err != nil {
		endTransit()
		return err
	}
	return send(from.connected, stream, response, endTransit)
}

// answer returns the function's encoded response to the request that read gives.
func (s service) answer(ctx context.Context, read readFunc) (_ []byte, err error) {
	defer s.recoverPanic(&err)
	frames, err := read()
	if err != nil {
		return nil, err
	}
	endWork, err := s.limits.work.take(ctx, frames.Len())
	if err != nil {
		frames.Free()
		return nil, err
	}
	defer endWork()

	req, err := s.decode(ctx, frames)
	if err != nil {
		return nil, err
	}
	rsp, err := s.function.RunFunction(ctx, req)
	if err != nil {
		return nil, err
	}
	response, err := proto.Marshal(rsp)
	if err != nil {
		return nil, status.Errorf(codes.Internal, "cannot encode the response: %v", err)
	}
	return response, nil
}

// decode makes a request from its frames, and gives their memory back to gRPC.
func (s service) decode(ctx context.Context, frames mem.BufferSlice) (*fnv1.RunFunctionRequest, error) {
	data := frames.MaterializeToBuffer(mem.DefaultBufferPool())
	frames.Free()
	defer data.Free()
	if err := s.limits.checkValues(data.ReadOnlyData()); err != nil {
		return nil, err
	}
	req := &fnv1.RunFunctionRequest{}
	if err := proto.Unmarshal(data.ReadOnlyData(), req); err != nil {
		return nil, unreadable(ctx, err)
	}
	return req, nil
}

// unreadable tells a caller that gave up from a request that is broken.
func unreadable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	return status.Errorf(codes.Internal, "cannot read the request: %v", err)
}

// recoverPanic turns a panic into one call's error, so that other composites go on.
func (s service) recoverPanic(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	s.log.Info("Recovered from a panic", "panic", report.Escape(fmt.Sprint(cause)), "stack", string(debug.Stack()))
	*err = status.Error(codes.Internal, "internal error in function-workspace-defaults; its log has the details, please report it")
}
