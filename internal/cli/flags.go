package cli

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// policyFlags are shared by every command that takes a policy. They are pointers
// so that an empty value is an error, and does not mean the built-in policy.
type policyFlags struct {
	Policy       *string `help:"Read the policy from this file, or from the Composition, Promise or EnvironmentConfig in it." placeholder:"FILE" xor:"policy"`
	PolicyInline *string `help:"The policy itself, as YAML or JSON." placeholder:"YAML" xor:"policy"`
}

// load returns the built-in policy if neither flag is set.
func (f policyFlags) load() (*policy.Policy, error) {
	return policy.FromFlags(f.Policy, f.PolicyInline)
}

// inputFlags are those of the commands that read manifests.
type inputFlags struct {
	Namespace string   `help:"The namespace that profiles see for objects that have none." placeholder:"NAME" short:"n"`
	Paths     []string `arg:"" help:"Files or directories. With none, or -, read stdin." name:"path" optional:""`
}

func (f inputFlags) readsStdin() bool {
	return len(f.Paths) == 0 || slices.Contains(f.Paths, "-")
}
