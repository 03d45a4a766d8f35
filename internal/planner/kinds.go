// Package planner decides what each object of a document gets. Every host uses the same
// loop, Run, which finds the objects, plans each one, and keeps the totals.
//
// Target.Plan takes a workspace through these stages, each of which returns a new value:
//
//	host's history      ->  previous   what was last shipped for it, as plain data
//	object + previous   ->  generated  the object without any values of ours that were copied into it
//	generated + policy  ->  today      the plan, with the pod that it gives
//	today + previous    ->  rollout    today's plan or the one that is held, and why
//	that + previous     ->  complete   what the cluster needs around that plan, and the record
//
// The package does no I/O. A host gives it a view of its own tree, and applies the edits.
package planner

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/devworkspace"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// workspaceRules is what the planner needs from each workspace kind's package.
type workspaceRules interface {
	// Plan adds the settings' values. With empty settings, it only checks what the plan has.
	Plan(*plan.Plan, policy.Settings) error
	// Waits says until when an unchanged workspace keeps its defaults, or returns "" if it
	// need not. decides is false if the kind leaves that to the policy.
	Waits(desired object.Node, previous record.Previous) (until string, decides bool)
	// Tracked returns the part of a workspace whose change re-runs or restarts it.
	Tracked() object.Path
	// Equivalent reports whether two decorated workspaces mean the same.
	Equivalent(a, b object.Node) bool
	// SizePaths returns the places in which someone could size a live workspace by hand.
	SizePaths(live object.Node) []object.Path
	// Implied returns the list entries that the operator supplies if the object has none.
	Implied() []object.Path
}

// kind is a Kubernetes kind that we decorate.
type kind struct {
	policy.Kind
	group string
	// version is empty if every version has the fields that we read.
	version string
	// effect is what a change to the object's spec sets off.
	effect string
	// rules is nil for NodePool, which is no workspace.
	rules workspaceRules
}

var kinds = []kind{
	{policy.Stack, "pulumi.com", "", "runs pulumi up", pulumi.Stack},
	{policy.Workspace, "auto.pulumi.com", "", "replaces its pod", pulumi.Workspace},
	{policy.DevWorkspace, "workspace.devfile.io", "v1alpha2", "restarts it, if started", devworkspace.Kind{}},
	{policy.Kind{Name: karpenter.Kind}, karpenter.Group, karpenter.Version, "changes who acts on its drift", nil},
}

// APIGroups returns the groups of the kinds that we decorate.
func APIGroups() []string {
	groups := make([]string, len(kinds))
	for i, k := range kinds {
		groups[i] = k.group
	}
	return groups
}
