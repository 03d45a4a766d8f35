package process

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	fnv1beta1 "github.com/crossplane/function-sdk-go/proto/v1beta1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const stack = "apiVersion: pulumi.com/v1\nkind: Stack\nmetadata:\n  name: app\nspec:\n  stack: dev\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type server struct {
	*exec.Cmd
	address, metrics, probes string
	// log holds stdout and stderr. Read it only after Wait.
	log *bytes.Buffer
}

func startServer(t *testing.T, env []string, args ...string) server {
	s := server{address: tools.FreeAddress(t), metrics: tools.FreeAddress(t), probes: tools.FreeAddress(t)}
	s.Cmd = exec.CommandContext(t.Context(), tools.Product(t), append(args, "--address", s.address, "--metrics-address", s.metrics, "--health-address", s.probes)...)
	s.log = &bytes.Buffer{}
	s.Env, s.Stdout, s.Stderr = append(os.Environ(), env...), s.log, s.log
	must(0, s.Start())
	t.Cleanup(func() {
		_ = s.Wait() // The test's context has killed it.
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.log)
		}
	})
	awaitStatus(t, s.probes+"/readyz", http.StatusOK)
	awaitStatus(t, s.metrics+"/metrics", http.StatusOK)
	return s
}

// stop ends the server, and returns its log.
func (s server) stop(t *testing.T) string {
	must(0, s.Process.Signal(syscall.SIGTERM))
	if err := s.Wait(); err != nil {
		t.Errorf("the server ended with %v, want exit code 0", err)
	}
	return s.log.String()
}

func awaitStatus(t *testing.T, url string, want int) (body string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		rsp, err := http.Get("http://" + url)
		if err != nil {
			continue
		}
		data := must(io.ReadAll(rsp.Body))
		rsp.Body.Close()
		if rsp.StatusCode == want {
			return string(data)
		}
	}
	t.Fatalf("%s never answered %d", url, want)
	return ""
}

func (s server) dial(t *testing.T, creds credentials.TransportCredentials) *grpc.ClientConn {
	conn := must(grpc.NewClient(s.address, grpc.WithTransportCredentials(creds)))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func stackRequest(t *testing.T) *fnv1.RunFunctionRequest {
	return &fnv1.RunFunctionRequest{Desired: &fnv1.State{Resources: map[string]*fnv1.Resource{"app": {Resource: must(structpb.NewStruct(cases.Parse(t, stack)))}}}}
}

func run(ctx context.Context, conn *grpc.ClientConn, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return fnv1.NewFunctionRunnerServiceClient(conn).RunFunction(ctx, req)
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	ours, theirs := newAuthority(), newAuthority()
	// Crossplane passes no command, and names the directory in the environment.
	s := startServer(t, []string{"TLS_SERVER_CERTS_DIR=" + ours.serverDir(t)})
	for name, c := range map[string]struct {
		creds credentials.TransportCredentials
		want  codes.Code
	}{
		"a client certificate":  {ours.client(ours.issue()), codes.OK},
		"no certificate":        {ours.client(), codes.Unavailable},
		"a foreign certificate": {ours.client(theirs.issue()), codes.Unavailable},
		"no TLS":                {insecure.NewCredentials(), codes.Unavailable},
	} {
		if _, err := run(t.Context(), s.dial(t, c.creds), stackRequest(t)); status.Code(err) != c.want {
			t.Errorf("with %s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestNewCertificates(t *testing.T) {
	t.Parallel()
	old, renewed := newAuthority(), newAuthority()
	// The kubelet updates a mounted Secret by replacing one link.
	dir := filepath.Join(t.TempDir(), "data")
	mount := func(files string) {
		must(0, os.Symlink(files, dir+".new"))
		must(0, os.Rename(dir+".new", dir))
	}
	mount(old.serverDir(t))
	s := startServer(t, nil, "--tls-certs-dir", dir)
	expect := func(reason string, conn *grpc.ClientConn, want codes.Code) {
		t.Helper()
		if _, err := run(t.Context(), conn, stackRequest(t)); status.Code(err) != want {
			t.Errorf("%s\ngot %v, want %s", reason, err, want)
		}
	}
	connected := s.dial(t, old.client(old.issue()))
	expect("The first CA is trusted.", connected, codes.OK)
	expect("The next is not yet.", s.dial(t, old.client(renewed.issue())), codes.Unavailable)

	mount(renewed.serverDir(t))
	expect("Both sides use the new CA.", s.dial(t, renewed.client(renewed.issue())), codes.OK)
	expect("The old CA is no longer trusted.", s.dial(t, renewed.client(old.issue())), codes.Unavailable)
	expect("An open connection goes on.", connected, codes.OK)

	tools.WriteFile(t, filepath.Join(dir, "tls.key"), tools.ReadFile(t, filepath.Join(old.serverDir(t), "tls.key")))
	expect("Half-replaced files leave the last good ones in use.", s.dial(t, renewed.client(renewed.issue())), codes.OK)
	expect("They let no stranger in.", s.dial(t, renewed.client()), codes.Unavailable)
	if !strings.Contains(s.stop(t), "private key does not match") {
		t.Error("the log doesn't say what is wrong with the files")
	}
}

func TestServices(t *testing.T) {
	t.Parallel()
	s := startServer(t, nil, "serve", "--insecure", "--tls-certs-dir=/absent", "--debug", "--max-recv-message-size=1",
		"--policy-inline", "---\n"+cases.Policy("defaults: {storage: {request: 3Gi}}"))
	conn := s.dial(t, insecure.NewCredentials())

	beta := &fnv1beta1.RunFunctionRequest{Desired: &fnv1beta1.State{Resources: map[string]*fnv1beta1.Resource{"app": {Resource: must(structpb.NewStruct(cases.Parse(t, stack)))}}}}
	for version, desired := range map[string]string{
		"v1":      must(run(t.Context(), conn, stackRequest(t))).GetDesired().String(),
		"v1beta1": must(fnv1beta1.NewFunctionRunnerServiceClient(conn).RunFunction(t.Context(), beta)).GetDesired().String(),
	} {
		if !strings.Contains(desired, `"3Gi"`) {
			t.Errorf("%s: the server's policy is not applied: %s", version, desired)
		}
	}
	if got := must(healthv1.NewHealthClient(conn).Check(t.Context(), &healthv1.HealthCheckRequest{})); got.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		t.Errorf("the health service says %v", got)
	}
	metrics := awaitStatus(t, s.metrics+"/metrics", http.StatusOK)
	for _, line := range []string{
		`grpc_server_handled_total{grpc_code="OK",grpc_method="RunFunction",grpc_service="apiextensions.fn.proto.v1.FunctionRunnerService",grpc_type="unary"} 1`,
		`grpc_server_handled_total{grpc_code="OK",grpc_method="RunFunction",grpc_service="apiextensions.fn.proto.v1beta1.FunctionRunnerService",grpc_type="unary"} 1`,
		`function_workspace_defaults_workspaces_total{outcome="applied"} 2`,
		`function_workspace_defaults_workspaces_total{outcome="held"} 0`,
	} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("the metrics lack %s:\n%s", line, metrics)
		}
	}
	_, err := run(t.Context(), conn, &fnv1.RunFunctionRequest{Meta: &fnv1.RequestMeta{Tag: strings.Repeat("a", 1<<20)}})
	if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "vs. 1048576") {
		t.Errorf("a request over the limit gave %v", err)
	}
	if log := s.stop(t); !strings.Contains(log, "raise --max-recv-message-size") {
		t.Error("the log doesn't name the flag")
	}
}

func TestLargeRequest(t *testing.T) {
	t.Parallel()
	conn := startServer(t, nil, "--insecure").dial(t, insecure.NewCredentials())
	req := stackRequest(t)
	req.Observed = &fnv1.State{Composite: &fnv1.Resource{ConnectionDetails: map[string][]byte{"a": make([]byte, 11<<20)}}}
	if _, err := run(t.Context(), conn, req); err != nil {
		t.Errorf("a request of 11 MB, as seen in the field, gave %v", err)
	}
}

func TestSIGTERMDuringACall(t *testing.T) {
	t.Parallel()
	s := startServer(t, nil, "--insecure")
	conn := s.dial(t, insecure.NewCredentials())
	// Open a call but hold its request back. Once a later call on the same
	// connection has ended, the server has this one.
	call := must(conn.NewStream(t.Context(), &grpc.StreamDesc{}, fnv1.FunctionRunnerService_RunFunction_FullMethodName))
	must(run(t.Context(), conn, stackRequest(t)))

	must(0, s.Process.Signal(syscall.SIGTERM))
	awaitStatus(t, s.probes+"/readyz", http.StatusServiceUnavailable)

	var rsp fnv1.RunFunctionResponse
	must(0, call.SendMsg(stackRequest(t)))
	if err := call.RecvMsg(&rsp); err != nil || !strings.Contains(rsp.GetDesired().String(), `"4Gi"`) {
		t.Errorf("the call under way gave %v, %v", &rsp, err)
	}
	if err := s.Wait(); err != nil {
		t.Errorf("the server ended with %v, want exit code 0", err)
	}
}

func TestSIGTERMWithSilentConnections(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"without TLS": {"--insecure"},
		"with TLS":    {"--tls-certs-dir", newAuthority().serverDir(t)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t, nil, args...)
			for _, address := range []string{s.address, s.metrics, s.probes} {
				silent := must(net.Dial("tcp", address))
				defer silent.Close()
			}
			// Once a later connection has had any answer, the server has accepted the silent one.
			_, _ = run(t.Context(), s.dial(t, insecure.NewCredentials()), stackRequest(t))

			// This is the kubelet's part, with twice its grace for a busy machine.
			defer time.AfterFunc(time.Minute, func() { _ = s.Process.Kill() }).Stop()
			if strings.Contains(s.stop(t), "Cutting off") {
				t.Error("a silent connection used up the time for draining")
			}
		})
	}
}

func TestGCPercent(t *testing.T) {
	t.Parallel()
	for variable, want := range map[string]string{"": "400", "50": "50"} {
		s := startServer(t, []string{"GOGC=" + variable}, "--insecure")
		if !strings.Contains(awaitStatus(t, s.metrics+"/metrics", http.StatusOK), "go_gc_gogc_percent "+want+"\n") {
			t.Errorf("with GOGC=%s, the metrics lack a percentage of %s", variable, want)
		}
	}
}

func TestSoftMemoryLimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		reason, variable, flag string
		wantMiB                float64
	}{
		{"The default suits a pod of 1Gi.", "", "32", 640},
		{"Larger requests get more.", "", "64", 1280},
		{"Smaller ones get no less, as more of them run at once.", "", "4", 640},
		{"The owner's limit wins.", "300MiB", "32", 300},
	} {
		s := startServer(t, []string{"GOMEMLIMIT=" + c.variable}, "--insecure", "--max-recv-message-size", c.flag)
		want := fmt.Sprintf("go_gc_gomemlimit_bytes %g\n", c.wantMiB*(1<<20))
		if !strings.Contains(awaitStatus(t, s.metrics+"/metrics", http.StatusOK), want) {
			t.Errorf("%s\nthe metrics lack %s", c.reason, want)
		}
	}
}
