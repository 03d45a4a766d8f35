package monitor

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
)

func get(handler http.Handler, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

// series returns our own lines of a scrape, without the prefix of their names.
func series(t *testing.T, handler http.Handler) []string {
	t.Helper()
	response := get(handler, "/metrics")
	if response.Code != http.StatusOK {
		t.Fatalf("the scrape failed: %s", response.Body)
	}
	var lines []string
	for line := range strings.SplitSeq(response.Body.String(), "\n") {
		rest, ours := strings.CutPrefix(line, "function_workspace_defaults_")
		if ours {
			lines = append(lines, rest)
		}
	}
	return lines
}

func reportOf(name string, unknown ...string) *model.Report {
	return &model.Report{Workspaces: []model.WorkspaceRow{{Ref: model.Ref{Kind: "Stack", Namespace: "a", Name: name}}}, Unknown: unknown}
}

func TestOnlyFreshFiguresAreServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Each sample hangs until it is given a report, or nil to fail.
		reports := make(chan *model.Report)
		var log strings.Builder
		m := &Monitor{Interval: time.Minute, Log: &log, Sample: func(ctx context.Context) (*model.Report, error) {
			select {
			case r := <-reports:
				if r != nil {
					return r, nil
				}
			case <-ctx.Done():
			}
			return nil, errors.New("no\nroute")
		}}
		handler := m.handler()
		ctx, stop := context.WithCancel(t.Context())
		go m.keepSampling(ctx)
		sample := func(r *model.Report) func() { return func() { reports <- r } }
		wait := func(d time.Duration) func() { return func() { time.Sleep(d) } }

		for _, step := range []struct {
			reason      string
			do          func()
			ready       bool
			want, never string
		}{
			{"before the first sample", wait(time.Second), false, "audit_sample_ok 0", "audit_last_success"},
			{"a sample", sample(reportOf("first")), true, `name="first"`, "audit_sample_ok 0"},
			{"a scrape doesn't wait for the next", wait(2 * time.Minute), true, `name="first"`, "audit_sample_ok 0"},
			{"which hangs for too long", wait(time.Minute), false, "audit_sample_ok 0", `name="first"`},
			{"a workspace takes its series along", sample(reportOf("second")), true, `name="second"`, `name="first"`},
			{"a failure leaves no figures", sample(nil), false, "audit_sample_failures_total 1", `name="second"`},
			{"nor a claim that all is known", sample(nil), false, "audit_last_success", "audit_unknown_reasons"},
			{"a partial sample is served", sample(reportOf("third", "a node is silent")), true, "audit_unknown_reasons 1", "audit_sample_ok 0"},
		} {
			step.do()
			synctest.Wait()
			got := strings.Join(series(t, handler), "\n")
			if !strings.Contains(got, step.want) || strings.Contains(got, step.never) {
				t.Errorf("%s: want %s and no %s, got:\n%s", step.reason, step.want, step.never, got)
			}
			live, ready := get(handler, "/healthz").Code == http.StatusOK, get(handler, "/readyz").Code == http.StatusOK
			if !live || ready != step.ready {
				t.Errorf("%s: want live, and ready %t, got %t and %t", step.reason, step.ready, live, ready)
			}
		}

		// Stopping in the middle of a sample is no failure.
		time.Sleep(time.Minute)
		stop()
		synctest.Wait()
		want := "the sample is complete\nerror: the sample failed: no\\nroute\nwarning: a node is silent\n"
		if diff := cmp.Diff(want, log.String()); diff != "" {
			t.Errorf("want each change logged once: -want, +got:\n%s", diff)
		}
	})
}
