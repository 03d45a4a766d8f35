package fn

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
)

// maxResponseSize is the most that Crossplane's gRPC client accepts.
const maxResponseSize = 4 << 20

// fits reports whether a response is within that limit.
func fits(rsp *fnv1.RunFunctionResponse) bool { return proto.Size(rsp) <= maxResponseSize }
