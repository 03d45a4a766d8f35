//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// benchAudit audits a large fleet on a stand-in API server, whose nodes are slow to answer.
func benchAudit(b *testing.B, r report) {
	const (
		workspaces, nodes = 5000, 500
		nodeDelay         = 100 * time.Millisecond
		timeTarget        = 10 * time.Second
		memoryTarget      = 200 << 20
	)
	server := largeFleet(b, workspaces, nodes)
	server.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		// Each node is asked for its statistics, and then for its thresholds.
		if strings.Contains(r.URL.Path, "/proxy/") {
			time.Sleep(nodeDelay)
		}
		return false
	}
	measure := build(b, "measure")
	for _, mode := range []string{"--output=json", "--suggest"} {
		p := &process{b: b, measure: measure, argv: []string{tools.Product(b), "audit", "--kubeconfig", server.Kubeconfig, mode}}
		elapsed := medians(3, p.run)[0]
		measured := strings.Count(string(p.stdout), `"installed": true`)
		if measured != workspaces && !strings.Contains(string(p.stdout), fmt.Sprintf("the use of %d of", workspaces)) {
			b.Fatalf("audit %s has not measured every workspace:\n%.2000s", mode, p.stdout)
		}
		work := fmt.Sprintf("audit %s, %d workspaces", mode, workspaces)
		inTurn := 2 * nodes * nodeDelay
		r.row(work, millis(elapsed), "nodes in turn "+millis(inTurn), fmt.Sprintf("%.2f times faster", float64(inTurn)/float64(elapsed)), "under "+timeTarget.String(), elapsed < timeTarget)
		r.row(work, mebibytes(p.peak), "", "peak memory", "under "+mebibytes(memoryTarget), p.peak < memoryTarget)
	}
}

// largeFleet has a Stack, a Workspace and a pod for each workspace, with the managed
// fields that a real API server adds. Each node also runs 20 other pods.
func largeFleet(b *testing.B, workspaces, nodes int) *fleet.Server {
	server := fleet.NewServer(b)
	policy := fleet.Policy(b, "")
	for i := range workspaces {
		stack := fleet.Stack(b, fmt.Sprint("team-", i%100), fmt.Sprint("stack-", i), "")
		config := map[string]any{}
		for key := range 20 {
			config[fmt.Sprint("app:setting", key)] = "a value of a usual length"
		}
		stack.Object["spec"].(map[string]any)["config"] = config
		if i%10 > 0 {
			stack = fleet.Decorated(stack, policy)
		}
		workspace, err := operator.Workspace(stack)
		if err != nil {
			b.Fatal(err)
		}
		pod := fleet.PodOf(b, stack, fmt.Sprint("node-", i%nodes))
		for _, object := range []metav1.Object{stack, workspace, pod} {
			object.SetManagedFields(managedFields(b, object))
		}
		server.Add(stack, workspace)
		server.Run(pod, fleet.Use{Volume: fleet.GiB(float64(i%23) / 10), Container: fleet.GiB(0.9)})
	}
	for i := range nodes {
		node := fleet.Node(fmt.Sprint("node-", i), fleet.GiB(100), fleet.GiB(90))
		for image := range 30 {
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("registry.example.com/image@sha256:%064d", image)}})
		}
		server.StartKubelet(node)
		server.AddNode(node, fleet.GiB(70))
		for other := range 20 {
			pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}, Volumes: []corev1.Volume{{Name: "token"}}}}
			pod.Name = fmt.Sprint("other-", other)
			server.Pods[node.Name] = append(server.Pods[node.Name], fleet.PodStats(pod, fleet.Use{}))
		}
	}
	return server
}

// managedFields returns one manager's entry, which has a key for each of the object's own.
func managedFields(b *testing.B, object any) []metav1.ManagedFieldsEntry {
	var keysOf func(value any) map[string]any
	keysOf = func(value any) map[string]any {
		keys := map[string]any{}
		switch value := value.(type) {
		case map[string]any:
			for key, child := range value {
				keys["f:"+key] = keysOf(child)
			}
		case []any:
			for i, item := range value {
				keys[fmt.Sprintf(`k:{"name":"%d"}`, i)] = keysOf(item)
			}
		}
		return keys
	}
	var decoded any
	text, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(text, &decoded)
	}
	if err == nil {
		text, err = json.Marshal(keysOf(decoded))
	}
	if err != nil {
		b.Fatal(err)
	}
	return []metav1.ManagedFieldsEntry{{Manager: "crossplane", Operation: metav1.ManagedFieldsOperationApply, FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{Raw: text}}}
}
