//go:build e2e

package node_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const auditNamespace = "workspace-audit"

// grantAuditRoles applies the shipped roles, which must not open the kubelet's other endpoints.
func grantAuditRoles(t *testing.T, n *node.Node) {
	n.MustApply(t, example(t, "audit/access.yaml")...)
	n.MustApply(t, example(t, "audit/node-stats.yaml")...)
	// kubectl exits with 1 for "no".
	answer, _ := n.Kubectl(t, "auth", "can-i", "get", "nodes", "--subresource=proxy", "--as=system:serviceaccount:"+auditNamespace+":audit").Output()
	if string(answer) != "no\n" {
		t.Errorf("may the audit use nodes/proxy? Want no, got %q", answer)
	}
}

// auditExample returns a workload of example/audit with our image, the policy if there is one, and more arguments.
func auditExample(t *testing.T, file, policy string, args ...string) *unstructured.Unstructured {
	if policy != "" {
		args = append(args, "--policy-inline", policy)
	}
	edit := exec.Command(tools.Path(t, "yq"), `with(.. | select(.image? != null); .image = strenv(IMAGE) | .args += env(ARGS))`, tools.InCheckout(t, "example/audit", file))
	list, _ := json.Marshal(append([]string{}, args...)) // Strings always encode.
	edit.Env = []string{"IMAGE=" + productImage, "ARGS=" + string(list)}
	return cluster.Parse(t, tools.Output(t, edit))[0]
}

// runAuditJob runs the example's CronJob once, and returns its log and whether it succeeded.
func runAuditJob(t *testing.T, n *node.Node, name, policy string) (log string, succeeded bool) {
	cronJob := auditExample(t, "cronjob.yaml", policy)
	if err := unstructured.SetNestedField(cronJob.Object, true, "spec", "suspend"); err != nil {
		t.Fatal(err)
	}
	n.MustApply(t, cronJob)
	tools.Output(t, n.Kubectl(t, "create", "job", name, "--from=cronjob/audit", "--namespace", auditNamespace))
	tools.Eventually(t, "the job to end", func(ctx context.Context) (bool, error) {
		job, err := n.Client.BatchV1().Jobs(auditNamespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		succeeded = job.Status.Succeeded > 0
		return succeeded || job.Status.Failed > 0, nil
	})
	return string(tools.Output(t, n.Kubectl(t, "logs", "job/"+name, "--namespace", auditNamespace))), succeeded
}

// A check passes only if all use is known, so this also shows that the roles let the job measure.
func checkJobPasses(t *testing.T, n *node.Node, policy string) {
	if log, succeeded := runAuditJob(t, n, "healthy", policy); !succeeded || !strings.Contains(log, "steady") {
		t.Errorf("want the job to report the workspace and succeed, got %t and:\n%s", succeeded, log)
	}
}

func checkJobFails(t *testing.T, n *node.Node, policy string) {
	if log, succeeded := runAuditJob(t, n, "evicted", policy); succeeded || !strings.Contains(log, "Evicted") {
		t.Errorf("want the job to report an eviction and fail, got %t and:\n%s", succeeded, log)
	}
}
