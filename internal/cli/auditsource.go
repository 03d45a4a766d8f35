package cli

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"
	"k8s.io/utils/ptr"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/history"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
)

// defaultHistory is within Prometheus's default retention of 15 days.
const defaultHistory = prom.Duration(14 * 24 * time.Hour)

// sourceFlags say where audit gets its figures of disk use.
type sourceFlags struct {
	NodeStats                   string     `default:"proxy" enum:"proxy,kubelet" help:"How to ask the nodes: proxy goes through the API server and needs nodes/proxy; kubelet asks each directly and needs only nodes/stats."`
	KubeletCertificateAuthority filledFlag `help:"The CA of the kubelets' certificates. The default is the cluster's." placeholder:"FILE" xor:"kubelet-tls"`
	KubeletInsecureTLS          bool       `help:"Don't verify the kubelets' certificates. Whoever poses as one gets our credentials." xor:"kubelet-tls"`

	Prometheus                     *url.URL       `help:"Take peaks and earlier evictions from the metrics of --listen in this Prometheus, and ask no node." placeholder:"URL"`
	History                        *prom.Duration `help:"How far back to look in Prometheus, such as 36h or 30d. The default is 14d." placeholder:"DURATION"`
	PrometheusTokenFile            filledFlag     `help:"A file with a bearer token for Prometheus." placeholder:"FILE"`
	PrometheusHeader               []string       `help:"A header for Prometheus, such as 'X-Scope-OrgID: tenant' for Mimir. Repeat it for more." placeholder:"HEADER" sep:"none"`
	PrometheusCertificateAuthority filledFlag     `help:"The CA of Prometheus's certificate. The default is the system's." placeholder:"FILE"`
}

// validateSource refuses each flag that the chosen source would leave unused.
func (f sourceFlags) validateSource() error {
	asksKubelets := f.NodeStats == "kubelet"
	if !asksKubelets && (f.KubeletCertificateAuthority != "" || f.KubeletInsecureTLS) {
		return errors.New("--kubelet-certificate-authority and --kubelet-insecure-tls need --node-stats=kubelet")
	}
	if f.Prometheus == nil {
		if f.History != nil || f.PrometheusHeader != nil || f.PrometheusTokenFile != "" || f.PrometheusCertificateAuthority != "" {
			return errors.New("--history and each --prometheus-* flag need --prometheus")
		}
		return nil
	}
	switch {
	case f.Prometheus.Host == "" || f.Prometheus.Scheme != "http" && f.Prometheus.Scheme != "https":
		return errors.New("--prometheus: must be a whole URL, such as http://localhost:9090")
	case f.PrometheusCertificateAuthority != "" && f.Prometheus.Scheme != "https":
		return errors.New("--prometheus-certificate-authority needs a URL that starts with https://")
	case slices.ContainsFunc(f.PrometheusHeader, func(header string) bool { return strings.Index(header, ":") < 1 }):
		return errors.New("--prometheus-header: must be a name and a value, such as 'X-Scope-OrgID: tenant'")
	case asksKubelets:
		return errors.New("--prometheus asks no node, so it can't be used with --node-stats=kubelet")
	case f.History != nil && *f.History <= 0:
		return errors.New("--history: must be above 0")
	}
	return nil
}

// readFunc takes a snapshot. progress may be nil.
type readFunc func(ctx context.Context, progress func(string)) (*model.Snapshot, error)

// reader connects to the cluster, and to the source that the flags choose.
func (f sourceFlags) reader(access cluster.Options, options collect.Options) (readFunc, error) {
	client, err := cluster.New(access)
	if err != nil {
		return nil, err
	}
	var prometheus *history.Prometheus
	switch {
	case f.Prometheus != nil:
		header := http.Header{"User-Agent": {access.UserAgent}}
		for _, line := range f.PrometheusHeader {
			name, value, _ := strings.Cut(line, ":")
			header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
		options.SkipUse = true
		prometheus, err = history.NewPrometheus(history.Options{
			URL: f.Prometheus, Header: header, TokenFile: string(f.PrometheusTokenFile), CertificateAuthority: string(f.PrometheusCertificateAuthority),
		})
	case f.NodeStats == "kubelet":
		var kubelets *cluster.Kubelets
		kubelets, err = cluster.NewKubelets(access, cluster.KubeletTLS{CertificateAuthority: string(f.KubeletCertificateAuthority), Insecure: f.KubeletInsecureTLS})
		options.Kubelet = kubelets.Get
	}
	return func(ctx context.Context, progress func(string)) (*model.Snapshot, error) {
		options.Progress = progress
		snapshot, err := collect.Read(ctx, client, options)
		if err != nil || prometheus == nil {
			return snapshot, err
		}
		return prometheus.Add(ctx, *snapshot, time.Duration(ptr.Deref(f.History, defaultHistory)))
	}, err
}
