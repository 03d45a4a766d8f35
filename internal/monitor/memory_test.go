package monitor

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/check"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

// changingFleet serves evicted workspaces and a node whose every name holds the generation.
func changingFleet(t *testing.T, generation *atomic.Int32) *fleet.Server {
	const placeholder = "generation-x"
	template, server := fleet.NewServer(t), fleet.NewServer(t)
	node := fleet.Node(placeholder, fleet.GiB(100), fleet.GiB(90))
	server.StartKubelet(node)
	template.AddNode(node, fleet.GiB(80))
	for i := range 4 {
		stack := fleet.Decorated(fleet.Stack(t, placeholder, fmt.Sprint(placeholder, "-", i), ""), fleet.Policy(t, ""))
		pod := fleet.PodOf(t, stack, node.Name)
		template.Add(stack, fleet.EvictionEvent(pod, `Usage of EmptyDir volume "share" exceeds the limit "6Gi". `))
		template.Run(pod, fleet.Use{Volume: fleet.GiB(5)})
	}
	server.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		answer := httptest.NewRecorder()
		template.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		fmt.Fprint(w, strings.ReplaceAll(answer.Body.String(), placeholder, fmt.Sprint("generation-", generation.Load())))
		return true
	}
	return server
}

func TestMemoryStaysLevel(t *testing.T) {
	const warmUp, samples = 100, 1000
	// Keeping 64 bytes for each workspace that has gone would pass this.
	const allowance = 200 << 10
	var generation atomic.Int32
	server := changingFleet(t, &generation)
	access := cluster.Options{Kubeconfig: server.Kubeconfig}
	client, err := cluster.New(access)
	if err != nil {
		t.Fatal(err)
	}
	kubelets, err := cluster.NewKubelets(access, cluster.KubeletTLS{CertificateAuthority: server.KubeletCA()})
	if err != nil {
		t.Fatal(err)
	}
	policy := fleet.Policy(t, "")

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	m := &Monitor{Interval: time.Microsecond, Log: io.Discard}
	handler := m.handler()
	var before, after int64
	m.Sample = func(ctx context.Context) (*model.Report, error) {
		done := generation.Load()
		want := fmt.Sprintf(`workspace_used_bytes{kind="Stack",name="generation-%d-0"`, done)
		if got := strings.Join(series(t, handler), "\n"); done > 0 && !strings.Contains(got, want) {
			t.Fatalf("want %s, got:\n%s", want, got)
		}
		switch done {
		case warmUp:
			before = liveBytes()
		case samples:
			after = liveBytes()
			stop()
		}
		generation.Add(1)
		read, err := collect.Read(ctx, client, collect.Options{NodeTimeout: time.Minute, Kubelet: kubelets.Get})
		if err != nil {
			return nil, err
		}
		return check.Report(read, policy), nil
	}
	m.keepSampling(ctx)

	t.Logf("The live heap went from %d KiB to %d KiB.", before>>10, after>>10)
	if after > before+allowance {
		t.Errorf("want it to grow by at most %d KiB", allowance>>10)
	}
}

// liveBytes collects twice, as a sync.Pool keeps its items through one collection.
func liveBytes() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
