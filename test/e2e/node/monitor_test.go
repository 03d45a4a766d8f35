//go:build e2e

package node_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// checkMonitor runs the example's Deployment, scrape configuration, alerts and dashboard,
// with shorter intervals, beside a workspace that grows until it is evicted.
func checkMonitor(t *testing.T, n *node.Node) {
	t.Parallel()
	const sizeLimit = 150 * mebibyte
	tn := newTenant(t, n, "growing", sizes("100Mi", "200Mi", "150Mi"))
	p := startMonitor(t, n)

	tn.create(stack("app", "-grow=/share=170 -pace=400ms /home/user=5"))
	tn.await("the install", func(c census) bool { return c.Installed == 1 })
	p.await(`ALERTS{alertname=~"WorkspaceNearCap|WorkspaceWillReachCap", alertstate="firing", namespace="growing", name="app"}`)
	if len(tn.evictions()) > 0 {
		t.Fatal("the kubelet evicted the workspace before an alert fired")
	}
	alerted := time.Now()
	tn.awaitEviction()
	t.Logf("The eviction came %s after the alert.", time.Since(alerted).Round(time.Second))

	// A new pod would grow again, and only history is to speak here.
	if err := n.Client.AppsV1().StatefulSets(tn.namespace).Delete(t.Context(), "app-workspace", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	p.await(`ALERTS{alertname="WorkspaceEvicted", alertstate="firing", namespace="growing", name="app"}`)
	tools.Eventually(t, "the pod to go", func(context.Context) (bool, error) { return len(tn.pods()) == 0, nil })

	highest := p.await(`max(max_over_time(function_workspace_defaults_workspace_used_bytes{namespace="growing"}[1h]))`)
	peak := max(int64(highest[0].Value), sizeLimit)
	tn.policy = string(tools.Output(t, tn.audit("--suggest", "--prometheus", p.url)))
	pod, err := operator.Pod(tn.generate(stack("app", "")))
	if err != nil {
		t.Fatal(err)
	}
	limit, share := pod.Spec.Containers[0].Resources.Limits.StorageEphemeral(), pod.Spec.Volumes[0].EmptyDir.SizeLimit
	t.Logf("For a peak of %d MiB, the suggestion has the limit %s and the size limit %s.", peak/mebibyte, limit, share)
	if limit.Value() <= peak || share.Value() <= peak {
		t.Errorf("a cap is not above the peak:\n%s", tn.policy)
	}

	for _, query := range dashboardQueries(t) {
		p.await(query)
	}
}

// TestGrowthWithinRequests has workspaces fill a node though each keeps to its request, which was
// inflated to make up for disk that the scheduler cannot see. They have no cap, so only their shares can warn.
func TestGrowthWithinRequests(t *testing.T) {
	const (
		request = 768 * mebibyte
		// Six of these fill 70% of the node's room. It evicts once three have grown by 175 MiB.
		install = "/home/user=197"
		growth  = "-grow=/share=300 -pace=300ms "
	)
	onNode(t, func(t *testing.T, n *node.Node) {
		grantAuditRoles(t, n)
		p := startMonitor(t, n)
		tools.Output(t, exec.Command("fallocate", "--length", fmt.Sprint(freeBytes(t)-incidentFree), node.Disk+"/taken"))
		tn := newTenant(t, n, "growing", sizes(fmt.Sprint(request), "none", "none"))
		for i := range 3 {
			tn.create(stack(fmt.Sprint("steady-", i), install))
			tn.create(stack(fmt.Sprint("growing-", i), growth+install))
		}
		tn.await("the installs", func(c census) bool { return c.Installed == 6 })

		alerts := p.await(`ALERTS{alertname="WorkspaceOverShare", alertstate="firing", namespace="growing"}`)
		alerted := time.Now()
		if len(tn.evictions()) > 0 {
			t.Fatal("the kubelet evicted a workspace before the alert fired")
		}
		for _, alert := range alerts {
			if !strings.HasPrefix(string(alert.Metric["name"]), "growing-") {
				t.Errorf("want an alert only for a workspace that grows, got %s", alert)
			}
		}
		// audit takes a sample of its own, which need not be the monitor's.
		for r := tn.report(); !slices.Contains(r.warnings(), "OverShare"); r = tn.report() {
			if len(tn.evictions()) > 0 {
				t.Fatalf("want the warning OverShare before the eviction, got %+v", r)
			}
		}
		if len(tn.evictions()) > 0 {
			t.Fatal("the kubelet evicted a workspace before audit warned")
		}

		if got := tn.awaitEviction().Message; !strings.Contains(got, "The node was low on resource: ephemeral-storage") {
			t.Errorf("want an eviction because the node is short of disk, got %q", got)
		}
		t.Logf("The eviction came %s after the alert.", time.Since(alerted).Round(time.Second))
		if peak := p.await(`max(max_over_time(function_workspace_defaults_workspace_used_bytes[1h]))`)[0].Value; peak > request {
			t.Errorf("want all use within the request, got %s bytes", peak)
		}

		// The workspaces that filled the node go, and it has room again.
		for i := range 3 {
			if err := n.Client.AppsV1().StatefulSets(tn.namespace).Delete(t.Context(), fmt.Sprintf("growing-%d-workspace", i), metav1.DeleteOptions{}); err != nil {
				t.Fatal(err)
			}
		}
		tools.Eventually(t, "the node to recover", func(ctx context.Context) (bool, error) {
			return len(tn.pods()) <= 3 && n.Schedulable(ctx) == nil, nil
		})
		if r := tn.report(); !slices.Contains(r.warnings(), "Evicted") {
			t.Errorf("want the eviction to stay a warning, as no size has changed, got %+v", r.Findings)
		}
	})
}

// startMonitor deploys the example's monitor, which has no policy, and a Prometheus that scrapes it.
func startMonitor(t *testing.T, n *node.Node) prometheus {
	n.MustApply(t, auditExample(t, "deployment.yaml", "", "--interval=2s"))
	tools.Output(t, n.Kubectl(t, "rollout", "status", "deployment/audit", "--namespace", auditNamespace, "--timeout=5m"))
	return startPrometheus(t, n)
}

type prometheus struct {
	t   *testing.T
	url string
	api promv1.API
}

func startPrometheus(t *testing.T, n *node.Node) prometheus {
	dir, address := t.TempDir(), tools.FreeAddress(t)
	read := func(name string) []byte {
		return tools.ReadFile(t, tools.InCheckout(t, "example/audit/prometheus", name))
	}
	config := strings.NewReplacer(
		"scrape_interval: 30s", "scrape_interval: 1s",
		"- role: pod\n", "- role: pod\n        kubeconfig_file: "+n.Kubeconfig+"\n",
	).Replace(string(read("prometheus.yml"))) + "global: {evaluation_interval: 1s}\n"
	tools.WriteFile(t, filepath.Join(dir, "prometheus.yml"), []byte(config))
	tools.WriteFile(t, filepath.Join(dir, "rules.yml"), read("rules.yml"))

	cmd := exec.Command(tools.Path(t, "prometheus"), "--web.listen-address="+address)
	cmd.Dir = dir
	p := prometheus{t: t, url: "http://" + address}
	client, err := api.NewClient(api.Config{Address: p.url})
	if err != nil {
		t.Fatal(err)
	}
	p.api = promv1.NewAPI(client)
	tools.Start(t, cmd).Await(t, func(ctx context.Context) error {
		_, err := p.api.Rules(ctx)
		return err
	})
	p.await(`up == 1`)
	return p
}

// await waits until a query returns data.
func (p prometheus) await(query string) (result model.Vector) {
	p.t.Helper()
	tools.Eventually(p.t, query, func(ctx context.Context) (bool, error) {
		value, _, err := p.api.Query(ctx, query, time.Now())
		result, _ = value.(model.Vector)
		return len(result) > 0, err
	})
	return result
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(tools.ReadFile(t, tools.InCheckout(t, "example/audit/grafana/dashboard.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$namespace", ".*"))
		}
	}
	if len(queries) == 0 || slices.Contains(queries, "") {
		t.Fatalf("cannot find the dashboard's queries: %q", queries)
	}
	return queries
}
