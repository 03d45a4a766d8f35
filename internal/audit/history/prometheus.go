package history

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prom "github.com/prometheus/common/model"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/client-go/transport"
)

// queryTimeout is a little longer than Prometheus's own default, so that its error comes first.
const queryTimeout = 130 * time.Second

// Options say how to reach a server that has Prometheus's query API.
type Options struct {
	// URL ends before /api/v1.
	URL *url.URL
	// TokenFile and CertificateAuthority are optional paths.
	TokenFile, CertificateAuthority string
	// Header goes with every query.
	Header http.Header
}

// Prometheus is a server that holds the monitor's series.
type Prometheus struct {
	url *url.URL
	api promv1.API
}

// NewPrometheus returns a client. It makes no request.
func NewPrometheus(o Options) (*Prometheus, error) {
	config := &transport.Config{TLS: transport.TLSConfig{CAFile: o.CertificateAuthority}}
	var err error
	if o.TokenFile != "" {
		if config.BearerToken, err = readToken(o.TokenFile); err != nil {
			return nil, fmt.Errorf("cannot use --prometheus-token-file: %w", err)
		}
	}
	base, err := transport.New(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use --prometheus-certificate-authority %s: %w", o.CertificateAuthority, err)
	}
	client, err := api.NewClient(api.Config{Address: o.URL.String(), Client: &http.Client{Transport: readOnly{base, o.Header}, Timeout: queryTimeout}})
	return &Prometheus{o.URL, promv1.NewAPI(client)}, err
}

// readToken allows for the byte order mark and the line end that editors add.
func readToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	parts := strings.Fields(string(text))
	if err != nil || len(parts) != 1 {
		return "", fmt.Errorf("%s must hold the token alone, on one line", path)
	}
	return parts[0], nil
}

// readOnly sends the library's POST as a GET, and follows no redirect, which would take the token along.
type readOnly struct {
	base   http.RoundTripper
	header http.Header
}

func (t readOnly) RoundTrip(post *http.Request) (*http.Response, error) {
	if err := post.ParseForm(); err != nil {
		return nil, err
	}
	get := post.Clone(post.Context())
	get.Method, get.URL.RawQuery, get.Body, get.GetBody, get.ContentLength = http.MethodGet, post.Form.Encode(), nil, nil, 0
	maps.Copy(get.Header, t.header)
	response, err := t.base.RoundTrip(get)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case unverified:
		return nil, fmt.Errorf("%w; pass --prometheus-certificate-authority with the CA that signed its certificate", err)
	case err != nil:
		return nil, fmt.Errorf("%w; check the URL, and that it can be reached from here", err)
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		err = fmt.Errorf("it answered %s; pass --prometheus-token-file with a token that may query it, or name a tenant with --prometheus-header", response.Status)
	case response.StatusCode/100 == 3:
		err = fmt.Errorf("it redirects to %q; give the URL of Prometheus itself, or pass --prometheus-token-file if that is a login", response.Header.Get("Location"))
	default:
		return response, nil
	}
	_ = response.Body.Close() // The status is the error.
	return nil, err
}

// query evaluates an expression at the server's present time.
func (p *Prometheus) query(ctx context.Context, expression string) (prom.Vector, []string, error) {
	value, warnings, err := p.api.Query(ctx, expression, time.Time{})
	failure, failed := errors.AsType[*url.Error](err)
	refusal, refused := errors.AsType[*promv1.Error](err)
	switch {
	case failed:
		return nil, nil, failure.Err
	case refused && refusal.Type != promv1.ErrBadResponse && refusal.Type != promv1.ErrClient:
		return nil, nil, fmt.Errorf("it refused a query: %s; a shorter --history, or --namespace, asks less of it", refusal.Msg)
	case refused && refusal.Type == promv1.ErrClient:
		return nil, nil, fmt.Errorf("it answered with a %s; check that the URL is the part before /api/v1", refusal.Msg)
	case err != nil:
		return nil, nil, errors.New("its answer is not a whole query result; check that the URL is the part before /api/v1")
	}
	vector, _ := value.(prom.Vector)
	// Thanos passes on PromQL's hints as warnings.
	return vector, slices.DeleteFunc(warnings, func(w string) bool { return strings.HasPrefix(w, "PromQL info:") }), nil
}
