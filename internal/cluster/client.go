// Package cluster connects to a Kubernetes API server and reads from it.
//
// It uses client-go's dynamic client. The typed clients would register every API
// group at start-up, in a binary whose other commands run once per request.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
)

const requestTimeout = time.Minute

// Options say which cluster to use.
type Options struct {
	// Kubeconfig and Context are as for kubectl. If there is no kubeconfig at
	// all, the pod's service account is used.
	Kubeconfig, Context string
	UserAgent           string
}

// A Client is a dynamic client that can also read raw paths.
type Client struct {
	dynamic.Interface
	rest rest.Interface
}

// silenceLog drops client-go's own log, which would go raw to stderr. Its errors are returned as well.
var silenceLog = sync.OnceFunc(func() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) })

// New returns a client. It makes no request.
func New(o Options) (*Client, error) {
	silenceLog()
	config, err := loadConfig(o)
	if err != nil {
		return nil, err
	}
	config = dynamic.ConfigFor(config)
	config.UserAgent = o.UserAgent
	config.Timeout = requestTimeout
	config.WarningHandler = rest.NoWarnings{}
	// Callers bound their own concurrency, and the API server throttles for
	// itself. A limit here would only make what we read older.
	config.QPS = -1

	restClient, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("cannot make a client for the cluster: %w", err)
	}
	return &Client{Interface: dynamic.New(restClient), rest: restClient}, nil
}

// loadConfig differs from kubectl's rules in one way: a kubeconfig that names no
// cluster is an error, never a reason to act on some other cluster.
func loadConfig(o Options) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	rules.MigrationRules = nil
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}

	// WarnIfAllMissing is set when $KUBECONFIG is.
	askedForKubeconfig := o.Kubeconfig != "" || o.Context != "" || rules.WarnIfAllMissing
	if !askedForKubeconfig && clientcmdapi.IsConfigEmpty(loaded) {
		return inClusterConfig()
	}

	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, o.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("cannot use the kubeconfig: it names no cluster; set its current-context or pass --context")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return config, nil
}

// Kubectl returns a command that reaches the same cluster from any directory, whatever
// KUBECONFIG and the current context have become by then.
func Kubectl(o Options) []string {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = o.Kubeconfig, nil
	loaded, err := rules.Load()
	if err != nil || clientcmdapi.IsConfigEmpty(loaded) {
		return []string{"kubectl"}
	}
	var files []string
	for _, file := range rules.GetLoadingPrecedence() {
		if absolute, err := filepath.Abs(file); err == nil && file != "" {
			files = append(files, absolute)
		}
	}
	context := "--context=" + cmp.Or(o.Context, loaded.CurrentContext)
	if len(files) == 1 {
		return []string{"kubectl", "--kubeconfig=" + files[0], context}
	}
	return []string{"env", "KUBECONFIG=" + strings.Join(files, string(filepath.ListSeparator)), "kubectl", context}
}

// inClusterConfig uses the service account of the pod that we run in.
func inClusterConfig() (*rest.Config, error) {
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("cannot find a cluster: pass --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the pod's service account: %w", err)
	}
	return config, nil
}
