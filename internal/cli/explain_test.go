package cli

import (
	"strings"
	"testing"
)

func TestExplainFlags(t *testing.T) {
	const stack, promise = " ../../example/stack.yaml", " ../../example/crossplane-environment/environmentconfig.yaml"
	for _, c := range []struct {
		reason, args string
		code         int
		// output is a part of stdout and stderr.
		output string
	}{
		{"A policy can be checked by itself.", "--policy ../../example/size-tiers/policy.yaml", 0, "Total: 0 workspaces"},
		{"The gate needs input.", "--check", 1, "the input has no objects"},
		{"The summary is a table.", "--summary" + stack, 0, "(none)   gets values  1 "},
		{"JSON always has it.", "--summary -o json" + stack, 0, `"outcome": "getsValues"`},
		{"Both policies may be inside other objects.", "--check --policy" + promise + " --against" + promise + stack, 0, "the spec of 0 objects would change"},
		{"The report comes before the gate's verdict.", "--check --against" + promise + stack, 1, "3Gi -> 4Gi"},
	} {
		var out strings.Builder
		code := run(strings.Fields("explain "+c.args), streams{in: strings.NewReader(""), out: &out, err: &out})
		if code != c.code || !strings.Contains(out.String(), c.output) {
			t.Errorf("%s: want exit code %d and %q, got %d:\n%s", c.reason, c.code, c.output, code, &out)
		}
	}
}
