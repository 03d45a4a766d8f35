package audit

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// longestInstall is how long a pod may install before it is taken to fail again and again.
const longestInstall = 30 * time.Minute

// fullDisk has the C library's words and Node.js's codes. Every runtime passes on one or the other.
var fullDisk = regexp.MustCompile(`(?i:no space left on device|disk quota exceeded)|\bENOSPC\b|\bEDQUOT\b`)

// watcherLimit is Node.js's other use of ENOSPC, which has nothing to do with disk.
var watcherLimit = regexp.MustCompile(`ENOSPC: System limit for number of file watchers`)

// halfInstall has what each tool prints when it meets an install that was cut short.
var halfInstall = regexp.MustCompile(strings.Join([]string{
	// Pulumi's engine, for a plugin that is missing or cut short.
	`no (?:resource|language|analyzer|converter|tool) plugin`,
	`failed to load plugin`,
	`could not read plugin`,
	// Its hosts for Node.js and Python.
	`the Pulumi SDK has not been installed`,
	`node_modules directory is missing`,
	`doesn't appear to be a virtual environment`,
	// Node.js and Python themselves.
	`Cannot find (?:module|package)`,
	`No module named`,
	// Go, for a module's archive.
	`zip: not a valid zip file`,
	// The .NET SDK, for a restore that is missing or partial.
	`NETSDK1004`,
	`NETSDK1064`,
	// Maven, and Java for an archive.
	`Could not resolve dependencies for project`,
	`zip END header not found`,
}, "|"))

// brokenInstall is the sign of a broken install.
type brokenInstall struct {
	// words are those that matched.
	words       string
	diskWasFull bool
}

// findBrokenInstall returns nil if the errors are about something else.
func findBrokenInstall(errors string) *brokenInstall {
	words := fullDisk.FindString(watcherLimit.ReplaceAllString(errors, ""))
	if words != "" {
		return &brokenInstall{words, true}
	}
	words = halfInstall.FindString(errors)
	if words != "" {
		return &brokenInstall{words, false}
	}
	return nil
}

// String says what failed, as it follows "on".
func (b brokenInstall) String() string {
	if b.diskWasFull {
		return `a full disk ("` + b.words + `")`
	}
	return `what looks like half an install ("` + b.words + `")`
}

// readStall returns nil unless the condition tells of a failed install or a full disk.
// A package manager need not name the disk, so every failed install counts.
func readStall(stalled condition) *stall {
	text := stalled.reason + ": " + stalled.message
	found := findBrokenInstall(text)
	switch {
	case !stalled.holds:
		return nil
	case found != nil && found.diskWasFull:
		return &stall{stalled.since, *found}
	case strings.Contains(text, "InstallationFailed: "):
		return &stall{stalled.since, brokenInstall{words: "InstallationFailed"}}
	}
	return nil
}

var (
	// errorLine does not match a property named error, whose value would be quoted.
	errorLine = regexp.MustCompile(`^\s*(?:\w*[Ee]rror:|npm ERR!|npm error) +[^\s"]`)
	asideLine = regexp.MustCompile(`^\s*(?:warning|debug):`)
)

// errorsIn returns the errors in a failed update's message, which has the form
// "ERROR\ncode: N\nstdout: OUTPUT\nstderr: OUTPUT". The diff is on stdout, and can hold any words.
func errorsIn(message string) string {
	before, stderr, _ := strings.Cut(message, "\nstderr: ")
	summary, stdout, _ := strings.Cut(before, "\nstdout: ")
	diff, diagnostics, _ := strings.Cut(stdout, "\nDiagnostics:\n")
	lines := slices.DeleteFunc(strings.Split(diff, "\n"), func(line string) bool { return !errorLine.MatchString(line) })
	lines = append(lines, strings.Split(summary+"\n"+diagnostics+"\n"+stderr, "\n")...)
	return strings.Join(slices.DeleteFunc(lines, asideLine.MatchString), "\n")
}

const (
	deletePod = `KUBECTL delete pod "$2-workspace-0" --ignore-not-found`
	// A Workspace that is not ready runs no update, though its Stack may name one that waits.
	stopIfReady = `ready=$(KUBECTL get "workspaces.auto.pulumi.com/$2" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}') && test "$ready" != True`
)

var (
	reinstallScript        = script{"reinstall", []string{stopIfUpdating, deletePod, awaitPod, awaitInstall, askForUpdate}}
	unstallScript          = script{"unstall", []string{stopIfReady, deletePod, awaitPod, awaitInstall, askForUpdate}}
	unstallWorkspaceScript = script{"unstall_workspace", []string{stopIfReady, deletePod, awaitPod, awaitInstall}}
)

const needsNewPod = "It needs a new pod, once its node has room. If that fails the same way, the program is at fault, not the disk."

// checkInstall finds an install that failed, or that the last update found broken.
func (a *assessment) checkInstall() {
	unstall := unstallScript
	if a.Kind != policy.Stack.Name {
		unstall = unstallWorkspaceScript
	}
	switch {
	case a.stall != nil && !a.podIsNewerThan(a.stall.time):
		a.reportWith(plan.BrokenInstall, a.run(needsNewPod, unstall), "has stalled on %s", a.stall.brokenInstall)
	case a.installsForGood():
		// A condition cannot hold over 32 KiB of output, so the operator only starts that install again.
		a.reportWith(plan.BrokenInstall, a.run(needsNewPod, unstall), "has been installing since %s; its pod's log says why", clock(a.pod.started))
	case a.failed != nil && a.failed.brokenInstall != nil:
		a.reportWith(plan.BrokenInstall, a.mendAfterUpdate(), "failed its last update on %s", a.failed.brokenInstall)
	}
}

func (a *assessment) installsForGood() bool {
	return a.installing && a.pod != nil && !a.pod.initialized && !a.pod.started.IsZero() && a.fleet.now.Sub(a.pod.started) > longestInstall
}

// mendAfterUpdate replaces the pod only if it is still the one in which the update failed.
func (a *assessment) mendAfterUpdate() fix {
	switch {
	case a.current != nil:
		return fix{advice: awaitCurrentUpdate}
	case a.pod == nil || a.podIsNewerThan(a.failed.time):
		return a.run("The pod that failed is gone, so it only needs another update.", retryScript)
	}
	return a.run(needsNewPod, reinstallScript)
}
