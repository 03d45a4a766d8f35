package serve

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	fnv1beta1 "github.com/crossplane/function-sdk-go/proto/v1beta1"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// workBudget is the total size of the requests that are decoded at once, which makes
// each about ten times as large. A larger request runs alone.
const workBudget = 16 << 20

// service hands calls to the function. It takes the place of the generated handlers,
// which decode every request as it arrives, however many and however large.
type service struct {
	function fnv1.FunctionRunnerServiceServer
	log      logging.Logger
	// work holds what is left of workBudget.
	work *semaphore.Weighted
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

// call reads a request, waits until there is memory to decode it, and answers it.
func (s service) call(ctx context.Context, stream grpc.ServerStream) (err error) {
	defer s.recoverPanic(&err)
	encoded, err := s.receive(stream)
	if err != nil {
		return err
	}
	share := int64(min(len(encoded), workBudget))
	if err := s.work.Acquire(ctx, share); err != nil {
		return status.FromContextError(err).Err()
	}
	defer s.work.Release(share)

	req := &fnv1.RunFunctionRequest{}
	if err := proto.Unmarshal(encoded, req); err != nil {
		return status.Errorf(codes.Internal, "cannot read the request: %v", err)
	}
	rsp, err := s.function.RunFunction(ctx, req)
	if err != nil {
		return err
	}
	return stream.SendMsg(rsp)
}

// receive returns a call's request, still encoded.
func (s service) receive(stream grpc.ServerStream) ([]byte, error) {
	// A message without fields keeps all that it is given as unknown bytes.
	var message emptypb.Empty
	err := stream.RecvMsg(&message)
	if status.Code(err) == codes.ResourceExhausted {
		// gRPC has answered the caller already, in its own words.
		s.log.Info("Refused a request; raise --max-recv-message-size", "error", err.Error())
	}
	return message.ProtoReflect().GetUnknown(), err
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
