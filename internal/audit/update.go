package audit

import (
	"regexp"
	"slices"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

const (
	// operatorDelay is how long the operator may take to act on a change, or to notice that a pod has gone.
	operatorDelay = 2 * time.Minute
	// lossDelay is how far apart an eviction and the failure of its update can be.
	lossDelay = 30 * time.Second

	awaitCurrentUpdate = "An update has begun, so leave its pod alone. Run audit again when status.currentUpdate is gone."
)

// cutOff matches the message of an update that did not run to its end. That is none if the operator
// gave it up, gRPC's if the pod went, and Pulumi's own if it was told to stop.
var cutOff = regexp.MustCompile(`^(?:$|error reading from server|connection error|closing transport|transport is closing|keepalive ping failed)|\n\^C received; cancelling`)

var (
	forgetUpdateScript = script{"forget_update", []string{
		`update=$(KUBECTL get "updates.auto.pulumi.com/$3" --ignore-not-found -o name) && test -z "$update"`,
		`KUBECTL patch "stacks.pulumi.com/$2" --subresource=status --type=json ` +
			`-p '[{"op":"test","path":"/status/currentUpdate/name","value":"'"$3"'"},{"op":"remove","path":"/status/currentUpdate"}]'`,
		askForUpdate,
	}}
	dropUpdateScript = script{"drop_update", []string{
		`running=$(KUBECTL get "updates.auto.pulumi.com/$3" -o 'jsonpath={.status.conditions[?(@.type=="Progressing")].status}') && test "$running" != True`,
		`KUBECTL delete "updates.auto.pulumi.com/$3"`,
	}}
	resyncScript = script{"resync", []string{stopIfUpdating, `KUBECTL delete "workspaces.auto.pulumi.com/$2"`, askForUpdate}}
)

// checkUpdate finds an update that will never end, or one that was cut off.
func (a *assessment) checkUpdate() {
	switch {
	case a.current == nil:
		if a.wasCutOff() {
			advice := "First mend any other finding of these Stacks. The operator stops after three failures, so then ask for an update."
			a.reportWith(plan.UpdateFailed, a.run(advice, retryScript), "had its last update cut off, as happens when its pod is evicted")
		}
	case a.current.state == updateMissing && a.longAgo(a.reconcilingSince):
		a.reportWith(plan.UpdateHung, a.run("The operator waits for it for good. Take it out of the Stack's status.", forgetUpdateScript, a.current.name),
			"waits for Update %s, which does not exist", a.current.name)
	case a.current.state == updateRunning && a.outlivedItsPod():
		advice := "Deleting the Update does not end it. Restart the Pulumi operator, which then marks it as failed, and run audit again for the lock that it may have left. " +
			"A restart also ends every update that really runs, so wait for those. This finds the operator's Deployment, for kubectl rollout restart."
		find := a.fleet.command("get", "deployments", "--all-namespaces", "--selector=app.kubernetes.io/name=pulumi-kubernetes-operator")
		a.reportWith(plan.UpdateHung, fix{advice: advice, call: find}, "has had Update %s in progress since %s, though the pod that ran it is gone", a.current.name, clock(a.current.since))
	}
}

// longAgo reports whether a time is known, and the operator should have acted since.
func (a *assessment) longAgo(t time.Time) bool {
	return !t.IsZero() && a.fleet.now.Sub(t) > operatorDelay
}

// outlivedItsPod reports whether the current update began in a pod whose loss the operator should have noticed.
func (a *assessment) outlivedItsPod() bool {
	if a.pod == nil {
		return a.longAgo(a.current.since)
	}
	return a.podIsNewerThan(a.current.since) && a.longAgo(a.pod.created)
}

// wasCutOff reports whether the last update was cut off, and no other finding says more.
func (a *assessment) wasCutOff() bool {
	if a.failed == nil || a.failed.lock != nil || a.failed.brokenInstall != nil {
		return false
	}
	return a.failed.cutOff || slices.ContainsFunc(a.evictions, func(e eviction) bool {
		// An update that failed in the next pod is the program's own affair.
		return a.failed.time.Sub(e.Time).Abs() < lossDelay
	})
}

// checkSync finds a Stack whose sizes have not reached its Workspace, and will not.
func (a *assessment) checkSync() {
	if a.stackSizes == nil || a.workspaceSizes == nil || a.stackSizes.equal(*a.workspaceSizes) || a.fleet.now.Sub(a.changed) < operatorDelay {
		return
	}
	var f fix
	switch {
	case a.blocked != "":
		f.advice = "The operator stops at the Stack's condition " + a.blocked + ". Mend what that says."
	case a.current == nil:
		f = a.run("See that the operator runs. If it does, the API server refuses its change to the Workspace. Delete the Workspace, and the operator makes a new one.", resyncScript)
	case a.current.state == updateWaiting && !a.willGetReady():
		f = a.run("The operator changes nothing until the Stack's Update ends, and that waits for a pod with the old sizes. Delete the Update, which has not begun.", dropUpdateScript, a.current.name)
	default:
		// The operator applies them when the update ends.
		return
	}
	a.reportWith(plan.OutOfSync, f, "has %s, but its Workspace still has %s", a.stackSizes.describe(), a.workspaceSizes.describe())
}

// willGetReady reports whether the pod is on its way to run an update, as far as we can see.
func (a *assessment) willGetReady() bool {
	// A Workspace stays Ready while the successor of a lost pod waits for a node.
	if a.pod == nil || a.pod.node == "" {
		return false
	}
	return !a.readyAt.IsZero() || a.stall == nil && len(a.evictions) == 0
}
