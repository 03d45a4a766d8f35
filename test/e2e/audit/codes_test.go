//go:build e2e

package audit

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// The policy in force names its caps. A held workspace has an earlier one's.
const (
	current = "defaults: {storage: {limit: 8Gi, emptyDirSizeLimit: 6Gi}}\nrelease: [{match: {names: [training]}}]\nprofiles: [{name: data, match: {namespaces: [data]}, storage: {request: 6Gi}}]\n"
	earlier = "defaults: {storage: {request: 2Gi, limit: 4Gi, emptyDirSizeLimit: 3Gi}}"
)

func use(volume, container float64) fleet.Use {
	return fleet.Use{Volume: fleet.GiB(volume), Container: fleet.GiB(container)}
}

func TestFindings(t *testing.T) {
	e := start(t, "pulumi.com_stacks.yaml", "auto.pulumi.com_*", "workspace.devfile.io_*")
	e.populate(t)
	policy := "--policy-inline=" + fleet.PolicyHeader + current

	t.Run("WithoutNodeStatistics", func(t *testing.T) {
		r := e.audit(t, policy)
		for _, w := range r.Workspaces {
			if w.UsedBytes != nil {
				t.Errorf("want the use of %s to be unknown, got %d", w.Name, *w.UsedBytes)
			}
		}
		if !slices.Contains(r.codes(), "Evicted Stack shop/checkout") {
			t.Errorf("want the findings that need no statistics, got %q", r.codes())
		}
		for _, flag := range []string{"--check", "--suggest"} {
			result := e.product(t, "audit", policy, "-n", "web", flag)
			if result.code != 1 || !strings.Contains(result.stderr, `grant "get" on "nodes/proxy"`) {
				t.Errorf("%s: want a failure that names the right, got %+v", flag, result)
			}
		}
	})

	e.grantNodeProxy(t)
	r := e.audit(t, policy)
	want := []string{
		"BrokenInstall Stack shop/billing",
		"CapAboveRoom Node node-b",
		"Evicted Stack shop/checkout",
		"Held Stack web/dns",
		"Locked Stack ops/locked",
		"NearCap Stack data/lake",
		"NoRequest DevWorkspace dev/alice",
		"NodeAtRisk Node node-b",
		"OutOfSync Stack ops/behind",
		"OverRequest Stack shop/orders",
		"Stale Stack ml/training",
		"Unschedulable Stack ops/huge",
		"UpdateFailed Stack ops/lost",
		"UpdateHung Stack ops/hung",
		"WouldBeEvicted Stack ml/training",
		"WouldBeRefused Stack sandbox/demo",
		"WouldNotFit Fleet",
	}
	if diff := cmp.Diff(want, r.codes()); diff != "" || len(r.Unknown) > 0 {
		t.Fatalf("unknown: %q; findings: -want, +got:\n%s", r.Unknown, diff)
	}
	t.Log("\n" + e.product(t, "audit", policy).stdout)
	t.Log("\n" + e.product(t, "audit", policy, "--suggest").stdout)

	t.Run("CronJob", func(t *testing.T) {
		var cronJob batchv1.CronJob
		check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(example(t, "cronjob.yaml")[0].Object, &cronJob))
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "audit"}, Spec: cronJob.Spec.JobTemplate.Spec.Template.Spec}
		_, err := e.Client.CoreV1().Pods(cronJob.Namespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		check(t, err)
		// Namespace web has a healthy workspace and a held one. Only the API server can reach these kubelets.
		for namespace, want := range map[string]int{"web": 0, "shop": 1, "default": 0, "misspelled": 1} {
			result := e.product(t, append(pod.Spec.Containers[0].Args, "--node-stats=proxy", "-n", namespace)...)
			if result.code != want {
				t.Errorf("namespace %s: want exit code %d, got %+v", namespace, want, result)
			}
		}
	})

	t.Run("For", func(t *testing.T) {
		r := e.audit(t, "-n", "web", "--for", "1s")
		if r.Samples < 2 || len(r.Workspaces) != 2 {
			t.Errorf("want several samples of two workspaces, got %+v", r)
		}
	})

	t.Run("RefusedList", func(t *testing.T) {
		result := e.product(t, "audit", "--kubeconfig", e.KubeconfigFor(t, "default", "default"))
		if result.code != 1 || result.stdout != "" || !strings.Contains(result.stderr, `grant "list" on "stacks.pulumi.com"`) {
			t.Errorf("want only an error that names the right, got %+v", result)
		}
	})

	t.Run("Tenant", e.asTenant)
	t.Run("Script", e.runScript)
	t.Run("Admission", e.sizedAtAdmission)
}

// asTenant audits with a few rights in one namespace.
func (e *env) asTenant(t *testing.T) {
	e.apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: shop, name: tenant},
			rules: [{apiGroups: ['', pulumi.com], resources: [pods, events, stacks], verbs: [list]}]}`)
	e.apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: shop, name: tenant},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}, subjects: [{kind: ServiceAccount, name: default, namespace: shop}]}`)
	args := []string{"-n", "shop", "--kubeconfig", e.KubeconfigFor(t, "shop", "default")}
	await(t, "the tenant's rights", func() bool { return e.product(t, append([]string{"audit"}, args...)...).code == 0 })
	r := e.audit(t, args...)
	unknown := strings.Join(r.Unknown, "\n")
	if !slices.Contains(r.codes(), "Evicted Stack shop/checkout") || !strings.Contains(unknown, "the use of 4 workspaces on node-a, node-b is unknown") || !strings.Contains(unknown, "the nodes are unknown") {
		t.Errorf("want the eviction, and the rest unknown, got %q and:\n%s", r.codes(), unknown)
	}
}

// runScript runs audit's script with the real kubectl, which only the script tells where the cluster is.
func (e *env) runScript(t *testing.T) {
	const selector = "metadata.name=billing-workspace-0"
	before := e.pods(t, selector)[0].UID
	e.setStatus(t, "ops", "locked", `{"lastUpdate":{"lastResyncTime":"`+time.Now().UTC().Format(time.RFC3339)+`"}}`)
	shell := exec.Command("sh", "-c", e.product(t, "audit", "--kubeconfig", e.Kubeconfig, "-o", "sh").stdout)
	shell.Env = []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(tools.Path(t, "kubectl")) + ":" + os.Getenv("PATH")}
	output, _ := shell.CombinedOutput() // The output says how far it came.
	for _, want := range []string{
		"hung patched\nstack.pulumi.com/hung annotated",
		`"behind" deleted`,
		`"billing-workspace-0" deleted`,
		"lost annotated",
		// The lock's checks pass, and then the stand-in kubelet runs no command.
		"/exec/ops/locked-workspace-0/pulumi?command=sh",
		"unlock stopped for ops/locked",
	} {
		if !strings.Contains(string(output), want) || strings.Count(string(output), "stopped for") != 1 {
			t.Errorf("want %q, and only the lock's step to stop, got:\n%s", want, output)
		}
	}
	await(t, "a new pod for the broken install", func() bool {
		pods := e.pods(t, selector)
		return len(pods) == 1 && pods[0].UID != before
	})
}

// sizedAtAdmission audits bare workspaces whose pods the admission command's output has sized.
func (e *env) sizedAtAdmission(t *testing.T) {
	const capped = fleet.PolicyHeader + "profiles: [{name: ide, match: {kinds: [DevWorkspace]}, storage: {limit: 9Gi, emptyDirSizeLimit: 7Gi}}]\n"
	e.MustApply(t, cluster.Parse(t, []byte(e.product(t, "admission", "--api-version=v1beta1", "--policy-inline", capped).stdout))...)
	for _, probe := range []*unstructured.Unstructured{fleet.Stack(t, "default", "probe", ""), fleet.DevWorkspace(t, "default", "probe")} {
		pod, err := operator.Pod(probe)
		check(t, err)
		await(t, "admission to size pods", func() bool {
			got, err := e.Client.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err == nil && !got.Spec.Containers[0].Resources.Requests.StorageEphemeral().IsZero()
		})
	}
	// Only node-a has room for them.
	check(t, e.Client.CoreV1().Nodes().Delete(t.Context(), "node-b", metav1.DeleteOptions{}))
	e.create(t, fleet.Stack(t, "gitops", "infra", "{podTemplate: {spec: {containers: [{name: pulumi}, {name: proxy, image: proxy, resources: {requests: {ephemeral-storage: 1Gi}}}]}}}"), use(1, 1))
	e.create(t, fleet.DevWorkspace(t, "gitops", "bob"), use(1, 1))
	await(t, "their pods", func() bool { return len(e.pods(t, "status.phase=Running,metadata.namespace=gitops")) == 2 })

	for policy, want := range map[string][]string{
		capped: nil,
		capped + "defaults: {storage: {request: 5Gi}}": {"Stale DevWorkspace gitops/bob", "Stale Stack gitops/infra"},
	} {
		if diff := cmp.Diff(want, e.audit(t, "-n", "gitops", "--policy-inline", policy).codes()); diff != "" {
			t.Errorf("under %q: -want, +got:\n%s", policy, diff)
		}
	}
}

// populate makes a workspace or a node for each fault of disk, and two healthy workspaces.
func (e *env) populate(t *testing.T) {
	e.addNode(t, fleet.Node("node-a", fleet.GiB(200), fleet.GiB(180)), fleet.GiB(170))
	e.EnsureNamespace(t, "sandbox")
	e.apply(t, "{apiVersion: v1, kind: LimitRange, metadata: {namespace: sandbox, name: small}, spec: {limits: [{type: Container, max: {ephemeral-storage: 5Gi}}]}}")
	stack := func(namespace, name, policy string, u fleet.Use) {
		e.create(t, fleet.Decorated(fleet.Stack(t, namespace, name, ""), fleet.Policy(t, policy)), u)
	}
	stack("web", "site", current, use(0.6, 0.9))
	stack("web", "dns", earlier, use(0.4, 0.9))
	stack("shop", "orders", current, use(2.5, 1.9))
	stack("shop", "checkout", current, use(0.9, 1))
	stack("shop", "billing", current, use(0.3, 0.5))
	stack("data", "lake", current, use(5.1, 0.8))
	stack("sandbox", "demo", current, fleet.Use{})
	e.create(t, fleet.DevWorkspace(t, "dev", "alice"), use(2.7, 0.4))
	// Only a workspace with other sizes than the policy's can be above those and still run.
	stack("ml", "training", "defaults: {storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}}", use(7.5, 2.5))
	e.awaitRunning(t, 8)

	e.setStatus(t, "shop", "billing", `{"lastUpdate":{"state":"failed","failures":3,"message":"error: installing plugin: write plugin: no space left on device"}}`)

	evicted := e.pods(t, "metadata.name=checkout-workspace-0")[0]
	e.evict(t, &evicted, `Usage of EmptyDir volume "share" exceeds the limit "6Gi". `)
	await(t, "the StatefulSet to replace the evicted pod", func() bool { return len(e.pods(t, "status.phase=Running,metadata.name="+evicted.Name)) == 1 })

	e.populateStuck(t)

	// This node comes last, so that no other pod lands on it.
	e.addNode(t, fleet.Node("node-b", fleet.GiB(20), fleet.GiB(18)), fleet.GiB(3.5))
	e.create(t, fleet.Decorated(fleet.Stack(t, "shop", "catalog", "{podTemplate: {spec: {containers: [{name: pulumi}], nodeSelector: {kubernetes.io/hostname: node-b}}}}"),
		fleet.Policy(t, current)), use(0.5, 0.9))
	e.awaitRunning(t, 13)
}

// populateStuck makes the Stacks of namespace ops, each of which is down in its own way.
func (e *env) populateStuck(t *testing.T) {
	longAgo := metav1.NewTime(time.Now().Add(-time.Hour))
	stamp := longAgo.UTC().Format(time.RFC3339)
	decorated := func(name, workspace, policy string) *unstructured.Unstructured {
		return fleet.Decorated(fleet.Stack(t, "ops", name, workspace), fleet.Policy(t, policy))
	}
	for name, status := range map[string]string{
		"locked": `{"lastUpdate":{"state":"failed","message":"error: the stack is currently locked by 1 lock(s).\n  file:///l.json: created by pulumi@locked-workspace-0 (pid 7) at ` + stamp + `"}}`,
		"lost":   `{"lastUpdate":{"state":"failed","message":"error reading from server: EOF"}}`,
		"hung":   `{"currentUpdate":{"name":"hung-1"},"conditions":[{"type":"Reconciling","status":"True","reason":"StackProcessing","message":"","lastTransitionTime":"` + stamp + `"}]}`,
	} {
		e.create(t, decorated(name, "", current), use(0.5, 0.5))
		e.setStatus(t, "ops", name, status)
	}

	// The operator never sees this Stack's new sizes. Without managedFields, they don't count as just written.
	e.create(t, decorated("behind", "", earlier), use(0.5, 0.5))
	_, err := e.ApplyAs(t.Context(), "crossplane", decorated("behind", "", current))
	check(t, err)
	e.patchStack(t, "ops", "behind", `{"metadata":{"managedFields":[{}]}}`)
	e.awaitRunning(t, 12)

	// A node could hold this one, but not beside the others. The message is the scheduler's own.
	e.create(t, decorated("huge", "{resources: {requests: {ephemeral-storage: 170Gi}}}", current), fleet.Use{})
	await(t, "the scheduler to give up", func() bool {
		pods := e.pods(t, "metadata.name=huge-workspace-0")
		if len(pods) == 0 || len(pods[0].Status.Conditions) == 0 {
			return false
		}
		pods[0].Status.Conditions[0].LastTransitionTime = longAgo
		_, err := e.Client.CoreV1().Pods("ops").UpdateStatus(t.Context(), &pods[0], metav1.UpdateOptions{})
		return err == nil
	})
}

func (e *env) setStatus(t *testing.T, namespace, name, status string) {
	e.patchStack(t, namespace, name, `{"status":`+status+`}`, "status")
}

func (e *env) patchStack(t *testing.T, namespace, name, patch string, subresources ...string) {
	stacks, err := e.Resource(fleet.Stack(t, namespace, name, ""))
	check(t, err)
	_, err = stacks.Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresources...)
	check(t, err)
}
