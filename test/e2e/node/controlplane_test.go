//go:build e2e

package node_test

import (
	"os/exec"
	"path/filepath"
	"strings"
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

// Crossplane's own defaults for a function's pod do not meet the restricted standard.
const defaultRuntime = `
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata: {name: default}
spec:
  deploymentTemplate:
    spec:
      selector: {}
      template:
        spec:
          containers:
            - name: package-runtime
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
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

	c.MustApply(t, cluster.Parse(t, []byte(packageMirror+"---"+defaultRuntime))...)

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

// pushGenerator packs the real function-go-templating under the name that the example
// gives it, as its own package cannot be pulled here.
func pushGenerator(t *testing.T) {
	function := example(t, "crossplane/functions.yaml")[0]
	name := function.GetName()
	reference, _, _ := unstructured.NestedString(function.Object, "spec", "package")
	_, image, _ := strings.Cut(reference, "/")
	node.Pack(t, image, tools.Path(t, name))

	root, dir := t.TempDir(), t.TempDir()
	runtime, xpkg := filepath.Join(dir, "runtime.tar"), filepath.Join(dir, "package.xpkg")
	tools.WriteFile(t, filepath.Join(root, "crossplane.yaml"), []byte("apiVersion: meta.pkg.crossplane.io/v1\nkind: Function\nmetadata: {name: "+name+"}\n"))
	tools.Output(t, exec.Command(tools.Path(t, "crane"), "pull", node.Registry+"/"+image, runtime))
	tools.Output(t, exec.Command(tools.Path(t, "crossplane"), "xpkg", "build", "--package-root", root, "--embed-runtime-image-tarball", runtime, "--package-file", xpkg))
	pushPackage(t, xpkg, node.Registry+"/"+image)
}
