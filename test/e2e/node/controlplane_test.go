//go:build e2e

package node_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const crossplaneNamespace = "crossplane-system"

// Crossplane gets no right to Stacks here: the example's ClusterRole must give it.
const crossplaneSetup = `
apiVersion: v1
kind: Namespace
metadata: {name: crossplane-system, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: crossplane, namespace: crossplane-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: crossplane}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: crossplane-core, labels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}}
rules:
  - resources: ["*"]
    verbs: ["*"]
    apiGroups: ["", apps, apiextensions.k8s.io, admissionregistration.k8s.io, events.k8s.io, platform.example.org,
      apiextensions.crossplane.io, ops.crossplane.io, pkg.crossplane.io, protection.crossplane.io]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: crossplane}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: crossplane}
subjects: [{kind: ServiceAccount, name: crossplane, namespace: crossplane-system}]
`

// Crossplane itself pulls packages, and must find the examples' in the node's registry.
const packageMirror = `
apiVersion: pkg.crossplane.io/v1beta1
kind: ImageConfig
metadata: {name: mirror}
spec:
  matchImages: [{prefix: registry.example.com}, {prefix: xpkg.crossplane.io}]
  rewriteImage: {prefix: "` + node.Registry + `"}
`

// The generator's package holds no program here, so its image is given apart.
const generatorFunction = `
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata: {name: generator}
spec:
  deploymentTemplate:
    spec:
      selector: {}
      template:
        spec:
          containers:
            - name: package-runtime
              image: test/generator:v1
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata: {name: %s}
spec: {package: %q, runtimeConfigRef: {name: generator}}
`

// A controlPlane is the real Crossplane, as a process beside a node that runs its functions.
type controlPlane struct {
	*node.Node
}

func startCrossplane(t *testing.T, n *node.Node) controlPlane {
	t.Helper()
	c := controlPlane{n}
	c.MustApply(t, cluster.Parse(t, []byte(crossplaneSetup))...)
	// Crossplane installs these too, but then uses them before they are served.
	crds := tools.Path(t, "crossplane-crds")
	files, err := filepath.Glob(filepath.Join(crds, "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var all []*unstructured.Unstructured
	for _, file := range files {
		all = append(all, cluster.ReadFile(t, file)...)
	}
	c.InstallCRDs(t, all...)
	core := func(kubeconfig string, args ...string) *exec.Cmd {
		cmd := exec.Command(tools.Path(t, "crossplane-core"), append([]string{"core"}, args...)...)
		cmd.Env = []string{
			"KUBECONFIG=" + kubeconfig,
			"CRDS_PATH=" + crds,
			"ENABLE_WEBHOOKS=false",
			"TLS_CA_SECRET_NAME=crossplane-root-ca",
			"TLS_CLIENT_SECRET_NAME=crossplane-tls-client",
		}
		return cmd
	}
	tools.Output(t, core(c.Kubeconfig, "init"))

	c.MustApply(t, cluster.Parse(t, []byte(packageMirror))...)

	tools.Start(t, core(c.KubeconfigFor(t, crossplaneNamespace, "crossplane"), "start",
		"--xpkg-cache-dir="+t.TempDir(), "--tls-client-certs-dir="+c.saveSecret(t, "crossplane-tls-client"),
		"--circuit-breaker-burst=100000")) // The tests edit one composite far more often than an owner would.
	return c
}

// saveSecret writes one of Crossplane's Secrets to a directory, as its pod would have it.
func (c controlPlane) saveSecret(t *testing.T, name string) (dir string) {
	t.Helper()
	secret, err := c.Client.CoreV1().Secrets(crossplaneNamespace).Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	for name, content := range secret.Data {
		tools.WriteFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

// installGenerator runs the real function-go-templating. Its package cannot be
// pulled here, so one that holds only its name stands in for that.
func (c controlPlane) installGenerator(t *testing.T) {
	const generator = "function-go-templating"
	node.Pack(t, "test/generator:v1", tools.Path(t, generator))
	root, xpkg := t.TempDir(), filepath.Join(t.TempDir(), "generator.xpkg")
	tools.WriteFile(t, filepath.Join(root, "crossplane.yaml"), []byte("apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata: {name: "+generator+"}\n"))
	tools.Output(t, exec.Command(tools.Path(t, "crossplane"), "xpkg", "build", "--package-root", root, "--package-file", xpkg))
	reference := node.Registry + "/platform/" + generator + ":v0.0.0"
	pushPackage(t, xpkg, reference)
	c.MustApply(t, cluster.Parse(t, fmt.Appendf(nil, generatorFunction, generator, reference))...)
	c.awaitFunction(t, generator, 1)
}

// awaitFunction waits until a function's pods are ready, and lets Crossplane find them by name.
func (c controlPlane) awaitFunction(t *testing.T, name string, replicas int) {
	t.Helper()
	var addresses []string
	tools.Eventually(t, "the pods of "+name, func(ctx context.Context) (bool, error) {
		pods, err := c.Client.CoreV1().Pods(crossplaneNamespace).List(ctx, metav1.ListOptions{LabelSelector: "pkg.crossplane.io/function=" + name})
		if err != nil {
			return false, err
		}
		addresses = nil
		for _, pod := range pods.Items {
			if isReady(&pod) {
				addresses = append(addresses, pod.Status.PodIP)
			}
		}
		return len(addresses) == replicas, nil
	})
	for _, address := range addresses {
		c.Resolve(t, name+"."+crossplaneNamespace, address)
	}
}
