// Package node runs a test beside a real Kubernetes node: a kubelet and containerd
// with a small disk of their own, and the control plane of test/cluster.
//
// Each test is run again in a process of its own, in private namespaces that have
// no route out. The node ends with that process, so a test that is killed leaves
// nothing behind. It needs root and Linux.
package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	// Name is the name of the Node object.
	Name = "node"
	// Address is the node's. It is also the first address for Services, so that pods
	// reach the API server without kube-proxy.
	Address = "10.96.0.1"
	// Disk is where the node's only disk is mounted.
	Disk = "/var/lib"

	diskBytes = 6 << 30
)

// programs are the pinned tools that every node needs.
var programs = []string{"etcd", "crane", "kubelet", "containerd", "containerd-shim-runc-v2"}

// A Node is a running cluster of one node.
type Node struct {
	*cluster.Cluster
}

// Run starts a node and calls test with it. It must be all that a top-level test
// does, which then runs in parallel with others. Nothing can be downloaded during
// the test, so the caller must get its own tools first.
func Run(t *testing.T, o cluster.Options, test func(*testing.T, *Node)) {
	t.Helper()
	if !Inside() {
		Require(t)
		t.Parallel()
		rerunInside(t)
		return
	}
	furnish(t)
	n := &Node{}
	startRegistry(t)
	startContainerd(t)
	o.Address = Address + ":443"
	o.APIServerFlags = append(o.APIServerFlags, "--kubelet-preferred-address-types=InternalIP")
	n.Cluster = cluster.Start(t, o)
	n.startKubelet(t)
	n.serveNames(t)
	t.Cleanup(func() { n.describeIfFailed(t) })
	test(t, n)
}

// The test machines' cgroups have no controllers to spare, so nothing limits CPU or memory.
const containerdConfig = `
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "` + sandboxImage + `"
stats_collect_period = 2
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
registry.config_path = "/run/node/registries"
cni = {conf_dir = "/run/node/cni", bin_dir = %q}
`

const networkConfig = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [{
	"type": "bridge", "bridge": "` + bridge + `",
	"ipam": {"type": "host-local", "subnet": "10.96.0.0/16", "rangeStart": "10.96.1.1"}}]}`

func startContainerd(t *testing.T) {
	const config = "/run/node/containerd.toml"
	tools.WriteFile(t, config, fmt.Appendf(nil, containerdConfig, tools.Path(t, "cni-plugins")))
	tools.WriteFile(t, "/run/node/cni/pods.conflist", []byte(networkConfig))
	tools.WriteFile(t, "/run/node/registries/_default/hosts.toml", fmt.Appendf(nil, "server = %q\n", "http://"+Registry))

	cmd := exec.Command(tools.Path(t, "containerd"), "--config", config)
	path := []string{filepath.Dir(tools.Path(t, "containerd-shim-runc-v2")), filepath.Dir(tools.Path(t, "runc")), os.Getenv("PATH")}
	cmd.Env = append(os.Environ(), "PATH="+strings.Join(path, ":"))
	tools.Start(t, cmd).Await(t, func(context.Context) error {
		_, err := os.Stat("/run/containerd/containerd.sock")
		return err
	})
}

// The eviction thresholds are the defaults. The two periods are shorter than the
// defaults of one and five minutes, so that tests don't wait that long.
const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
volumeStatsAggPeriod: 2s
evictionPressureTransitionPeriod: 5s
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
tlsCertFile: %[1]q
tlsPrivateKeyFile: %[2]q
authentication: {x509: {clientCAFile: %[1]q}}
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
failSwapOn: false
makeIPTablesUtilChains: false
hairpinMode: none
resolvConf: ""
clusterDNS: [` + Address + `] # Nothing answers, but without one each pod gets a warning.
volumePluginDir: /run/node/volume-plugins
`

func (n *Node) startKubelet(t *testing.T) {
	const config = "/run/node/kubelet.yaml"
	tools.WriteFile(t, config, fmt.Appendf(nil, kubeletConfig, n.CertFile, n.KeyFile))
	kubelet := exec.Command(tools.Path(t, "kubelet"), "--config", config, "--kubeconfig", n.Kubeconfig, "--hostname-override", Name, "--node-ip", Address)
	tools.Start(t, kubelet).Await(t, n.Schedulable)
}

// Schedulable returns an error unless the node is ready and has no taint.
func (n *Node) Schedulable(ctx context.Context) error {
	node, err := n.Client.CoreV1().Nodes().Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if !ready || len(node.Spec.Taints) > 0 {
		return fmt.Errorf("the node has the taints %v and the conditions %v", node.Spec.Taints, node.Status.Conditions)
	}
	return nil
}

// Kubectl returns a kubectl command that acts as the cluster's administrator.
func (n *Node) Kubectl(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(tools.Path(t, "kubectl"), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+n.Kubeconfig, "KUBECACHEDIR=/run/node/kubectl")
	return cmd
}

func (n *Node) describeIfFailed(t *testing.T) {
	if !t.Failed() {
		return
	}
	for _, args := range [][]string{{"get", "pods", "-A"}, {"events", "-A", "--types=Warning"}} {
		out, _ := n.Kubectl(t, args...).CombinedOutput() // An error is in the output.
		t.Logf("kubectl %s:\n%s", strings.Join(args, " "), out)
	}
}
