// Package cluster runs a real Kubernetes control plane on loopback for the
// length of a test: etcd, the API server, the scheduler and the controller
// manager. Its pods are scheduled but never run, unless test/node adds a kubelet.
package cluster

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// Options adjust a cluster. The zero value is a good one.
type Options struct {
	// Address is where the API server listens. Empty means a free port on loopback.
	Address string

	// CRDs are globs that choose files in the CRD directory. Empty means all.
	CRDs []string

	// EtcdFlags follow, and so override, the usual flags.
	EtcdFlags []string

	// APIServerFlags follow, and so override, the usual flags.
	APIServerFlags []string

	// ControllerManagerFlags follow, and so override, the usual flags.
	ControllerManagerFlags []string
}

// A Cluster is a running control plane, as its administrator sees it.
type Cluster struct {
	Config     *rest.Config
	Kubeconfig string
	Client     kubernetes.Interface
	Dynamic    dynamic.Interface

	// CertFile and KeyFile hold the cluster's one certificate. It is its own
	// authority, serves the API server's host, and names an administrator.
	CertFile, KeyFile string

	mapper *restmapper.DeferredDiscoveryRESTMapper
}

// Start returns a cluster that enforces RBAC, issues service-account tokens and
// serves the upstream CRDs. It stops when the test ends.
func Start(tb testing.TB, o Options) *Cluster {
	tb.Helper()
	crds := upstreamCRDs(tb, o.CRDs)
	host, port, err := net.SplitHostPort(cmp.Or(o.Address, tools.FreeAddress(tb)))
	if err != nil {
		tb.Fatal(err)
	}
	creds := newCredentials(tb, host)
	c := startAPIServer(tb, host, port, startEtcd(tb, o.EtcdFlags), creds, o.APIServerFlags)
	c.InstallCRDs(tb, crds...)

	common := []string{"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0"}
	start(tb, "kube-scheduler", common...)
	manager := append([]string{
		"--service-account-private-key-file=" + creds.keyFile,
		"--root-ca-file=" + c.Config.CAFile,
		"--flex-volume-plugin-dir=" + tb.TempDir(),
		"--kube-api-qps=200", "--kube-api-burst=400",
	}, common...)
	start(tb, "kube-controller-manager", append(manager, o.ControllerManagerFlags...)...).
		Await(tb, func(ctx context.Context) error {
			// No pod is admitted until this exists.
			_, err := c.Client.CoreV1().ServiceAccounts("default").Get(ctx, "default", metav1.GetOptions{})
			return err
		})
	return c
}

func startEtcd(tb testing.TB, flags []string) (url string) {
	tb.Helper()
	client, peer := tools.FreeAddress(tb), tools.FreeAddress(tb)
	usual := []string{
		"--data-dir=" + filepath.Join(tb.TempDir(), "etcd"),
		"--listen-client-urls=http://" + client,
		"--advertise-client-urls=http://" + client,
		"--listen-peer-urls=http://" + peer,
		"--unsafe-no-fsync",
	}
	start(tb, "etcd", append(usual, flags...)...).AwaitListening(tb, client)
	return "http://" + client
}

func startAPIServer(tb testing.TB, host, port, etcd string, creds credentials, flags []string) *Cluster {
	tb.Helper()
	usual := []string{
		"--etcd-servers=" + etcd,
		"--bind-address=" + host,
		"--advertise-address=" + host,
		"--endpoint-reconciler-type=none", // Endpoints may not be on loopback.
		"--secure-port=" + port,
		"--tls-cert-file=" + creds.certFile,
		"--tls-private-key-file=" + creds.keyFile,
		"--kubelet-client-certificate=" + creds.certFile,
		"--kubelet-client-key=" + creds.keyFile,
		"--authorization-mode=RBAC",
		"--token-auth-file=" + creds.tokenFile,
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + creds.keyFile,
		"--service-account-signing-key-file=" + creds.keyFile,
		"--service-cluster-ip-range=10.96.0.0/24",
		"--allow-privileged",
	}
	server := start(tb, "kube-apiserver", append(usual, flags...)...)

	c := &Cluster{CertFile: creds.certFile, KeyFile: creds.keyFile, Config: &rest.Config{
		Host:            "https://" + net.JoinHostPort(host, port),
		BearerToken:     creds.adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAFile: creds.certFile},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}}
	c.Kubeconfig = c.writeKubeconfig(tb, creds.adminToken)
	c.Client = kubernetes.NewForConfigOrDie(c.Config)
	c.Dynamic = dynamic.NewForConfigOrDie(c.Config)
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Client.Discovery()))
	server.Await(tb, func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
	return c
}

func start(tb testing.TB, tool string, args ...string) *tools.Process {
	tb.Helper()
	cmd := exec.Command(tools.Path(tb, tool), args...)
	// Test machines have fewer cores to spare than memory.
	cmd.Env = append(os.Environ(), "GOGC=400")
	return tools.Start(tb, cmd)
}
