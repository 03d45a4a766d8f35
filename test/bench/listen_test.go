//go:build bench

package bench

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// benchListen has audit --listen sample a large stand-in fleet without a pause, so
// that every scrape meets a sample. The kubelets are slow to answer.
func benchListen(b *testing.B, r report) {
	if runtime.GOOS != "linux" {
		b.Skip("only Linux tells a running process's peak memory")
	}
	const (
		workspaces, nodes, samples = 5000, 500, 5
		nodeDelay                  = 100 * time.Millisecond
		scrapePause                = 2 * time.Second
		sampleTarget, scrapeTarget = 10 * time.Second, time.Second
		memoryTarget               = 256 << 20
	)
	server := largeFleet(b, workspaces, nodes)
	server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if fleet.NodeAsked(r) != "" {
			time.Sleep(nodeDelay)
		}
		return false
	}
	address := tools.FreeAddress(b)
	listener := tools.Start(b, exec.Command(tools.Product(b), "audit", "--kubeconfig", server.Kubeconfig, "--listen", address, "--interval=1ms",
		"--node-stats=kubelet", "--kubelet-certificate-authority", server.KubeletCA()))
	listener.Await(b, func(ctx context.Context) error {
		_, err := tools.Fetch(ctx, "http://"+address+"/readyz")
		return err
	})

	var sampleTimes, scrapeTimes []time.Duration
	var metrics []byte
	for len(sampleTimes) < samples {
		start := time.Now()
		var err error
		metrics, err = tools.Fetch(b.Context(), "http://"+address+"/metrics")
		scrapeTimes = append(scrapeTimes, time.Since(start))
		if err != nil || bytes.Count(metrics, []byte("_workspace_used_bytes{")) != workspaces {
			b.Fatalf("a scrape lacks the use of some workspaces (%v):\n%.2000s", err, metrics)
		}
		seconds, err := strconv.ParseFloat(string(sampleDuration.FindSubmatch(metrics)[1]), 64)
		if err != nil {
			b.Fatal(err)
		}
		sampleTimes = slices.Compact(append(sampleTimes, time.Duration(seconds*float64(time.Second))))
		time.Sleep(scrapePause)
	}
	peak := peakBytes(b, listener.PID())

	work := fmt.Sprintf("audit --listen, %d workspaces, ", workspaces)
	sample, inTurn := slices.Max(sampleTimes), nodes*nodeDelay
	series := bytes.Count(metrics, []byte("\nfunction_workspace_defaults_"))
	r.row(work+"slowest sample", millis(sample), "nodes in turn "+millis(inTurn), fmt.Sprintf("%.2f times faster", float64(inTurn)/float64(sample)), "under "+sampleTarget.String(), sample < sampleTarget)
	scrapeRow := func(which string, scrape time.Duration) {
		r.row(fmt.Sprintf("%s%s scrape of %d series", work, which, series), millis(scrape), "a sample "+millis(sample),
			fmt.Sprintf("%.2f times faster", float64(sample)/float64(scrape)), "under "+scrapeTarget.String(), scrape < scrapeTarget)
	}
	slices.Sort(scrapeTimes)
	scrapeRow("median", scrapeTimes[len(scrapeTimes)/2])
	scrapeRow("slowest", slices.Max(scrapeTimes))
	r.row(work+"scraped", mebibytes(peak), "", "peak memory", "under "+mebibytes(memoryTarget), peak < memoryTarget)
}

var sampleDuration = regexp.MustCompile(`\nfunction_workspace_defaults_audit_sample_duration_seconds (\S+)`)
