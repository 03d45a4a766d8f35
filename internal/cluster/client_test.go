package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These only load a configuration. They make no request.
func TestKubeconfigIsNeverGuessed(t *testing.T) {
	const url = "http://127.0.0.1:1"
	empty, missing := filepath.Join(t.TempDir(), "empty"), filepath.Join(t.TempDir(), "missing")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for _, tc := range []struct {
		reason, variable string
		options          Options
		want             string // The server, or part of the error.
	}{
		{"the flag wins", missing, Options{Kubeconfig: writeKubeconfig(t, "test", url)}, url},
		{"then the variable", writeKubeconfig(t, "test", url), Options{}, url},
		{"a context can be chosen", missing, Options{Kubeconfig: writeKubeconfig(t, "", url), Context: "test"}, url},
		{"and must exist", missing, Options{Kubeconfig: writeKubeconfig(t, "test", url), Context: "prod"}, "prod"},
		{"a missing file", empty, Options{Kubeconfig: missing}, "cannot read the kubeconfig"},
		{"an empty file", missing, Options{Kubeconfig: empty}, "it names no cluster"},
		{"a variable that names no file", missing, Options{}, "it names no cluster"},
	} {
		t.Setenv("KUBECONFIG", tc.variable)
		var got string
		config, err := loadConfig(tc.options)
		if err != nil {
			got = err.Error()
		} else {
			got = config.Host
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s: want %q, got %q", tc.reason, tc.want, got)
		}
	}
}

func writeKubeconfig(t *testing.T, currentContext, url string) string {
	const format = `
current-context: %q
contexts: [{name: test, context: {cluster: test}}]
clusters: [{name: test, cluster: {server: %q}}]
`
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, format, currentContext, url), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKubectlIsPinnedToTheSameCluster(t *testing.T) {
	const url = "http://127.0.0.1:1"
	first, second := writeKubeconfig(t, "test", url), writeKubeconfig(t, "", url)
	both := first + string(filepath.ListSeparator) + second
	t.Chdir(filepath.Dir(first))
	for _, tc := range []struct {
		reason, variable string
		options          Options
		want             string
	}{
		{"the variable chose it", first, Options{}, "kubectl --kubeconfig=" + first + " --context=test"},
		{"the flags did, with a relative path", second, Options{Kubeconfig: "kubeconfig", Context: "prod"}, "kubectl --kubeconfig=" + first + " --context=prod"},
		{"only the variable takes several files", both, Options{}, "env KUBECONFIG=" + both + " kubectl --context=test"},
		{"a pod has no kubeconfig", first + ".missing", Options{}, "kubectl"},
	} {
		t.Setenv("KUBECONFIG", tc.variable)
		if got := strings.Join(Kubectl(tc.options), " "); got != tc.want {
			t.Errorf("%s: want %q, got %q", tc.reason, tc.want, got)
		}
	}
}
