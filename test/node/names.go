package node

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	hostsFile = "/etc/hosts"
	localhost = "127.0.0.1 localhost\n"
)

// serveNames stands in for cluster DNS, for programs outside pods. It keeps the addresses
// of each Service's pods in the hosts file, as SERVICE.NAMESPACE.
func (n *Node) serveNames(t *testing.T) {
	var written []byte
	tools.Repeat(t, time.Second, func(ctx context.Context) error {
		slices, err := n.Client.DiscoveryV1().EndpointSlices("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		hosts := []byte(localhost)
		for _, slice := range slices.Items {
			for _, endpoint := range slice.Endpoints {
				hosts = fmt.Appendf(hosts, "%s %s.%s\n", endpoint.Addresses[0], slice.Labels[discoveryv1.LabelServiceName], slice.Namespace)
			}
		}
		if bytes.Equal(hosts, written) {
			return nil
		}
		written = hosts
		return os.WriteFile(hostsFile, hosts, 0o644)
	})
}
