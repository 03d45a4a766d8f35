package serve

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// patience is how long a test waits for what should happen at once.
const patience = time.Minute

// standIn is a function that panics or waits if a request's tag says so.
type standIn struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	waiting, proceed chan struct{}
}

func (f *standIn) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	switch req.GetMeta().GetTag() {
	case "panic":
		panic("a bug")
	case "wait":
		f.waiting <- struct{}{}
		<-f.proceed
	}
	return &fnv1.RunFunctionResponse{}, nil
}

// fixture is a running server and a connection to it.
type fixture struct {
	*standIn
	conn  *grpc.ClientConn
	stop  context.CancelFunc
	ended chan error
}

func start(t *testing.T) fixture {
	f := fixture{standIn: &standIn{waiting: make(chan struct{}, 2*callsPerConnection), proceed: make(chan struct{})}, ended: make(chan error, 1)}
	server := Server{
		Function: f.standIn, Log: logging.NewNopLogger(), Metrics: prometheus.NewCounter(prometheus.CounterOpts{Name: "unused"}),
		Network: "tcp", Address: tools.FreeAddress(t), Credentials: insecure.NewCredentials(), MaxRequestSize: 32 << 20,
	}
	f.conn = dial(t, server.Address)
	ctx, stop := context.WithCancel(t.Context())
	f.stop = stop
	done := make(chan struct{})
	go func() {
		f.ended <- server.Run(ctx)
		close(done)
	}()
	t.Cleanup(func() {
		close(f.proceed)
		f.conn.Close()
		<-done
	})
	return f
}

func dial(t *testing.T, address string) *grpc.ClientConn {
	conn, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second}, MinConnectTimeout: patience}),
	)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// call sends any message as the request, and gives the answer on a channel.
func (f fixture) call(ctx context.Context, req proto.Message) <-chan error {
	answer := make(chan error, 1)
	go func() {
		answer <- f.conn.Invoke(ctx, fnv1.FunctionRunnerService_RunFunction_FullMethodName, req, &emptypb.Empty{})
	}()
	return answer
}

// request has a tag, and a little more than size bytes.
func request(tag string, size int) *fnv1.RunFunctionRequest {
	return &fnv1.RunFunctionRequest{
		Meta:     &fnv1.RequestMeta{Tag: tag},
		Observed: &fnv1.State{Composite: &fnv1.Resource{ConnectionDetails: map[string][]byte{"a": make([]byte, size)}}},
	}
}

// raw is a message that is sent as the given bytes.
func raw(data []byte) proto.Message {
	message := &emptypb.Empty{}
	message.ProtoReflect().SetUnknown(data)
	return message
}

func await[T any](t *testing.T, what string, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(patience):
		t.Fatalf("still waiting for %s", what)
		panic("unreachable")
	}
}

func TestBadCallFailsAlone(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		reason  string
		req     proto.Message
		code    codes.Code
		message string
	}{
		{"A panic fails its call.", request("panic", workBudget), codes.Internal, "please report it"},
		{"So do bytes that are no message.", raw([]byte{0xff}), codes.Internal, "invalid wire-format"},
		{"And a message that is no request.", wrapperspb.Bytes([]byte{0xff}), codes.Internal, "cannot read the request"},
		{"A request over the limit is told the limit.", request("", 32<<20), codes.ResourceExhausted, "vs. 33554432"},
		{"An empty request is a request.", raw(nil), codes.OK, ""},
		{"No failed call has kept its turn.", request("", 31<<20), codes.OK, ""},
	} {
		got := status.Convert(await(t, "an answer", f.call(t.Context(), c.req)))
		if got.Code() != c.code || !strings.Contains(got.Message(), c.message) {
			t.Errorf("%s\ngot %v, want %s with %q", c.reason, got, c.code, c.message)
		}
	}
}

func TestCallsWaitForTheirTurn(t *testing.T) {
	for name, c := range map[string]struct{ size, atOnce int }{
		"as many as fit the budget": {workBudget/3 - 100, 3},
		"a larger one alone":        {workBudget + 1, 1},
		"a connection's small ones": {0, callsPerConnection},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			var answers []<-chan error
			for range c.atOnce + 1 {
				answers = append(answers, f.call(t.Context(), request("wait", c.size)))
			}
			for range c.atOnce {
				await(t, "a call to start", f.waiting)
			}

			impatient, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			if err := await(t, "the deadline", f.call(impatient, request("", c.size))); status.Code(err) != codes.DeadlineExceeded {
				t.Errorf("a call that should have waited gave %v", err)
			}
			if len(f.waiting) > 0 {
				t.Fatalf("more than %d calls ran at once", c.atOnce)
			}

			for range answers {
				f.proceed <- struct{}{}
			}
			for _, answer := range answers {
				if err := await(t, "an answer", answer); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestNothingOutlastsTheDrain(t *testing.T) {
	before := drainTimeout
	drainTimeout = 100 * time.Millisecond
	t.Cleanup(func() { drainTimeout = before })

	f := start(t)
	stuck := f.call(t.Context(), request("wait", 0))
	await(t, "the call to start", f.waiting)
	silent, err := net.Dial("tcp", f.conn.Target())
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()

	f.stop()
	if err := await(t, "the server to end", f.ended); err != nil {
		t.Errorf("the server ended with %v", err)
	}
	if err := await(t, "the call to be cut off", stuck); status.Code(err) != codes.Unavailable {
		t.Errorf("the call gave %v, want Unavailable", err)
	}
}
