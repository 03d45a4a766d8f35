//go:build e2e

// Package audit tests the audit command against a real API server, scheduler and
// controller manager. The kubelets and the operators are stand-ins.
package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// The nodes have addresses off loopback. Nothing dials them, and in here nothing could.
func TestMain(m *testing.M) { os.Exit(tools.RunIsolated(m, "etcd", "kubectl")) }

// An env is a cluster with the example's access.yaml installed.
type env struct {
	*cluster.Cluster
	*kubelets
	// serviceAccount is a kubeconfig with the example's rights and no others.
	serviceAccount string
}

func start(t *testing.T, crds ...string) *env {
	e := &env{kubelets: &kubelets{servers: map[string]string{}, uses: map[string]fleet.Use{}}}
	e.Cluster = cluster.Start(t, cluster.Options{
		CRDs:           crds,
		APIServerFlags: []string{e.listen(t), "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true"},
		// The stand-in kubelets send no heartbeats.
		ControllerManagerFlags: []string{"--controllers=*,-node-lifecycle-controller"},
	})
	e.client = e.Client
	go e.run(t.Context())
	e.MustApply(t, example(t, "access.yaml")...)
	// This stands in for the operator's CRD, of which audit reads only the conditions.
	e.apply(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: updates.auto.pulumi.com},
		spec: {group: auto.pulumi.com, scope: Namespaced, names: {kind: Update, plural: updates},
		versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	e.serviceAccount = e.KubeconfigFor(t, "workspace-audit", "audit")
	return e
}

func example(t *testing.T, file string) []*unstructured.Unstructured {
	return cluster.ReadFile(t, tools.InCheckout(t, "example", "audit", file))
}

// grantNodeProxy gives the service account the right that a person's own kubeconfig has, and waits until it counts.
func (e *env) grantNodeProxy(t *testing.T) {
	e.apply(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: proxy}, rules: [{apiGroups: [''], resources: [nodes/proxy], verbs: [get]}]}")
	e.apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: proxy},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: proxy}, subjects: [{kind: ServiceAccount, name: audit, namespace: workspace-audit}]}`)
	await(t, "the right to read node statistics", func() bool {
		return exec.Command(tools.Path(t, "kubectl"), "--kubeconfig", e.serviceAccount, "auth", "can-i", "get", "nodes", "--subresource=proxy").Run() == nil
	})
}

// apply applies YAML.
func (e *env) apply(t *testing.T, manifest string) {
	e.MustApply(t, cluster.Parse(t, []byte("---\n"+manifest))...)
}

// create makes a workspace, and does its operator's work.
func (e *env) create(t *testing.T, workspace *unstructured.Unstructured, use fleet.Use) {
	e.setUse(workspace.GetName(), use)
	e.EnsureNamespace(t, workspace.GetNamespace())
	live, err := e.ApplyAs(t.Context(), "crossplane", workspace)
	check(t, err)
	check(t, operator.Reconcile(t.Context(), e.Cluster, live))
}

func (e *env) pods(t *testing.T, fieldSelector string) []corev1.Pod {
	list, err := e.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: fieldSelector})
	check(t, err)
	return list.Items
}

func (e *env) awaitRunning(t *testing.T, n int) {
	await(t, fmt.Sprint(n, " running pods"), func() bool { return len(e.pods(t, "status.phase=Running")) == n })
}

type outcome struct {
	code           int
	stdout, stderr string
}

// product runs the product as the example's service account.
func (e *env) product(t *testing.T, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(tools.Product(t), args...)
	cmd.Env = []string{"KUBECONFIG=" + e.serviceAccount}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// report is the JSON as a script reads it.
type report struct {
	Version    int
	Samples    int
	Workspaces []struct {
		Name      string
		UsedBytes *int64
	}
	Findings []finding
	Unknown  []string
}

type finding struct{ Code, Kind, Namespace, Name, Message, Fix string }

func (e *env) audit(t *testing.T, args ...string) report {
	t.Helper()
	result := e.product(t, append([]string{"audit", "-o", "json"}, args...)...)
	var r report
	err := json.Unmarshal([]byte(result.stdout), &r)
	if err != nil || result.code != 0 || result.stderr != "" || r.Version != 1 {
		t.Fatalf("want a report and nothing else, got %+v", result)
	}
	return r
}

func (r report) codes() []string {
	var codes []string
	for _, f := range r.Findings {
		codes = append(codes, strings.TrimSpace(f.Code+" "+f.Kind+" "+strings.TrimPrefix(f.Namespace+"/"+f.Name, "/")))
	}
	slices.Sort(codes)
	return codes
}

// await's limit is for a broken product, not for a slow machine.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
