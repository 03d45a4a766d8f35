//go:build e2e

package node_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const (
	crossplaneNamespace = "crossplane-system"

	// noInput stands for the policy of a step that is given none.
	noInput = "no input"
)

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
    apiGroups: ["", apps, apiextensions.k8s.io, admissionregistration.k8s.io, events.k8s.io, platform.example.org, kubernetes.crossplane.io,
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

// pushGenerator packs the real function-go-templating under the name that the example gives it.
func pushGenerator(t *testing.T) {
	pushPinned(t, example(t, "crossplane/functions.yaml")[0], t.TempDir())
}

// pushPinned makes the package that a Function or Provider names, as its own cannot be pulled
// here. The package has the pinned tool of that name, and the CRDs in root.
func pushPinned(t *testing.T, object *unstructured.Unstructured, root string) {
	name := object.GetName()
	reference, _, _ := unstructured.NestedString(object.Object, "spec", "package")
	_, image, _ := strings.Cut(reference, "/")
	node.Pack(t, image, tools.Path(t, name))

	dir := t.TempDir()
	runtime, xpkg := filepath.Join(dir, "runtime.tar"), filepath.Join(dir, "package.xpkg")
	tools.WriteFile(t, filepath.Join(root, "crossplane.yaml"), fmt.Appendf(nil, "apiVersion: meta.pkg.crossplane.io/v1\nkind: %s\nmetadata: {name: %s}\n", object.GetKind(), name))
	tools.Output(t, exec.Command(tools.Path(t, "crane"), "pull", node.Registry+"/"+image, runtime))
	tools.Output(t, exec.Command(tools.Path(t, "crossplane"), "xpkg", "build", "--package-root", root, "--embed-runtime-image-tarball", runtime, "--package-file", xpkg))
	pushPackage(t, xpkg, node.Registry+"/"+image)
}

// awaitHealthy waits for every package of the given resources, such as functions.
func (c controlPlane) awaitHealthy(t *testing.T, resources ...string) {
	t.Helper()
	for _, resource := range resources {
		tools.Output(t, c.Kubectl(t, "wait", resource+".pkg.crossplane.io", "--all", "--for=condition=Healthy", "--timeout=5m"))
	}
}

// newComposition returns a Composition whose generator has the given template. Our step follows it,
// unless policy is empty. The policy is the body of the step's input, or noInput.
func newComposition(t *testing.T, name, compositeKind, template, policy string) *unstructured.Unstructured {
	t.Helper()
	text := fmt.Sprintf(`
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: %s}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1alpha1, kind: %s}
  mode: Pipeline
  pipeline:
    - step: generate
      functionRef: {name: function-go-templating}
      input: {apiVersion: gotemplating.fn.crossplane.io/v1beta1, kind: GoTemplate, source: Inline, inline: {template: %q}}
`, name, compositeKind, template)
	if policy != "" {
		text += "    - step: defaults\n      functionRef: {name: " + tools.ProductName + "}\n" + stepInput(t, policy)
	}
	return cluster.Parse(t, []byte(text))[0]
}

// stepInput returns the line that gives a Composition's last step a policy.
func stepInput(t *testing.T, policy string) string {
	t.Helper()
	if policy == noInput {
		return ""
	}
	input, err := yaml.YAMLToJSON([]byte(cases.Policy(policy)))
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("      input: %s\n", input)
}
