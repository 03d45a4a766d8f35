package collect

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// readStack reads a Stack. Its Workspace, if it has one, must be read after it.
func (w *workspace) readStack(stack object.Node) {
	w.StackName = object.StringAt(stack, "spec", "stack")
	w.StackSizes = sizesInSpec(pulumi.Stack, stack)
	if last := object.Lookup(stack, "status", "lastUpdate"); object.StringAt(last, "state") == "failed" {
		w.Failed = readFailure(object.StringAt(last, "message"))
		w.Failed.Time = timeAt(last, "lastResyncTime")
	}
	if current := object.Lookup(stack, "status", "currentUpdate"); !object.Absent(current) {
		w.Current = &model.Update{Name: object.StringAt(current, "name")}
	}

	stalled, reconciling := conditionOf(stack, "Stalled"), conditionOf(stack, "Reconciling")
	// A Stack repeats its Workspace's reason in its own message.
	w.Stalled = readStall(stalled)
	if reconciling.holds {
		w.ReconcilingSince = reconciling.since
	}
	if ready := conditionOf(stack, "Ready"); !ready.holds {
		w.UnreadySince = ready.since
	}
	switch {
	case stalled.holds && (stalled.reason == "SpecInvalid" || stalled.reason == "SourceUnavailable"):
		w.Blocked = stalled.reason
	case reconciling.holds && reconciling.reason == "PrerequisiteNotSatisfied":
		w.Blocked = reconciling.reason
	}
}

// readWorkspace reads a Workspace. What it says of its install is newer than what its Stack says.
func (w *workspace) readWorkspace(obj object.Node) {
	w.WorkspaceSizes = sizesInSpec(pulumi.Workspace, obj)
	w.Stalled = readStall(conditionOf(obj, "Stalled"))
	ready := conditionOf(obj, "Ready")
	w.Installing = ready.reason == "Installing"
	if ready.holds {
		// The operator keeps the condition's first time through every later install, but it writes the status after each.
		w.ReadyAt = cmp.Or(lastWrite(obj, writes("status")), ready.since)
	}
}

// readUpdate returns the state of an Update, and when it began to run.
func readUpdate(update object.Node) (model.UpdateState, time.Time) {
	progressing := conditionOf(update, "Progressing")
	switch {
	case progressing.holds:
		// When an Update that has waited begins to run, the operator keeps the condition's earlier
		// time. But it writes the status then, and not again until the Update ends.
		return model.UpdateRunning, lastWrite(update, writes("status"))
	case progressing.reason == "" || conditionOf(update, "Complete").holds:
		// The operator is about to start it, or to tell its Stack that it has ended.
		return model.UpdateRunning, time.Time{}
	}
	return model.UpdateWaiting, time.Time{}
}

// sizesInSpec returns the sizes that a Stack or a Workspace has, or nil if they cannot be read.
func sizesInSpec(kind *pulumi.Kind, obj object.Node) *model.Sizes {
	p := plan.New(obj)
	if kind.Plan(p, policy.Settings{}) != nil {
		return nil
	}
	return new(model.SizesOf(p.Pod))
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

// lastWrite returns the time of the newest chosen entry of an object's managedFields, or zero.
func lastWrite(obj object.Node, chosen func(entry object.Node) bool) (last time.Time) {
	for _, entry := range object.Read(obj).Field("metadata", "managedFields").Items() {
		if chosen(entry.Node()) {
			last = later(last, timeAt(entry.Node(), "time"))
		}
	}
	return last
}

// writes chooses the writers of a subresource. The object itself is the subresource "".
func writes(subresource string) func(object.Node) bool {
	return func(entry object.Node) bool { return object.StringAt(entry, "subresource") == subresource }
}

// ownsSizes reports whether a set of managed fields has a disk size, or the components that hold a DevWorkspace's.
func ownsSizes(owned object.Node) bool {
	return owned != nil && owned.Kind() == object.Map && slices.ContainsFunc(owned.Keys(), func(key string) bool {
		return key == "f:ephemeral-storage" || key == "f:components" || ownsSizes(owned.Get(key))
	})
}

// timeAt returns zero unless the field holds a time.
func timeAt(n object.Node, field string) time.Time {
	t, _ := time.Parse(time.RFC3339, object.StringAt(n, field))
	return t
}
