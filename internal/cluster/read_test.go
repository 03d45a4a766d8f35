package cluster

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var pods = Query{Resource: corev1.SchemeGroupVersion.WithResource("pods")}

const firstPage = `{"kind":"PodList","apiVersion":"v1","metadata":{"continue":"2"},"items":[{"metadata":{"name":"a"}}]}`

// standIn returns a client of a stand-in API server. It sends the answers in
// turn, each a body or a status code, and notes each request's URI.
func standIn(t *testing.T, answers ...any) (*Client, *[]string) {
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests = append(requests, r.URL.RequestURI())
		w.Header().Set("Content-Type", "application/json")
		switch answer := answers[(len(requests)-1)%len(answers)].(type) {
		case string:
			_, _ = io.WriteString(w, answer)
		case int:
			w.WriteHeader(answer)
			_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":"refused with %[1]d"}`, answer)
		}
	}))
	t.Cleanup(server.Close)
	c, err := New(Options{Kubeconfig: writeKubeconfig(t, "test", server.URL)})
	if err != nil {
		t.Fatal(err)
	}
	return c, &requests
}

func TestListReadsEveryPage(t *testing.T) {
	c, requests := standIn(t, firstPage, `{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"b"}}]}`)
	q := Query{Resource: pods.Resource, Namespace: "ml", LabelSelector: "app", FieldSelector: "spec.nodeName=n"}
	var names []string
	if err := Each(t.Context(), c, q, func(p *corev1.Pod) { names = append(names, p.Name) }); err != nil {
		t.Fatal(err)
	}
	untyped, err := List[unstructured.Unstructured](t.Context(), c, q)
	if err != nil {
		t.Fatal(err)
	}
	for _, u := range untyped {
		names = append(names, u.GetKind()+" "+u.GetName())
	}
	if diff := cmp.Diff([]string{"a", "b", "Pod a", "Pod b"}, names); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	const want = "/api/v1/namespaces/ml/pods?continue=2&fieldSelector=spec.nodeName%3Dn&labelSelector=app&limit=500"
	got := (*requests)[1]
	if !strings.HasPrefix(got, want) {
		t.Errorf("want the second page at %s, got %s", want, got)
	}
}

func TestListIsAllOrNothing(t *testing.T) {
	for _, tc := range []struct {
		reason    string
		answers   []any
		want      string
		notServed bool
	}{
		{"a refusal names the right", []any{http.StatusForbidden}, `cannot list pods: refused with 403; grant "list" on "pods"`, false},
		{"a missing CRD", []any{http.StatusNotFound}, "the cluster does not serve it at version v1", true},
		{"a list that expires between pages", []any{firstPage, http.StatusGone}, "refused with 410", false},
		{"a list that is cut short", []any{firstPage[:70]}, "unexpected end", false},
		{"an answer that would read as no pods", []any{`{}`}, "'Kind' is missing", false},
		{"a field of the wrong type", []any{`{"kind":"PodList","items":[{"metadata":{"name":"a"},"spec":1}]}`}, "cannot decode a", false},
	} {
		c, _ := standIn(t, tc.answers...)
		got, err := List[corev1.Pod](t.Context(), c, pods)
		if got != nil || err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, ErrNotServed) != tc.notServed {
			t.Errorf("%s: want only an error with %q, got %v", tc.reason, tc.want, err)
		}
	}
}

func TestRetryVisitsEachObjectOnce(t *testing.T) {
	const whole = `{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]}`
	for _, tc := range []struct {
		reason   string
		answers  []any
		want     string
		requests int
	}{
		{"a list that fails once", []any{http.StatusServiceUnavailable, whole}, "ab", 2},
		{"one that expires", []any{firstPage, http.StatusGone, whole}, "ab", 3},
		{"one that fails twice", []any{http.StatusServiceUnavailable}, "", 2},
		{"a refusal would only be repeated", []any{http.StatusForbidden, whole}, "", 1},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			t.Parallel()
			c, requests := standIn(t, tc.answers...)
			var got string
			err := Each(t.Context(), c, Query{Resource: pods.Resource, Retry: true}, func(p *corev1.Pod) { got += p.Name })
			if got != tc.want || (err == nil) != (tc.want != "") || len(*requests) != tc.requests {
				t.Errorf("want %q after %d requests, got %q and %v after %d", tc.want, tc.requests, got, err, len(*requests))
			}
		})
	}
}

func TestGetRaw(t *testing.T) {
	c, _ := standIn(t, `{"node":{}}`, http.StatusForbidden)
	body, err := c.GetRaw(t.Context(), "/api/v1/nodes/a/proxy/stats/summary")
	if err != nil || string(body) != `{"node":{}}` {
		t.Errorf("want the body, got %q and %v", body, err)
	}
	_, err = c.GetRaw(t.Context(), "/api/v1/nodes/a/proxy/stats/summary")
	if err == nil || err.Error() != "refused with 403" {
		t.Errorf("want the server's own message, got %v", err)
	}
	if c.rest.GetRateLimiter() != nil {
		t.Error("want no rate limit in the client")
	}
}
