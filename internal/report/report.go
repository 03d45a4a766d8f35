// Package report sums up plans in the words that all hosts share.
package report

import (
	"fmt"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Totals counts what the policy did. They don't depend on whether an earlier run
// already added the values, so a restarted step reports the same.
type Totals struct {
	// Workspaces counts them all, also those skipped or left unchanged.
	Workspaces int
	Skipped    int
	Unreadable int
	// NodePools counts those that match the policy.
	NodePools int
	// DiskRequest is in bytes.
	DiskRequest int64
}

// Count adds one object.
func (t *Totals) Count(r planner.Result) {
	if !r.IsWorkspace() {
		if !r.Skipped {
			t.NodePools++
		}
		return
	}
	t.Workspaces++
	t.DiskRequest = storage.Sum(t.DiskRequest, r.DiskRequest)
	if r.Unreadable {
		t.Unreadable++
	} else if r.Skipped {
		t.Skipped++
	}
}

// Empty reports whether there was nothing to decorate.
func (t Totals) Empty() bool {
	return t.Workspaces == 0 && t.NodePools == 0
}

// String gives the totals as a phrase.
func (t Totals) String() string {
	var parts []string
	if t.Workspaces > 0 || t.NodePools == 0 {
		parts = append(parts, fmt.Sprintf("%s requesting %s of disk", Plural(t.Workspaces, "workspace"), storage.Bytes(t.DiskRequest)))
	}
	if t.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped by the policy", t.Skipped))
	}
	if t.Unreadable > 0 {
		parts = append(parts, fmt.Sprintf("%d left unchanged", t.Unreadable))
	}
	if t.NodePools > 0 {
		parts = append(parts, Plural(t.NodePools, "NodePool"))
	}
	return strings.Join(parts, ", ")
}

// Plural counts a noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// About starts each message with the object that it concerns.
func About(subject string, messages []string) []string {
	var out []string
	for _, message := range messages {
		out = append(out, subject+": "+message)
	}
	return out
}

// Shorten bounds a list that goes into an object's status, which etcd must store.
func Shorten(messages []string) []string {
	const most, longest = 10, 500
	var out []string
	for _, message := range messages[:min(len(messages), most)] {
		if len(message) > longest {
			message = strings.ToValidUTF8(message[:longest], "") + "..."
		}
		out = append(out, message)
	}
	if len(messages) > most {
		out = append(out, fmt.Sprintf("and %d more", len(messages)-most))
	}
	return out
}
