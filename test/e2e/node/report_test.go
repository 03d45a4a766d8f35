//go:build e2e

package node_test

import (
	"encoding/json"
	"os/exec"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// report is the part of audit's JSON that these tests read.
type report struct {
	Workspaces []struct {
		Name      string
		UsedBytes *int64
		Installed bool
	}
	Findings []finding
	Unknown  []string
}

type finding struct {
	Code, Severity, Name, Message, Fix string
}

// audit returns the command that audits the tenant against its policy, as the administrator.
func (tn *tenant) audit(args ...string) *exec.Cmd {
	cmd := exec.Command(tools.Product(tn.t), "audit", "--kubeconfig", tn.Kubeconfig, "--namespace", tn.namespace)
	if tn.policy != "" {
		cmd.Args = append(cmd.Args, "--policy-inline", tn.policy)
	}
	cmd.Args = append(cmd.Args, args...)
	return cmd
}

func (tn *tenant) report() (r report) {
	tn.t.Helper()
	if err := json.Unmarshal(tools.Output(tn.t, tn.audit("--output", "json")), &r); err != nil {
		tn.t.Fatal(err)
	}
	return r
}

// warnings returns the codes that fail a check, sorted and each once.
func (r report) warnings() (codes []string) {
	for _, f := range r.Findings {
		if f.Severity == "warning" {
			codes = append(codes, f.Code)
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// measured counts the workspaces that are reported as installed, and as using at least so much.
func (r report) measured(bytes int64) (count int) {
	for _, w := range r.Workspaces {
		if w.Installed && w.UsedBytes != nil && *w.UsedBytes >= bytes {
			count++
		}
	}
	return count
}
