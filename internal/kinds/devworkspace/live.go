package devworkspace

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// Tracked returns the part of a DevWorkspace whose change restarts it.
func (Kind) Tracked() object.Path { return templatePath }

// Equivalent reports whether two decorated DevWorkspaces mean the same. The
// operator never rewrites one, so that is when they are equal.
func (Kind) Equivalent(a, b object.Node) bool { return object.Equal(a, b) }

// Waits holds a DevWorkspace for as long as it runs, as a restart would wipe its emptyDirs.
// Where the host can see whether it runs, that alone decides.
func (Kind) Waits(desired object.Node, previous record.Previous) (until string, decides bool) {
	if previous.Live == nil {
		return "", false
	}
	// An Object's status may not show a start yet. A generator that leaves started out
	// leaves it to the workspace's user.
	if (started(previous.Live, false) || started(previous.Shipped, false)) && started(desired, true) {
		return "until it stops or its spec.template changes", true
	}
	return "", true
}

// started reads a DevWorkspace's spec.started.
func started(workspace object.Node, ifUnsaid bool) bool {
	return object.Read(workspace).Field("spec", "started").Bool(ifUnsaid)
}

// SizePaths returns nothing. The CRD makes components one atomic list, so each
// apply replaces whatever someone else has set in it.
func (Kind) SizePaths(object.Node) []object.Path { return nil }

// Implied returns the list entries that the operator supplies if the object has none.
func (Kind) Implied() []object.Path {
	return []object.Path{componentsPath.Named(projectsVolume)}
}
