package fn

import (
	"context"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	fnv1beta1 "github.com/crossplane/function-sdk-go/proto/v1beta1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// runner turns an encoded RunFunctionRequest into an encoded RunFunctionResponse.
type runner func(message) ([]byte, error)

// register serves both versions of the function service, which have the same encoding.
func register(server *grpc.Server, run runner) {
	for _, service := range []grpc.ServiceDesc{fnv1.FunctionRunnerService_ServiceDesc, fnv1beta1.FunctionRunnerService_ServiceDesc} {
		info := &grpc.UnaryServerInfo{FullMethod: "/" + service.ServiceName + "/RunFunction"}
		service.Methods = []grpc.MethodDesc{{
			MethodName: "RunFunction",
			Handler: func(_ any, ctx context.Context, receive func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
				// An Empty keeps every field as it came, and sends it so.
				in, out := &emptypb.Empty{}, &emptypb.Empty{}
				if err := receive(in); err != nil {
					return nil, err
				}
				return intercept(ctx, in, info, func(context.Context, any) (any, error) {
					encoded, err := run(message(in.ProtoReflect().GetUnknown()))
					out.ProtoReflect().SetUnknown(encoded)
					return out, err
				})
			},
		}}
		server.RegisterService(&service, nil)
	}
}

// The field numbers that we read before decoding.
const (
	desiredField   protowire.Number = 3 // RunFunctionRequest.desired
	contextField   protowire.Number = 5 // RunFunctionRequest.context
	observedField  protowire.Number = 2 // RunFunctionRequest.observed
	compositeField protowire.Number = 1 // State.composite
	resourcesField protowire.Number = 2 // State.resources
	resourceField  protowire.Number = 1 // Resource.resource
)

// request is a RunFunctionRequest whose observed state stays encoded. That is
// most of a request, and we read a few fields of it at most: decoding it would
// take longer than everything else that we do.
type request struct {
	*fnv1.RunFunctionRequest

	composite object.Node
	observed  map[string]message
	// passedOnSize is the encoded size of the desired state and context.
	passedOnSize int
}

func decodeRequest(encoded message) (request, error) {
	req := request{RunFunctionRequest: &fnv1.RunFunctionRequest{}, observed: map[string]message{}}
	for f := range encoded.fields() {
		if f.number == desiredField || f.number == contextField {
			req.passedOnSize += len(f.whole)
		}
		if f.number != observedField {
			if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(f.whole, req.RunFunctionRequest); err != nil {
				return req, status.Errorf(codes.InvalidArgument, "cannot decode the request: %v", err)
			}
			continue
		}
		req.composite = viewStruct(f.value.get(compositeField).get(resourceField))
		for name, resource := range f.value.entries(resourcesField) {
			req.observed[string(name)] = resource
		}
	}
	return req, nil
}

// live returns the observed resource of that name, or nil.
func (r request) live(name string) object.Node {
	return viewStruct(r.observed[name].get(resourceField))
}
