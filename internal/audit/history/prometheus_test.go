package history

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// The queries' meaning is tested against a real Prometheus, in test/e2e/monitor.
func TestReachingPrometheus(t *testing.T) {
	const empty = `{"status": "success", "data": {"resultType": "vector", "result": []}}`
	answers := map[string]struct {
		code int
		body string
	}{
		"/prefix":  {200, empty},
		"/partial": {200, `{"status": "success", "warnings": ["a store is down"], "data": {"resultType": "vector", "result": []}}`},
		"/hint":    {200, `{"status": "success", "warnings": ["PromQL info: metric might not be a counter"], "data": {"resultType": "vector", "result": []}}`},
		"/page":    {200, "<html>"},
		"/cut":     {200, empty[:40]},
		"/login":   {302, ""},
		"/missing": {404, "404 page not found"},
		"/busy":    {422, `{"status": "error", "error": "too many samples"}`},
	}
	standIn := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, known := answers[strings.TrimSuffix(r.URL.Path, "/api/v1/query")]
		if !known || r.Method != http.MethodGet || !r.URL.Query().Has("query") {
			t.Errorf("want no %s %s", r.Method, r.URL)
		}
		if !known || r.Header.Get("Authorization") != "Bearer secret" || r.Header.Get("X-Scope-OrgID") != "tenant" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(answer.code)
		fmt.Fprint(w, answer.body)
	}))
	standIn.Config.ErrorLog = log.New(io.Discard, "", 0)
	standIn.StartTLS()
	defer standIn.Close()
	stopped := httptest.NewServer(nil)
	stopped.Close()

	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		tools.WriteFile(t, path, []byte(content))
		return path
	}
	ca := file(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: standIn.Certificate().Raw})))
	token := file("secret")
	const reached = "Prometheus has no sample from audit --listen in the last 14 days"

	for _, tc := range []struct{ reason, url, ca, token, want string }{
		{"a path, a CA and a token", standIn.URL + "/prefix", ca, token, reached},
		{"a last slash and a line end change nothing", standIn.URL + "/prefix/", ca, file("secret\r\n"), reached},
		{"nor does a byte order mark", standIn.URL + "/prefix", ca, file("\ufeffsecret\n"), reached},
		{"a warning is a gap", standIn.URL + "/partial", ca, token, "may be partial, as Prometheus warns: a store is down"},
		{"a hint is none", standIn.URL + "/hint", ca, token, reached},
		{"an unknown CA", standIn.URL + "/prefix", "", token, "pass --prometheus-certificate-authority"},
		{"a CA that is no PEM", standIn.URL + "/prefix", token, token, "cannot use --prometheus-certificate-authority"},
		{"no token", standIn.URL + "/prefix", ca, "", "401 Unauthorized; pass --prometheus-token-file"},
		{"a missing token file", standIn.URL + "/prefix", ca, token + "s", "cannot use --prometheus-token-file"},
		{"an empty one", standIn.URL + "/prefix", ca, file("\n"), "must hold the token alone"},
		{"a whole header", standIn.URL + "/prefix", ca, file("Bearer secret"), "must hold the token alone"},
		{"a redirect is not followed", standIn.URL + "/login", ca, token, `redirects to "/elsewhere"`},
		{"a wrong path", standIn.URL + "/missing", ca, token, "404; check"},
		{"a web page", standIn.URL + "/page", ca, token, "not a whole query result"},
		{"half an answer", standIn.URL + "/cut", ca, token, "not a whole query result"},
		{"the server's reason is kept", standIn.URL + "/busy", ca, token, "too many samples; a shorter --history"},
		{"a closed port, and a password stays out", strings.Replace(stopped.URL, "//", "//user:secret@", 1), "", "", "connection refused; check the URL"},
	} {
		address, err := url.Parse(tc.url)
		if err != nil {
			t.Fatal(err)
		}
		got, err := gapsOf(t, Options{URL: address, CertificateAuthority: tc.ca, TokenFile: tc.token, Header: http.Header{"X-Scope-Orgid": {"tenant"}}})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) || strings.Contains(got, "secret") || strings.Contains(got, "PromQL") {
			t.Errorf("%s: want %q and no secret, got %q", tc.reason, tc.want, got)
		}
	}
}

func gapsOf(t *testing.T, o Options) (string, error) {
	p, err := NewPrometheus(o)
	if err != nil {
		return "", err
	}
	history, err := p.Add(t.Context(), model.Snapshot{}, 14*24*time.Hour)
	if err != nil {
		return "", err
	}
	return strings.Join(history.Unknown, "\n"), nil
}
