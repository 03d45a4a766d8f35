//go:build bench

package bench

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// benchMemory makes large calls all at once, as Crossplane does when it starts.
func benchMemory(b *testing.B, r report) {
	if runtime.GOOS != "linux" {
		b.Skip("only Linux tells a running process's peak memory")
	}
	const target = 1 << 30 // The example pod's limit.
	for _, c := range []struct{ calls, bytes, connections int }{
		{100, 1 << 20, 1},
		{10, 11 << 20, 1},
		// Crossplane has one connection. With one for each call, nothing waits on the caller's side.
		{100, 1 << 20, 100},
		{10, 11 << 20, 10},
	} {
		server, address := tools.StartFunction(b, tools.ProductName)
		var clients []client
		for range c.connections {
			clients = append(clients, dial(b, address))
		}
		req := clients[0].requestOfSize(c.bytes)
		want := proto.Size(clients[0].expect(req, "Applied"))
		encoded := encode(b, req)

		start := time.Now()
		var calls errgroup.Group
		for i := range c.calls {
			calls.Go(func() error {
				var rsp emptypb.Empty
				err := clients[i%c.connections].conn.Invoke(b.Context(), fnv1.FunctionRunnerService_RunFunction_FullMethodName, encoded, &rsp)
				if err == nil && proto.Size(&rsp) != want {
					return fmt.Errorf("its response has %d bytes, and that of a lone call %d", proto.Size(&rsp), want)
				}
				return err
			})
		}
		if err := calls.Wait(); err != nil {
			b.Fatalf("a call failed: %v", err)
		}
		elapsed, peak := time.Since(start), peakBytes(b, server.PID())
		server.Stop(b)
		work := fmt.Sprintf("%d calls of %s at once, connections: %d", c.calls, mebibytes(int64(proto.Size(req))), c.connections)
		r.row(work, mebibytes(peak), "answered in "+millis(elapsed), "peak memory", "under "+mebibytes(target), peak < target)
	}
}

// requestOfSize returns a steady request with as many Stacks as make at least size bytes.
func (c client) requestOfSize(size int) *fnv1.RunFunctionRequest {
	each := proto.Size(c.steadyRequest(stacks(2), "", "")) - proto.Size(c.steadyRequest(stacks(1), "", ""))
	return c.steadyRequest(stacks(size/each+1), "", "")
}

// encode returns a message that is sent as req is, so that the callers don't compete for the cores.
func encode(b *testing.B, req proto.Message) proto.Message {
	data, err := proto.Marshal(req)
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
