// Package policy checks a policy document, and says which settings each
// object gets.
package policy

import (
	"fmt"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Rollout says when existing workspaces get changed defaults.
type Rollout string

// The rollouts.
const (
	Immediate Rollout = "Immediate"
	OnChange  Rollout = "OnChange"
)

// Kind is a workspace kind that profiles can match.
type Kind struct {
	Name string
	// CapsByName says that the kind gets a limit or a size limit only from a
	// profile that lists it in match.kinds.
	CapsByName bool
}

// The workspace kinds.
var (
	Stack        = Kind{Name: "Stack"}
	Workspace    = Kind{Name: "Workspace"}
	DevWorkspace = Kind{Name: "DevWorkspace", CapsByName: true}

	workspaceKinds = []Kind{Stack, Workspace, DevWorkspace}
)

// Policy is a checked policy. It is never changed, so goroutines can share it.
type Policy struct {
	Rollout Rollout
	// FromEnvironment, if set, is the key of the Composition environment that holds the real
	// policy. No other field is set then.
	FromEnvironment string
	// Warnings are about parts of the policy that are valid but can have no effect.
	Warnings []string
	// Document is the policy as it was written. It is nil for the built-in one.
	Document object.Node

	defaults  Settings
	profiles  []profile
	releases  []release
	nodePools []nodePool
}

// Settings are what a policy offers one workspace: its profile's values, laid over the defaults.
type Settings struct {
	Storage       storage.Defaults
	Template      template.Template
	ReclaimPolicy string
	ReclaimLayer  plan.Layer
	// MatchedLabels are the label keys that choose profiles. Adding one to an
	// object could give it another profile next time.
	MatchedLabels map[string]bool
}

// profile is one entry of profiles, already laid over the defaults.
type profile struct {
	name     string
	match    matcher
	skip     bool
	settings Settings
}

// nodePool is one entry of nodePools.
type nodePool struct {
	match matcher
	drift karpenter.Drift
}

// BuiltIn returns the policy that applies when none is given.
func BuiltIn() *Policy {
	return &Policy{Rollout: OnChange, defaults: Settings{Storage: builtIn}}
}

// AsksForHolds reports whether the policy itself says OnChange, and does not just get that by default.
func (p *Policy) AsksForHolds() bool {
	return object.StringAt(p.Document, "rollout") == string(OnChange)
}

// InvalidError lists everything that is wrong with a policy.
type InvalidError struct {
	Problems []schema.Problem
}

// Error keeps to one line, as the message also ends up in conditions and events.
func (e *InvalidError) Error() string {
	parts := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		parts[i] = p.String()
	}
	if len(parts) == 1 {
		return "invalid policy: " + parts[0]
	}
	for i := range parts {
		parts[i] = fmt.Sprintf("(%d) %s", i+1, parts[i])
	}
	return fmt.Sprintf("invalid policy, %d problems: %s", len(parts), strings.Join(parts, " "))
}
