package serve

import (
	"context"
	"net"
	"runtime"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

// begin sends a request, and leaves its response unread.
func begin(ctx context.Context, t *testing.T, conn *grpc.ClientConn, req *fnv1.RunFunctionRequest) grpc.ClientStream {
	t.Helper()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{}, fnv1.FunctionRunnerService_RunFunction_FullMethodName)
	if err == nil {
		err = stream.SendMsg(req)
	}
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

// freezingConn stands in for a process that freezes once it has written some bytes.
type freezingConn struct {
	net.Conn

	left   int
	frozen chan<- struct{}
	thawed <-chan struct{}
}

func (c *freezingConn) Write(data []byte) (int, error) {
	c.left -= len(data)
	if c.left < 0 {
		close(c.frozen)
		<-c.thawed
		return 0, net.ErrClosed
	}
	return c.Conn.Write(data)
}

func TestAFrozenCallerHoldsUpNoOther(t *testing.T) {
	for name, size := range map[string]int{"Small": 450 << 10, "Large": largeWork} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			if err := await(t, "the server", f.call(t.Context(), request("", 0))); err != nil {
				t.Fatal(err)
			}
			const uploads = 8
			frozen := make(chan struct{})
			conn := dial(t, f.conn.Target(), grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
				// It can get this far only if the server has begun to read.
				return &freezingConn{conn, (uploads + 2) * streamWindow, frozen, t.Context().Done()}, err
			}))
			for range uploads {
				begin(t.Context(), t, conn, request("", size))
			}
			await(t, "the caller to freeze", frozen)

			// The server's pings would find the frozen caller, but only after this deadline.
			ctx, cancel := context.WithTimeout(t.Context(), pingInterval)
			defer cancel()
			if err := await(t, "another caller's answer", f.call(ctx, request("", size))); err != nil {
				t.Errorf("another caller got %v", err)
			}
		})
	}
}

func TestUnreadResponsesKeepTheirMemory(t *testing.T) {
	type unread struct {
		conn   *grpc.ClientConn
		stream grpc.ClientStream
		cancel context.CancelFunc
	}
	large := request("echo", 30<<20)
	for name, end := range map[string]func(unread) error{
		"UntilRead":         func(u unread) error { return u.stream.RecvMsg(&emptypb.Empty{}) },
		"UntilCancelled":    func(u unread) error { u.cancel(); return nil },
		"UntilDisconnected": func(u unread) error { return u.conn.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			var last unread
			for range largeCallers {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				conn := dial(t, f.conn.Target())
				last = unread{conn, begin(ctx, t, conn, large), cancel}
				if _, err := last.stream.Header(); err != nil {
					t.Fatal(err)
				}
			}

			impatient, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			if err := await(t, "the deadline", f.call(impatient, request("", largeWork))); status.Code(err) != codes.DeadlineExceeded {
				t.Errorf("a large call that should have waited gave %v", err)
			}
			if err := await(t, "a small call", f.call(t.Context(), request("", 100))); err != nil {
				t.Errorf("a small call gave %v", err)
			}
			if err := end(last); err != nil {
				t.Fatal(err)
			}
			if err := await(t, "a large call", f.call(t.Context(), request("", largeWork))); err != nil {
				t.Errorf("a large call gave %v", err)
			}
		})
	}
}

// droppingStream stands in for gRPC when it loses a response without a word.
type droppingStream struct{ grpc.ServerStream }

func (droppingStream) SendMsg(any) error { return nil }

func TestADroppedResponseGivesItsMemoryBack(t *testing.T) {
	done := make(chan struct{}, 1)
	if err := send(t.Context(), droppingStream{}, make([]byte, smallRequest), func() { done <- struct{}{} }); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	await(t, "the memory", done)
}

// publicStream stands in for a later gRPC, whose transport stream has only its public methods.
type publicStream struct{ grpc.ServerStream }

func (s publicStream) Context() context.Context {
	ctx := s.ServerStream.Context()
	return grpc.NewContextWithServerTransportStream(ctx, struct{ grpc.ServerTransportStream }{grpc.ServerTransportStreamFromContext(ctx)})
}

func TestServingWithOnlyPublicMethods(t *testing.T) {
	f := startWith(t, func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		return handle(service, publicStream{stream})
	})
	client := fnv1.NewFunctionRunnerServiceClient(f.conn)
	for _, c := range []struct {
		size, wantSize int
		want           codes.Code
	}{{1, 1, codes.OK}, {33 << 20, 0, codes.ResourceExhausted}, {largeWork, largeWork, codes.OK}, {2, 2, codes.OK}} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		rsp, err := client.RunFunction(ctx, request("echo", c.size))
		cancel()
		got := len(rsp.GetDesired().GetComposite().GetConnectionDetails()["a"])
		if status.Code(err) != c.want || got != c.wantSize {
			t.Errorf("a request of %d bytes gave %d bytes and %v, want %d and %s", c.size, got, err, c.wantSize, c.want)
		}
	}
}
