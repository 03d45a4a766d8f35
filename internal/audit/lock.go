package audit

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// A self-managed backend says how many locks it found, and then who made each. Pulumi Cloud says neither.
var (
	lockCount  = regexp.MustCompile(`the stack is currently locked by (\d+) lock`)
	lockHolder = regexp.MustCompile(`: created by .*@(\S+) \(pid \d+\) at (\S+)`)
)

const cloudConflict = "Another update is currently in progress"

// lock is what kept an update from starting.
type lock struct {
	// hosts has the host that made each lock. It is nil unless the message names them all.
	hosts []string
	// made is the time of the newest.
	made time.Time
}

// findLock returns nil if the errors are about something else.
func findLock(errors string) *lock {
	count := lockCount.FindStringSubmatch(errors)
	if count == nil && !strings.Contains(errors, cloudConflict) {
		return nil
	}
	found := &lock{}
	for _, holder := range lockHolder.FindAllStringSubmatch(errors, -1) {
		made, err := time.Parse(time.RFC3339, holder[2])
		if err != nil {
			return &lock{}
		}
		found.hosts = append(found.hosts, strings.Clone(holder[1]))
		if made.After(found.made) {
			found.made = made
		}
	}
	if count == nil || count[1] != strconv.Itoa(len(found.hosts)) {
		return &lock{}
	}
	return found
}

// unlockScript takes the stack's name and the time of the lock as well. Cancelling
// removes every lock, so it stops unless the last update still names the one that was judged.
var unlockScript = script{"unlock", []string{
	stopIfUpdating,
	`KUBECTL get "stacks.pulumi.com/$2" -o 'jsonpath={.status.lastUpdate.message}' | grep -F "@$2-workspace-0 (pid" | grep -qF " at $4"`,
	`KUBECTL exec "$2-workspace-0" -c pulumi -- pulumi cancel --yes --cwd /share/workspace --stack "$3"`,
	askForUpdate,
}}

const pendingCreate = " If the next update warns of a pending create, the lost update may have made that resource without recording it, and this one makes it again. " +
	"Look for a stray copy at the provider. Only a person can tell whether to import or delete it, and then clear the entry with an interactive pulumi refresh."

// checkLock gives commands only if every lock came from an earlier pod of this workspace, and no update runs.
func (a *assessment) checkLock() {
	if a.failed == nil || a.failed.lock == nil {
		return
	}
	l := a.failed.lock
	own := 0
	for _, host := range l.hosts {
		if host == a.podStem {
			own++
		}
	}
	switch {
	case len(l.hosts) > 0 && own == 0:
		a.reportWith(asNote(plan.Locked), a.run("No pod of this workspace made that lock, so leave it to its holder. Once it is gone, ask for an update.", retryScript),
			"failed its last update on a lock that another host made at %s", clock(l.made))
	case len(l.hosts) == 0 || own < len(l.hosts):
		advice := "See who holds it in status.lastUpdate.message, or in Pulumi Cloud. Only if no update runs anywhere, run pulumi cancel for that stack. Then ask for an update."
		a.reportWith(plan.Locked, a.run(advice+pendingCreate, retryScript), "failed its last update on a lock that is not known to be its own")
	case a.pod != nil && !a.podIsNewerThan(l.made):
		advice := "Pulumi may still run in that pod. If its log shows that it does not, delete the pod, and run audit again for the commands that cancel the lock."
		a.report(plan.Locked, advice, "failed its last update on a lock that its current pod made at %s", clock(l.made))
	default:
		a.reportWith(plan.Locked, a.unlock(l), "fails its updates on a lock that an earlier pod of its own left at %s", clock(l.made))
	}
}

// unlock returns the fix for a lock whose holder is gone.
func (a *assessment) unlock(l *lock) fix {
	switch {
	case a.pod == nil || !a.pod.initialized:
		return fix{advice: "The lock is cancelled from its pod. Once that has a node and has installed, run audit again for the commands."}
	case a.current != nil:
		return fix{advice: awaitCurrentUpdate}
	}
	advice := "First mend any other finding of these Stacks, or the update may be evicted again. Then cancel the lock, and ask for an update."
	return a.run(advice+pendingCreate, unlockScript, a.stackName, l.made.Format(time.RFC3339))
}
