package cli

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/utils/ptr"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/monitor"
)

// defaultHistory is within Prometheus's default retention of 15 days.
const defaultHistory = model.Duration(14 * 24 * time.Hour)

// sourceFlags say where audit gets its figures of disk use.
type sourceFlags struct {
	NodeStats                   string     `default:"proxy" enum:"proxy,kubelet" help:"How to ask the nodes: proxy goes through the API server and needs nodes/proxy; kubelet asks each directly and needs only nodes/stats."`
	KubeletCertificateAuthority filledFlag `help:"The CA of the kubelets' certificates. The default is the cluster's." placeholder:"FILE" xor:"kubelet-tls"`
	KubeletInsecureTLS          bool       `help:"Don't verify the kubelets' certificates. Whoever poses as one gets our credentials." xor:"kubelet-tls"`

	Prometheus                     *url.URL        `help:"Take peaks and earlier evictions from the metrics of --listen in this Prometheus, and ask no node." placeholder:"URL"`
	History                        *model.Duration `help:"How far back to look in Prometheus, such as 36h or 30d. The default is 14d." placeholder:"DURATION"`
	PrometheusTokenFile            filledFlag      `help:"A file with a bearer token for Prometheus." placeholder:"FILE"`
	PrometheusCertificateAuthority filledFlag      `help:"The CA of Prometheus's certificate. The default is the system's." placeholder:"FILE"`
}

// validateSource refuses each flag that the chosen source would leave unused.
func (f sourceFlags) validateSource() error {
	asksKubelets := f.NodeStats == "kubelet"
	if !asksKubelets && (f.KubeletCertificateAuthority != "" || f.KubeletInsecureTLS) {
		return errors.New("--kubelet-certificate-authority and --kubelet-insecure-tls need --node-stats=kubelet")
	}
	if f.Prometheus == nil {
		if f.History != nil || f.PrometheusTokenFile != "" || f.PrometheusCertificateAuthority != "" {
			return errors.New("--history, --prometheus-token-file and --prometheus-certificate-authority need --prometheus")
		}
		return nil
	}
	switch {
	case f.Prometheus.Host == "" || f.Prometheus.Scheme != "http" && f.Prometheus.Scheme != "https":
		return errors.New("--prometheus: must be a whole URL, such as http://localhost:9090")
	case f.PrometheusCertificateAuthority != "" && f.Prometheus.Scheme != "https":
		return errors.New("--prometheus-certificate-authority needs a URL that starts with https://")
	case asksKubelets:
		return errors.New("--prometheus asks no node, so it can't be used with --node-stats=kubelet")
	case f.History != nil && *f.History <= 0:
		return errors.New("--history: must be above 0")
	}
	return nil
}

// withSource returns the options with the source that the flags choose.
func (f sourceFlags) withSource(ctx context.Context, options audit.Options, access cluster.Options) (audit.Options, error) {
	switch {
	case f.Prometheus != nil:
		prometheus, err := monitor.NewPrometheus(monitor.PrometheusOptions{
			URL:                  f.Prometheus,
			TokenFile:            string(f.PrometheusTokenFile),
			CertificateAuthority: string(f.PrometheusCertificateAuthority),
			UserAgent:            access.UserAgent,
		})
		if err != nil {
			return options, err
		}
		options.History, err = prometheus.History(ctx, options.Namespace, time.Duration(ptr.Deref(f.History, defaultHistory)))
		return options, err
	case f.NodeStats == "kubelet":
		kubelets, err := cluster.NewKubelets(access, cluster.KubeletTLS{CertificateAuthority: string(f.KubeletCertificateAuthority), Insecure: f.KubeletInsecureTLS})
		if err != nil {
			return options, err
		}
		options.Summary = kubelets.Summary
	}
	return options, nil
}
