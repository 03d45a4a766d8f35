//go:build e2e

// Package admission runs the output of the admission command on a real API
// server, and compares the pods that it admits with those of decorated workspaces.
// The operators are a stand-in: see test/operator.
package admission

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func TestMain(m *testing.M) {
	// The API server warns of each odd size and name that the tests use on purpose.
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	m.Run()
}

// TestAdmission has its parts take turns on one cluster, as a policy applies to all of it.
func TestAdmission(t *testing.T) {
	t.Parallel()
	s := start(t)
	t.Run("OtherPods", s.testOtherPods)
	t.Run("OddPods", s.testOddPods)
	t.Run("LimitRange", s.testLimitRange)
	t.Run("Editor", s.testEditor)
	t.Run("SharedCases", s.testSharedCases)
	t.Run("Seeded", s.testSeeded)
	t.Run("Owners", s.testOwners)
	t.Run("Kubectl", s.testKubectl)
	t.Run("Placement", s.testPlacement)
}

var apiVersions = map[string]string{
	"Stack":        "pulumi.com/v1",
	"Workspace":    "auto.pulumi.com/v1alpha1",
	"DevWorkspace": "workspace.devfile.io/v1alpha2",
}

// server is a cluster that serves admission policies.
type server struct {
	*cluster.Cluster
	// version is the newest in which it serves them.
	version    string
	namespaces map[string]bool
	// exports holds the command's output for each policy that was installed.
	exports   map[string][]byte
	installed []byte
	// installs and rounds number the probes that awaitProbes waits for.
	installs, rounds int
}

func start(tb testing.TB, etcdFlags ...string) *server {
	tb.Helper()
	c := cluster.Start(tb, cluster.Options{
		CRDs:      []string{"pulumi.com_stacks.yaml", "auto.pulumi.com_workspaces.yaml", "*devworkspaces*.yaml"},
		EtcdFlags: etcdFlags,
		APIServerFlags: []string{
			"--feature-gates=MutatingAdmissionPolicy=true",
			"--runtime-config=admissionregistration.k8s.io/v1beta1=true",
		},
		// The other controllers would only take time, or taint the nodes, which have no kubelet.
		ControllerManagerFlags: []string{"--controllers=serviceaccount-controller,statefulset-controller"},
	})
	s := &server{Cluster: c, version: "v1beta1", namespaces: map[string]bool{}, exports: map[string][]byte{}}
	stable, err := c.Client.Discovery().ServerResourcesForGroupVersion("admissionregistration.k8s.io/v1")
	if err != nil {
		tb.Fatal(err)
	}
	if slices.ContainsFunc(stable.APIResources, func(r metav1.APIResource) bool { return r.Kind == "MutatingAdmissionPolicy" }) {
		s.version = "v1"
	}
	tb.Logf("The policies are %s.", s.version)
	s.ensureNamespace(tb, "probe")
	return s
}

func (s *server) ensureNamespace(tb testing.TB, name string) {
	tb.Helper()
	if name == "" || s.namespaces[name] {
		return
	}
	s.namespaces[name] = true
	s.mustApply(tb, "{apiVersion: v1, kind: Namespace, metadata: {name: %q}}", name)
	s.mustApply(tb, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: pulumi, namespace: %q}}", name)
}

func (s *server) mustApply(tb testing.TB, format string, args ...any) {
	tb.Helper()
	s.MustApply(tb, cluster.Parse(tb, fmt.Appendf(nil, format, args...))...)
}

// export runs the admission command.
func export(tb testing.TB, version, policy string, args ...string) []byte {
	tb.Helper()
	usual := []string{"admission", "--api-version", version, "--policy-inline", policy}
	return tools.Output(tb, exec.Command(tools.Product(tb), append(usual, args...)...))
}

// install applies a policy's export, and waits until it is in force. If it looks owners up,
// install also stores the workspaces until the test ends.
func (s *server) install(tb testing.TB, policy string, workspaces ...*unstructured.Unstructured) {
	tb.Helper()
	if s.exports[policy] == nil {
		s.exports[policy] = export(tb, s.version, policy)
	}
	s.installManifests(tb, s.exports[policy], workspaces...)
}

func (s *server) installManifests(tb testing.TB, manifests []byte, workspaces ...*unstructured.Unstructured) {
	tb.Helper()
	changed := !bytes.Equal(manifests, s.installed)
	if changed {
		s.installed = manifests
		s.MustApply(tb, cluster.Parse(tb, manifests)...)
		s.applyProbes(tb)
	}
	// The API server takes up to a second to load policies, and this fills that time.
	looksUp := bytes.Contains(manifests, []byte("paramKind:"))
	if looksUp {
		for _, workspace := range workspaces {
			stored := s.createOwners(tb, workspace)
			tb.Cleanup(func() { s.remove(tb, stored...) })
		}
	}
	if changed || looksUp {
		s.awaitProbes(tb)
	}
}

// probePolicy copies to a ConfigMap its own number, and the round on its parameter.
const probePolicy = `
apiVersion: admissionregistration.k8s.io/%[5]s
kind: MutatingAdmissionPolicy
metadata: {name: probe-%[1]s}
spec:
  reinvocationPolicy: Never
  failurePolicy: Ignore
  paramKind: {apiVersion: %[2]s, kind: %[3]s}
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
    objectSelector: {matchLabels: {probe: "true"}}
  mutations:
    - patchType: JSONPatch
      jsonPatch: {expression: '[JSONPatch{op: "add", path: "/data/%[3]s", value: "%[4]d." + params.metadata.labels.round}]'}
---
apiVersion: admissionregistration.k8s.io/%[5]s
kind: MutatingAdmissionPolicyBinding
metadata: {name: probe-%[1]s}
spec:
  policyName: probe-%[1]s
  paramRef: {name: probe-%[4]d, parameterNotFoundAction: Allow}
`

// applyProbes must follow each write to policies and bindings. Admission watches each
// resource in order, so it has seen that write once it has seen these later ones.
func (s *server) applyProbes(tb testing.TB) {
	tb.Helper()
	s.installs++
	for kind, apiVersion := range apiVersions {
		s.mustApply(tb, probePolicy, strings.ToLower(kind), apiVersion, kind, s.installs, s.version)
	}
}

// awaitProbes waits until admission has seen the probes, and every Stack, Workspace and DevWorkspace.
func (s *server) awaitProbes(tb testing.TB) {
	tb.Helper()
	s.rounds++
	specs := map[string]string{"Stack": "{stack: dev}", "Workspace": "{}", "DevWorkspace": "{started: false}"}
	for kind, apiVersion := range apiVersions {
		s.mustApply(tb, "{apiVersion: %s, kind: %s, metadata: {name: probe-%d, namespace: probe, labels: {round: '%d'}}, spec: %s}",
			apiVersion, kind, s.installs, s.rounds, specs[kind])
	}
	probe := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "probe", Labels: map[string]string{"probe": "true"}},
		Data:       map[string]string{"Stack": "", "Workspace": "", "DevWorkspace": ""},
	}
	want := strconv.Itoa(s.installs) + "." + strconv.Itoa(s.rounds)
	eventually(tb, "admission to catch up", func(ctx context.Context) (bool, error) {
		got, err := s.Client.CoreV1().ConfigMaps("probe").Create(ctx, probe, dryRun)
		return err == nil && got.Data["Stack"] == want && got.Data["Workspace"] == want && got.Data["DevWorkspace"] == want, nil
	})
}

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// create stores an object, after its namespace, and returns it as stored.
func (s *server) create(tb testing.TB, object *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	s.ensureNamespace(tb, object.GetNamespace())
	client, err := s.Resource(object)
	if err != nil {
		tb.Fatal(err)
	}
	stored, err := client.Create(tb.Context(), object, metav1.CreateOptions{})
	if err != nil {
		tb.Fatalf("cannot create %s %s: %v", object.GetKind(), object.GetName(), err)
	}
	return stored
}

func (s *server) remove(tb testing.TB, objects ...*unstructured.Unstructured) {
	tb.Helper()
	for _, object := range slices.Backward(objects) {
		client, err := s.Resource(object)
		if err == nil {
			// A test's own context has ended when it cleans up.
			err = client.Delete(context.WithoutCancel(tb.Context()), object.GetName(), metav1.DeleteOptions{})
		}
		if err != nil {
			tb.Fatal(err)
		}
	}
}

func eventually(tb testing.TB, what string, done wait.ConditionWithContextFunc) {
	tb.Helper()
	if err := wait.PollUntilContextTimeout(tb.Context(), 50*time.Millisecond, 3*time.Minute, true, done); err != nil {
		tb.Fatalf("waiting for %s: %v", what, err)
	}
}
