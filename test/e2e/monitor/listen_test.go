//go:build e2e

package monitor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// scene is a cluster with one node and one Stack, shop/orders, that has the built-in sizes.
type scene struct {
	*fleet.Server
	// now answers for the Server. While it is nil, the cluster fails.
	now atomic.Pointer[fleet.Server]
	// run gives the pod that much in its volume. evict leaves only the event of its eviction.
	run   func(volume int64)
	evict func()
}

func newScene(t *testing.T) *scene {
	s := &scene{Server: fleet.NewServer(t)}
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		now := s.now.Load()
		if now == nil {
			fleet.Refuse(w, http.StatusForbidden)
		} else {
			now.ServeHTTP(w, r)
		}
		return true
	}
	node := fleet.Node("node", fleet.GiB(200), fleet.GiB(180))
	s.StartKubelet(node)
	stack := fleet.Decorated(fleet.Stack(t, "shop", "orders", ""), fleet.Policy(t, ""))
	pod := fleet.PodOf(t, stack, node.Name)
	change := func(add func(*fleet.Server)) {
		next := fleet.NewServer(t)
		next.AddNode(node, fleet.GiB(190))
		next.Add(stack)
		add(next)
		s.now.Store(next)
	}
	s.run = func(volume int64) {
		change(func(next *fleet.Server) { next.Run(pod, fleet.Use{Volume: volume, Container: fleet.GiB(1)}) })
	}
	s.evict = func() {
		change(func(next *fleet.Server) {
			next.Add(fleet.EvictionEvent(pod, `Usage of EmptyDir volume "share" exceeds the limit "6Gi". `))
		})
	}
	return s
}

// listenAsDeployed returns the command of the example's Deployment.
func listenAsDeployed(t *testing.T, s *scene, address string) *exec.Cmd {
	var deployment appsv1.Deployment
	check(t, yaml.UnmarshalStrict(tools.ReadFile(t, example(t, "deployment.yaml")), &deployment))
	args := deployment.Spec.Template.Spec.Containers[0].Args
	args = append(args, "--listen="+address, "--interval=200ms", "--kubeconfig="+s.Kubeconfig, "--kubelet-certificate-authority="+s.KubeletCA())
	return exec.CommandContext(t.Context(), tools.Product(t), args...)
}

// scrapeAsInExample returns the example's configuration, with a fixed target in place of discovery.
func scrapeAsInExample(t *testing.T, address string) string {
	var config struct {
		Global map[string]string `json:"global"`
		Rules  []string          `json:"rule_files"`
		Jobs   []map[string]any  `json:"scrape_configs"`
	}
	check(t, yaml.UnmarshalStrict(tools.ReadFile(t, example(t, "prometheus/prometheus.yml")), &config))
	config.Global = map[string]string{"evaluation_interval": "1s"}
	config.Rules[0] = example(t, "prometheus/"+config.Rules[0])
	job := config.Jobs[0]
	job["scrape_interval"] = "1s"
	delete(job, "kubernetes_sd_configs")
	delete(job, "relabel_configs")
	// The Prometheus Operator gives a target its own namespace.
	job["static_configs"] = []map[string]any{{"targets": []string{address}, "labels": map[string]string{"namespace": "workspace-audit"}}}
	text, err := yaml.Marshal(config)
	check(t, err)
	path := filepath.Join(t.TempDir(), "prometheus.yml")
	tools.WriteFile(t, path, text)
	return path
}

func TestListen(t *testing.T) {
	const orders = `kind="Stack", namespace="shop", name="orders"`
	firing := func(alert string) string {
		return fmt.Sprintf(`ALERTS{alertname=%q, alertstate="firing", %s}`, alert, orders)
	}
	s, address := newScene(t), tools.FreeAddress(t)
	s.run(fleet.GiB(1))
	listener := listenAsDeployed(t, s, address)
	listener.Stderr = t.Output()
	check(t, listener.Start())
	t.Cleanup(func() { _ = listener.Wait() }) // The end of the test's context has killed it.
	p := startPrometheus(t, scrapeAsInExample(t, address), t.TempDir())

	t.Log("A healthy workspace raises no alert.")
	p.await(t, "count_over_time(function_workspace_defaults_workspace_used_bytes{"+orders+"}[1m]) > 2 and on () absent(ALERTS)")

	t.Log("It grows.")
	s.run(fleet.GiB(4))
	p.await(t, firing("WorkspaceWillReachCap")+" unless on () "+firing("WorkspaceNearCap"))
	s.run(fleet.GiB(5.5))
	p.await(t, firing("WorkspaceNearCap"))
	checkMetrics(t, address)
	for _, query := range dashboardQueries(t) {
		p.await(t, query)
	}

	t.Log("It is evicted, and its use goes with its pod.")
	s.evict()
	p.await(t, firing("WorkspaceEvicted")+" and on () absent(function_workspace_defaults_workspace_used_bytes)")
	checkMetrics(t, address)
	// The rules' own tests would pass with a name that we don't serve.
	for _, r := range rules(t) {
		for _, name := range regexp.MustCompile(`function_workspace_defaults_\w+`).FindAllString(r.Expr, -1) {
			p.await(t, "count_over_time("+name+"[1h])")
		}
	}

	t.Log("The cluster refuses, and then answers again with no trace of the eviction.")
	s.now.Store(nil)
	p.await(t, `ALERTS{alertname="WorkspaceAuditBlind"} and on () absent(function_workspace_defaults_workspace_request_bytes) and on () up == 1`)
	s.run(fleet.GiB(1))
	p.await(t, "function_workspace_defaults_workspace_used_bytes and on () absent(ALERTS)")

	check(t, listener.Process.Signal(syscall.SIGTERM))
	if err := listener.Wait(); err != nil {
		t.Errorf("want a clean end on SIGTERM, got %v", err)
	}

	// Only Prometheus still knows that it passed 6Gi in its volume.
	suggestion, code := audit(t, s.Kubeconfig, "--prometheus", p.url, "--suggest", "--caps")
	for _, want := range []string{"Prometheus has history for", "emptyDirSizeLimit: 12Gi"} {
		if code != 0 || !strings.Contains(suggestion, want) {
			t.Errorf("want %q, got exit code %d and:\n%s", want, code, suggestion)
		}
	}
	t.Log(suggestion)
}

func checkMetrics(t *testing.T, address string) {
	metrics, err := tools.Fetch(t.Context(), "http://"+address+"/metrics")
	check(t, err)
	promtool := exec.Command(tools.Path(t, "promtool"), "check", "metrics")
	promtool.Stdin = bytes.NewReader(metrics)
	tools.Output(t, promtool)
}

// dashboardQueries returns them as Grafana sends them for all namespaces.
func dashboardQueries(t *testing.T) []string {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal(tools.ReadFile(t, example(t, "grafana/dashboard.json")), &dashboard))
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$namespace", ".*"))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no query")
	}
	return queries
}
