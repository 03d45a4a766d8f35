//go:build e2e

package node_test

import (
	"context"
	"encoding/json"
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
	n.MustApply(t, auditExample(t, "deployment.yaml", tn.policy, "--interval=2s"))
	tools.Output(t, n.Kubectl(t, "rollout", "status", "deployment/audit", "--namespace", auditNamespace, "--timeout=5m"))
	p := startPrometheus(t, n)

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
