//go:build bench

package bench

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// benchMemory sends large requests all at once, and small ones beside them.
func benchMemory(b *testing.B, r report) {
	if runtime.GOOS != "linux" {
		b.Skip("only Linux tells a running process's peak memory")
	}
	const target = 1 << 30 // The example pod's limit.
	nested := map[string]any{}
	for range 10 {
		nested = map[string]any{"a": nested}
	}
	text := strings.Repeat("a", 1<<10)
	live := asObserved(b, "service-0", cluster.Parse(b, []byte(stack(0)))[0].Object)

	for _, c := range []struct {
		shape          string
		item           any
		callers, bytes int
		mayBeRefused   bool
		// readAfter is how long each caller leaves its response unread.
		readAfter time.Duration
	}{
		{shape: "strings", item: text, callers: 8, bytes: 30 << 20},
		{shape: "strings", item: text, callers: 50, bytes: 30 << 20},
		{shape: "strings, read slowly", item: text, callers: 40, bytes: 30 << 20, readAfter: 2 * time.Second},
		{shape: "numbers", item: 1, callers: 8, bytes: 30 << 20},
		{shape: "live Stacks", item: live, callers: 8, bytes: 30 << 20},
		{shape: "empty objects", item: map[string]any{}, callers: 50, bytes: 1 << 20},
		{shape: "empty objects", item: map[string]any{}, callers: 8, bytes: 30 << 20, mayBeRefused: true},
		// Objects cost the most, and these are just within the limit on values.
		{shape: "nested objects", item: nested, callers: 8, bytes: 11 << 20},
		{shape: "live Stacks, read slowly", item: live, callers: 8, bytes: 30 << 20, readAfter: 2 * time.Second},
	} {
		server, address := tools.StartFunction(b, tools.ProductName)
		function := dial(b, address)
		large, small := listRequest(b, c.item, c.bytes), function.timer(function.steadyRequest(stacks(3), "", ""))
		var callers errgroup.Group
		for range c.callers {
			// The server gives each connection a share of its memory, so one each is the worst case.
			caller := dial(b, address)
			callers.Go(func() error { return caller.callAndReadAfter(large, c.readAfter) })
		}
		start, done := time.Now(), make(chan error, 1)
		go func() { done <- callers.Wait() }()
		beside := []time.Duration{small()}
		for len(done) == 0 {
			time.Sleep(20 * time.Millisecond)
			beside = append(beside, small())
		}
		slices.Sort(beside)

		outcome := fmt.Sprintf("answered in %.1f s", time.Since(start).Seconds())
		err := <-done
		if c.mayBeRefused && status.Code(err) == codes.ResourceExhausted {
			outcome = "refused"
		} else if err != nil {
			b.Fatalf("a request of %s failed: %v", c.shape, err)
		}
		peak := peakBytes(b, server.PID())
		server.Stop(b)
		r.row(fmt.Sprintf("%d callers with %s of %s, %s", c.callers, mebibytes(int64(c.bytes)), c.shape, outcome), mebibytes(peak),
			"small calls meanwhile "+millis(beside[len(beside)/2]), "peak memory", "under "+mebibytes(target), peak < target)
	}
}

// callAndReadAfter makes a call, and pauses between the start of the response and reading it.
func (c client) callAndReadAfter(req proto.Message, pause time.Duration) error {
	stream, err := c.conn.NewStream(c.b.Context(), &grpc.StreamDesc{}, fnv1.FunctionRunnerService_RunFunction_FullMethodName, grpc.MaxCallRecvMsgSize(64<<20))
	if err != nil {
		return err
	}
	if err := stream.SendMsg(req); err != nil {
		return err
	}
	if _, err := stream.Header(); err != nil {
		return err
	}
	time.Sleep(pause)
	return stream.RecvMsg(&emptypb.Empty{})
}

// listRequest returns a request of about size bytes, whose Stack has a list of one
// item over and over. It is encoded already, so that many callers can send it at once.
func listRequest(b *testing.B, item any, size int) proto.Message {
	list, err := structpb.NewList([]any{item})
	if err != nil {
		b.Fatal(err)
	}
	list.Values = slices.Repeat(list.GetValues(), size/proto.Size(list))
	resource := toStruct(b, cluster.Parse(b, []byte(stack(0)))[0].Object)
	resource.GetFields()["spec"].GetStructValue().GetFields()["config"].GetStructValue().Fields["service:list"] = structpb.NewListValue(list)
	data, err := proto.Marshal(&fnv1.RunFunctionRequest{Desired: &fnv1.State{Resources: map[string]*fnv1.Resource{"large": {Resource: resource}}}})
	if err != nil {
		b.Fatal(err)
	}
	encoded := &emptypb.Empty{}
	encoded.ProtoReflect().SetUnknown(data)
	return encoded
}

// peakBytes returns the most memory that a running process has had resident.
func peakBytes(b *testing.B, pid int) int64 {
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(tools.ReadFile(b, fmt.Sprintf("/proc/%d/status", pid)))
	kibibytes, err := strconv.ParseInt(string(match[1]), 10, 64)
	if err != nil {
		b.Fatal(err)
	}
	return kibibytes << 10
}
