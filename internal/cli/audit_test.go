package cli

import (
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func TestAudit(t *testing.T) {
	server := fleet.NewServer(t)
	stack := fleet.Stack(t, "team", "bare", "")
	server.Add(stack)
	server.Namespaces = []string{"other"}
	node := fleet.Node("node", fleet.GiB(100), fleet.GiB(90))
	server.StartKubelet(node)
	server.AddNode(node, fleet.GiB(100))
	server.Run(fleet.PodOf(t, stack, "node"), fleet.Use{Volume: fleet.GiB(1)})
	t.Setenv("KUBECONFIG", server.Kubeconfig)

	stopped := httptest.NewServer(nil)
	stopped.Close()
	unreachable := filepath.Join(t.TempDir(), "kubeconfig")
	tools.WriteFile(t, unreachable, []byte("contexts: [{name: a, context: {cluster: a}}]\nclusters: [{name: a, cluster: {server: "+stopped.URL+"}}]"))

	for _, tc := range []struct {
		reason, args   string
		code           int
		stdout, stderr string
	}{
		{"findings alone are no failure", "", 0, "NoRequest", ""},
		{"a check still prints the report", "--check -o json", exitFailure, `"usedBytes": 1073741824`, "check failed: 1 finding"},
		{"an ignored code is reported, and passes", "--check --ignore NoRequest --ignore NodeAtRisk", 0, "NoRequest", ""},
		{"another code still fails", "--check --ignore Evicted", exitFailure, "NoRequest", "check failed"},
		{"a misspelt code would ignore nothing", "--check --ignore Norequest", exitUsage, "", "use one of"},
		{"nor would one without a check", "--ignore NoRequest", exitUsage, "", "add --check"},
		{"no policy is judged unless one is given", "-o json", 0, `"policy": ""`, ""},
		{"a script", "-o sh --check", exitFailure, "#!/bin/sh", "check failed"},
		{"an empty namespace passes", "--check -n other", 0, "Found no Stacks", ""},
		{"a misspelt one does not", "--check -n taem", exitFailure, "there is no namespace taem", "check failed"},
		{"a suggestion", "--suggest", 0, "request: 1.5Gi", ""},
		{"with caps", "--suggest --caps", 0, "limit: 8Gi", ""},
		{"with turns", "--suggest --reclaim", 0, "workspaceReclaimPolicy: Delete", ""},
		{"caps need a suggestion", "--caps", exitUsage, "", "add --suggest"},
		{"a header needs a name", "--prometheus-header tenant --prometheus " + stopped.URL, exitUsage, "", "a name and a value"},
		{"none from nothing", "--suggest -n other", exitFailure, "", "nothing was measured"},
		{"an unreachable cluster", "--context a --kubeconfig " + unreachable, exitFailure, "", "cannot reach the cluster"},
		{"a suggestion is no check", "--suggest --check", exitUsage, "", "can't be used together"},
		{"nor is it JSON", "--suggest -o json", exitUsage, "", "prints YAML"},
		{"a duration needs a unit", "--for 10", exitUsage, "", "--for"},
		{"and cannot be negative", "--for=-1m", exitUsage, "", "cannot be negative"},
		{"a list is no namespace", "-n a,b", exitUsage, "", "not the name of a namespace"},

		{"a kubelet is asked directly", "-o json --node-stats kubelet --kubelet-certificate-authority " + server.KubeletCA(), 0, `"usedBytes": 1073741824`, ""},
		{"or without verifying it", "-o json --node-stats kubelet --kubelet-insecure-tls", 0, `"usedBytes": 1073741824`, ""},
		{"but only if told to", "--suggest --node-stats kubelet", exitFailure, "", "pass --kubelet-certificate-authority"},
		{"a CA is no use unverified", "--node-stats kubelet --kubelet-insecure-tls --kubelet-certificate-authority a", exitUsage, "", "can't be used together"},
		{"nor through the proxy", "--kubelet-certificate-authority a", exitUsage, "", "need --node-stats=kubelet"},

		{"a port alone is no address", "--listen 8080", exitFailure, "", "such as :8080"},
		{"a listener checks nothing", "--listen 127.0.0.1:0 --check", exitUsage, "", "can't be used together"},
		{"and has no end", "--listen 127.0.0.1:0 --for 1m", exitUsage, "", "until it is stopped"},
		{"it needs a pause", "--listen 127.0.0.1:0 --interval 0s", exitUsage, "", "above 0"},
		{"an interval needs a listener", "--interval 1m", exitUsage, "", "add --listen"},

		{"an unreachable Prometheus", "--history 2w --prometheus " + stopped.URL, exitFailure, "", "cannot read the history from Prometheus at " + stopped.URL},
		{"a host is no URL", "--prometheus localhost:9090", exitUsage, "", "whole URL"},
		{"nor is nothing", "--prometheus=", exitUsage, "", "whole URL"},
		{"a history needs a unit", "--history 14 --prometheus " + stopped.URL, exitUsage, "", "--history"},
		{"and a length", "--history 0 --prometheus " + stopped.URL, exitUsage, "", "above 0"},
		{"and a Prometheus", "--history 14d", exitUsage, "", "need --prometheus"},
		{"a CA would not protect HTTP", "--prometheus-certificate-authority a --prometheus " + stopped.URL, exitUsage, "", "https://"},
		{"history takes no samples", "--for 1m --prometheus " + stopped.URL, exitUsage, "", "takes none"},
		{"and asks no kubelet", "--node-stats kubelet --prometheus " + stopped.URL, exitUsage, "", "asks no node"},
	} {
		var stdout, stderr strings.Builder
		code := run(append([]string{"audit"}, strings.Fields(tc.args)...), streams{out: &stdout, err: &stderr})
		holds := func(got, want string) bool { return strings.Contains(got, want) && (want != "" || got == "") }
		if code != tc.code || !holds(stdout.String(), tc.stdout) || !holds(stderr.String(), tc.stderr) {
			t.Errorf("%s: want exit code %d with %q and %q, got %d with %q and %q", tc.reason, tc.code, tc.stdout, tc.stderr, code, &stdout, &stderr)
		}
	}
}
