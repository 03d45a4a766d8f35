package audit

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// status is what the operators say about a workspace. It holds no more of Pulumi's
// output than the words that matched, as the rest may be secret.
type status struct {
	// stackName is the name of the stack in Pulumi's backend.
	stackName string
	// failed is nil unless the Stack's last update failed.
	failed *failedUpdate
	// current is nil unless the Stack has an Update that has not ended.
	current *currentUpdate
	// reconcilingSince is zero unless the operator is at work on the Stack.
	reconcilingSince time.Time
	// blocked is the reason for which the operator goes no further with the Stack, if it gives one.
	blocked string

	// stackSizes and workspaceSizes are those in the two specs. Each is nil if there is no such object.
	stackSizes, workspaceSizes *Sizes
	// stall is nil unless the Workspace has stalled on its install.
	stall *stall
	// installing says that the operator runs the install, and readyAt when that last ended well.
	installing bool
	readyAt    time.Time

	// failedForDisk says that a DevWorkspace was failed because no node had disk for its pod.
	failedForDisk bool
}

// failedUpdate is a Stack's last update.
type failedUpdate struct {
	time time.Time
	// brokenInstall and lock are nil unless it failed on one.
	brokenInstall *brokenInstall
	lock          *lock
	// cutOff says that it did not run to its end.
	cutOff bool
}

// stall is an install that the operator will not try again in the same pod.
type stall struct {
	time time.Time
	brokenInstall
}

// updateState is how far an Update has come.
type updateState uint8

const (
	// updateUnknown is taken to be running.
	updateUnknown updateState = iota
	updateRunning
	updateWaiting
	updateMissing
)

// currentUpdate is the Update that a Stack waits for.
type currentUpdate struct {
	name  string
	state updateState
	// since is when it began to run, or zero if that is unknown.
	since time.Time
}

// readStack reads a Stack. Its Workspace, if it has one, must be read after it.
func (s *status) readStack(stack object.Node) {
	s.stackName = object.StringAt(stack, "spec", "stack")
	s.stackSizes = sizesInSpec(pulumi.Stack, stack)
	last := object.Lookup(stack, "status", "lastUpdate")
	if object.StringAt(last, "state") == "failed" {
		errors := errorsIn(object.StringAt(last, "message"))
		s.failed = &failedUpdate{
			time:          timeAt(last, "lastResyncTime"),
			brokenInstall: findBrokenInstall(errors),
			lock:          findLock(errors),
			cutOff:        cutOff.MatchString(object.StringAt(last, "message")),
		}
	}
	current := object.Lookup(stack, "status", "currentUpdate")
	if !object.Absent(current) {
		s.current = &currentUpdate{name: object.StringAt(current, "name")}
	}

	stalled, reconciling := conditionOf(stack, "Stalled"), conditionOf(stack, "Reconciling")
	// A Stack repeats its Workspace's reason in its own message.
	s.stall = readStall(stalled)
	if reconciling.holds {
		s.reconcilingSince = reconciling.since
	}
	switch {
	case stalled.holds && (stalled.reason == "SpecInvalid" || stalled.reason == "SourceUnavailable"):
		s.blocked = stalled.reason
	case reconciling.holds && reconciling.reason == "PrerequisiteNotSatisfied":
		s.blocked = reconciling.reason
	}
}

// readWorkspace reads a Workspace. What it says of its install is newer than what its Stack says.
func (s *status) readWorkspace(workspace object.Node) {
	s.workspaceSizes = sizesInSpec(pulumi.Workspace, workspace)
	s.stall = readStall(conditionOf(workspace, "Stalled"))
	ready := conditionOf(workspace, "Ready")
	s.installing = ready.reason == "Installing"
	if ready.holds {
		// The operator keeps the condition's first time through every later install, but it writes the status after each.
		s.readyAt = cmp.Or(lastWrite(workspace, "status"), ready.since)
	}
}

// readDevWorkspace notes a start that failed for disk. The operator removes the pod then.
func (s *status) readDevWorkspace(workspace object.Node) {
	failed := strings.HasPrefix(object.StringAt(workspace, "status", "phase"), "Fail")
	s.failedForDisk = failed && noDisk.MatchString(object.StringAt(workspace, "status", "message"))
}

// read reads the Update itself.
func (u *currentUpdate) read(update object.Node) {
	progressing := conditionOf(update, "Progressing")
	switch {
	case progressing.holds:
		// When an Update that has waited begins to run, the operator keeps the condition's earlier
		// time. But it writes the status then, and not again until the Update ends.
		u.state, u.since = updateRunning, lastWrite(update, "status")
	case progressing.reason == "" || conditionOf(update, "Complete").holds:
		// The operator is about to start it, or to tell its Stack that it has ended.
		u.state = updateRunning
	default:
		u.state = updateWaiting
	}
}

// sizesInSpec returns the sizes that a Stack or a Workspace has, or nil if they cannot be read.
func sizesInSpec(kind *pulumi.Kind, obj object.Node) *Sizes {
	p := plan.New(obj)
	if kind.Plan(p, policy.Settings{}) != nil {
		return nil
	}
	return new(sizesOf(p.Pod))
}

// condition is one of an object's conditions.
type condition struct {
	holds           bool
	reason, message string
	since           time.Time
}

// conditionOf returns the zero condition if the object has none of that type.
func conditionOf(obj object.Node, conditionType string) condition {
	for _, item := range object.Read(obj).Field("status", "conditions").Items() {
		c := item.Node()
		if object.StringAt(c, "type") == conditionType {
			holds, _ := strconv.ParseBool(object.StringAt(c, "status"))
			return condition{holds, object.StringAt(c, "reason"), object.StringAt(c, "message"), timeAt(c, "lastTransitionTime")}
		}
	}
	return condition{}
}

// lastWrite returns when a subresource of an object was last written, or zero if it doesn't say.
// The object itself is the subresource "".
func lastWrite(obj object.Node, subresource string) time.Time {
	var last time.Time
	for _, entry := range object.Read(obj).Field("metadata", "managedFields").Items() {
		written := timeAt(entry.Node(), "time")
		if object.StringAt(entry.Node(), "subresource") == subresource && written.After(last) {
			last = written
		}
	}
	return last
}

// timeAt returns zero unless the field holds a time.
func timeAt(n object.Node, field string) time.Time {
	t, _ := time.Parse(time.RFC3339, object.StringAt(n, field))
	return t
}
