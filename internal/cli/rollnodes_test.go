package cli

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

func TestRollNodesRefusesBeforeItConnects(t *testing.T) {
	// Should a refusal ever be lost, there is still no cluster to reach.
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("KUBECONFIG", missing)
	for _, tc := range []struct {
		reason string
		flags  []string
		code   int
		want   string
	}{
		{"an unset variable must not mean the default cluster", []string{"--kubeconfig", ""}, exitUsage, "--kubeconfig: cannot be empty"},
		{"or the default context", []string{"--context", ""}, exitUsage, "--context: cannot be empty"},
		{"or no namespace", []string{"--namespace", ""}, exitUsage, "--namespace: cannot be empty"},
		{"or every pool", []string{"--pool", ""}, exitUsage, "cannot be empty"},
		{"a missing kubeconfig is named", []string{"--kubeconfig", missing}, exitFailure, missing},
	} {
		var out, messages bytes.Buffer
		code := run(append([]string{"roll-nodes"}, tc.flags...), streams{out: &out, err: &messages})
		if code != tc.code || out.Len() > 0 || !strings.Contains(messages.String(), tc.want) {
			t.Errorf("%s: want exit %d and the message %q, got exit %d, %q and %q", tc.reason, tc.code, tc.want, code, &out, &messages)
		}
	}
}
