package monitor

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/client-go/transport"
)

// queryTimeout is a little longer than Prometheus's own default, so that its error comes first.
const queryTimeout = 130 * time.Second

// PrometheusOptions say how to reach a server that has Prometheus's query API.
type PrometheusOptions struct {
	// URL ends before /api/v1.
	URL *url.URL
	// TokenFile and CertificateAuthority are optional paths.
	TokenFile, CertificateAuthority string
	UserAgent                       string
}

// Prometheus is a client that sends only GET. The one in client_golang sends POST,
// which read-only proxies refuse.
type Prometheus struct {
	url    *url.URL
	client *http.Client
}

// NewPrometheus returns a client. It makes no request.
func NewPrometheus(o PrometheusOptions) (*Prometheus, error) {
	config := &transport.Config{UserAgent: o.UserAgent, TLS: transport.TLSConfig{CAFile: o.CertificateAuthority}}
	if o.TokenFile != "" {
		token, err := readToken(o.TokenFile)
		if err != nil {
			return nil, fmt.Errorf("cannot use --prometheus-token-file: %w", err)
		}
		config.BearerToken = token
	}
	roundTripper, err := transport.New(config)
	if err != nil {
		return nil, fmt.Errorf("cannot use --prometheus-certificate-authority %s: %w", o.CertificateAuthority, err)
	}
	return &Prometheus{url: o.URL, client: &http.Client{
		Transport: roundTripper,
		Timeout:   queryTimeout,
		// The transport would send the token to wherever a redirect leads.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// readToken allows for the byte order mark and the line end that editors add.
func readToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	words := strings.Fields(string(text))
	if err != nil || len(words) != 1 {
		return "", fmt.Errorf("%s must hold the token alone, on one line", path)
	}
	return words[0], nil
}

// answer is the body of an instant query's response.
type answer struct {
	Status, Error string
	// Warnings say that the result may be partial.
	Warnings []string
	Data     struct{ Result model.Vector }
}

// query evaluates an expression at the server's present time.
func (p *Prometheus) query(ctx context.Context, expression string) (answer, error) {
	address := p.url.JoinPath("api/v1/query")
	parameters := address.Query()
	parameters.Set("query", expression)
	address.RawQuery = parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return answer{}, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return answer{}, explainFailure(err)
	}
	defer response.Body.Close()

	var a answer
	decodeErr := json.NewDecoder(response.Body).Decode(&a)
	switch {
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		return a, fmt.Errorf("it answered %s; pass --prometheus-token-file with a token that may query it", response.Status)
	case response.StatusCode/100 == 3:
		return a, fmt.Errorf("it answered %s, and redirects to %q; give the URL of Prometheus itself, or pass --prometheus-token-file if that is a login",
			response.Status, response.Header.Get("Location"))
	case a.Error != "":
		return a, fmt.Errorf("it refused a query: %s; a shorter --history, or --namespace, asks less of it", a.Error)
	case response.StatusCode != http.StatusOK:
		return a, fmt.Errorf("it answered %s; check that it is up, and that the URL is the part before /api/v1", response.Status)
	case decodeErr != nil || a.Status != "success":
		return a, errors.New("its answer is not a whole query result; check that the URL is the part before /api/v1")
	}
	return a, nil
}

// explainFailure adds the fix to a request's error, and leaves out the query's long URL.
func explainFailure(err error) error {
	unverified, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if ok {
		return fmt.Errorf("%w; pass --prometheus-certificate-authority with the CA that signed its certificate", unverified.Err)
	}
	return fmt.Errorf("%w; check the URL, and that it can be reached from here", errors.Unwrap(err))
}
