package fn

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	vtstructpb "github.com/planetscale/vtprotobuf/types/known/structpb"
	"google.golang.org/protobuf/proto"
)

// maxResponseSize is the most that Crossplane's gRPC client accepts.
const maxResponseSize = 4 << 20

// fits reports whether a response is within that limit.
func fits(rsp *fnv1.RunFunctionResponse) bool {
	// An exact count is slow, and is needless while the contents are far below the limit.
	contents := (*vtstructpb.Struct)(rsp.GetContext()).SizeVT() + contentSize(rsp.GetDesired().GetComposite())
	for name, resource := range rsp.GetDesired().GetResources() {
		contents += len(name) + contentSize(resource)
	}
	return contents < maxResponseSize/4 || proto.Size(rsp) <= maxResponseSize
}

// contentSize returns the bytes of a resource's object and connection details.
func contentSize(resource *fnv1.Resource) int {
	size := (*vtstructpb.Struct)(resource.GetResource()).SizeVT()
	for key, value := range resource.GetConnectionDetails() {
		size += len(key) + len(value)
	}
	return size
}
