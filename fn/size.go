package fn

import (
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	vtstructpb "github.com/planetscale/vtprotobuf/types/known/structpb"
	"google.golang.org/protobuf/proto"
)

// maxResponseSize is the most that Crossplane's gRPC client accepts.
const maxResponseSize = 4 << 20

// excess returns by how many bytes a response is over that limit, or 0.
func excess(rsp *fnv1.RunFunctionResponse) int {
	// An exact count is slow, and is needless while the objects are far below the limit.
	objects := (*vtstructpb.Struct)(rsp.GetContext()).SizeVT() + (*vtstructpb.Struct)(rsp.GetDesired().GetComposite().GetResource()).SizeVT()
	for _, resource := range rsp.GetDesired().GetResources() {
		objects += (*vtstructpb.Struct)(resource.GetResource()).SizeVT()
	}
	if objects < maxResponseSize/4 {
		return 0
	}
	return max(0, proto.Size(rsp)-maxResponseSize)
}
