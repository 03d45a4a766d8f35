// Package existing describes a workspace that has been applied before. The planner
// builds that description from a host's history, and each kind's rules read it.
package existing

import "github.com/workspace-defaults/function-workspace-defaults/internal/object"

// Workspace is what the rules need to know about a workspace that may already exist.
type Workspace struct {
	// Defaults answers for what the workspace was given earlier.
	Defaults Defaults
	// Applied is the workspace as it was last applied, and Reported as the cluster last
	// showed it. They differ only in a provider-kubernetes Object, whose status lags.
	// Both are nil if the host sees no cluster.
	Applied, Reported object.Node
	// Managers says who owns the fields of Reported.
	Managers Managers
	// SizesByHand lists the places of the disk sizes that someone else has set on Reported.
	SizesByHand []object.Path
}

// Defaults answers questions about the values that a workspace was last given.
type Defaults interface {
	// HasValuesIn reports whether the operator may have seen any value under path.
	HasValuesIn(path object.Path) bool
	// TakesEmptyMap reports whether the workspace may be given an empty map at path. One
	// that exists takes only those that it has, as a new one would change its spec for nothing.
	TakesEmptyMap(path object.Path) bool
}

// NoneYet is the Defaults of a workspace that does not exist yet.
type NoneYet struct{}

// HasValuesIn implements Defaults.
func (NoneYet) HasValuesIn(object.Path) bool { return false }

// TakesEmptyMap implements Defaults.
func (NoneYet) TakesEmptyMap(object.Path) bool { return true }
