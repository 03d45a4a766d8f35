// Package monitor runs an audit in a loop and serves its report as Prometheus metrics.
// It judges nothing and stores nothing: it holds only the latest report.
package monitor

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

const (
	// slowSample is how long a sample may wait for slow nodes, however short the interval.
	slowSample = 30 * time.Second
	// maxScrapes bounds the memory that scrapes take, as each holds every series.
	maxScrapes = 4
	// drainTimeout is how long a scrape may go on after the monitor is told to stop.
	drainTimeout = 5 * time.Second
)

// A Monitor samples a cluster at an interval, and serves the latest sample.
type Monitor struct {
	// Sample makes one audit.
	Sample   func(context.Context) (*model.Report, error)
	Interval time.Duration
	// Log gets a line whenever what cannot be measured changes.
	Log io.Writer

	mu    sync.Mutex
	state state
}

// state is what the samples so far have left.
type state struct {
	// report is nil if the last sample failed.
	report      *model.Report
	lastSuccess time.Time
	took        time.Duration
	failures    int
}

// Serve samples and serves until ctx ends, and then returns nil.
func (m *Monitor) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: m.handler(), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		err := server.Serve(listener)
		if ctx.Err() == nil {
			return fmt.Errorf("cannot serve the metrics: %w", err)
		}
		return nil
	})
	m.keepSampling(ctx)

	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	_ = server.Shutdown(drain) // A scrape that outlasts it ends with the process.
	return group.Wait()
}

// keepSampling goes on after a failure, as the cause is often gone by the next sample.
func (m *Monitor) keepSampling(ctx context.Context) {
	ticker := time.NewTicker(m.Interval)
	defer ticker.Stop()
	var logged []string
	for {
		start := time.Now()
		r, err := m.Sample(ctx)
		if ctx.Err() != nil {
			return
		}
		m.record(r, err, time.Since(start))

		lines := describe(r, err)
		if !slices.Equal(lines, logged) {
			for _, line := range lines {
				report.Linef(m.Log, "%s", line)
			}
			logged = lines
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// record replaces the last sample, even with a failure.
func (m *Monitor) record(r *model.Report, err error, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.took = took
	if err != nil {
		m.state.report = nil
		m.state.failures++
		return
	}
	m.state.report = r
	m.state.lastSuccess = time.Now()
}

// describe gives a sample's lines in the log.
func describe(r *model.Report, err error) []string {
	if err != nil {
		return []string{"error: the sample failed: " + err.Error()}
	}
	var lines []string
	for _, note := range r.Notes {
		lines = append(lines, "note: "+note)
	}
	for _, reason := range report.Shorten(r.Unknown) {
		lines = append(lines, "warning: "+reason)
	}
	if len(r.Unknown) == 0 {
		lines = append(lines, "the sample is complete")
	}
	return lines
}

// current leaves out a report that is overdue, so that old figures don't pass for
// new while a sample hangs.
func (m *Monitor) current() state {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.state
	if time.Since(s.lastSuccess) > 2*m.Interval+slowSample {
		s.report = nil
	}
	return s
}

// handler serves the metrics and the probes. A restart mends no failed sample, so
// only /readyz tells of one.
func (m *Monitor) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{m.current}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if m.current().report == nil {
			http.Error(w, "there is no fresh sample; see the log", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
