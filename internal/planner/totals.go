package planner

import (
	"fmt"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Totals counts what the policy did. The counts don't depend on whether an earlier run
// has already added the values, so a restarted step reports the same ones.
type Totals struct {
	// Workspaces counts every workspace, also those that the next three fields count.
	Workspaces int
	Skipped    int
	Unreadable int
	Held       int
	// NodePools counts those that match the policy.
	NodePools int
	// DiskRequest is in bytes.
	DiskRequest int64
}

// Totals returns the totals of this one object.
func (r Result) Totals() Totals {
	state := r.State()
	switch {
	case state == Partial, !r.IsWorkspace() && r.Skipped:
		return Totals{}
	case !r.IsWorkspace():
		return Totals{NodePools: 1}
	}
	t := Totals{Workspaces: 1, DiskRequest: r.Pod.Request()}
	switch state {
	case Held:
		t.Held = 1
	case Unreadable:
		t.Unreadable = 1
	case Skipped:
		t.Skipped = 1
	default:
	}
	return t
}

// Add adds other totals to t.
func (t *Totals) Add(other Totals) {
	t.Workspaces += other.Workspaces
	t.Skipped += other.Skipped
	t.Unreadable += other.Unreadable
	t.Held += other.Held
	t.NodePools += other.NodePools
	t.DiskRequest = storage.Sum(t.DiskRequest, other.DiskRequest)
}

// Empty reports whether there was nothing to decorate.
func (t Totals) Empty() bool {
	return t.Workspaces == 0 && t.NodePools == 0
}

// String gives the totals as a phrase.
func (t Totals) String() string {
	var parts []string
	if t.Workspaces > 0 || t.NodePools == 0 {
		parts = append(parts, fmt.Sprintf("%s requesting %s of disk", report.Plural(t.Workspaces, "workspace"), storage.Bytes(t.DiskRequest)))
	}
	if t.Held > 0 {
		parts = append(parts, fmt.Sprintf("%d held", t.Held))
	}
	if t.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped by the policy", t.Skipped))
	}
	if t.Unreadable > 0 {
		parts = append(parts, fmt.Sprintf("%d left unchanged", t.Unreadable))
	}
	if t.NodePools > 0 {
		parts = append(parts, report.Plural(t.NodePools, "NodePool"))
	}
	return strings.Join(parts, ", ")
}
