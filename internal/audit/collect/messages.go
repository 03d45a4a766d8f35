package collect

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
)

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

var (
	// A self-managed backend says how many locks it found, and then who made each. Pulumi Cloud says neither.
	lockHeld   = regexp.MustCompile(`the stack is currently locked by (\d+) lock|Another update is currently in progress`)
	lockHolder = regexp.MustCompile(`: created by .*@(\S+) \(pid \d+\) at (\S+)`)
	// cutOff has gRPC's words for a pod that went, and Pulumi's own for being told to stop.
	cutOff = regexp.MustCompile(`^(?:error reading from server|connection error|closing transport|transport is closing|keepalive ping failed)|\n\^C received; cancelling`)
	// noDisk has the scheduler's words for a node that lacks disk, or that is tainted as full.
	noDisk = regexp.MustCompile(`Insufficient ephemeral-storage|node\.kubernetes\.io/disk-pressure`)
	// errorLine does not match a property named error, whose value would be quoted.
	errorLine = regexp.MustCompile(`^\s*(?:\w*[Ee]rror:|npm ERR!|npm error) +[^\s"]`)
	asideLine = regexp.MustCompile(`^\s*(?:warning|debug):`)
)

// readFailure reads the message of a failed update. It copies what it keeps, so that the message can be freed.
func readFailure(message string) *model.Failure {
	text := errorsIn(message)
	switch {
	case lockHeld.MatchString(text):
		return readLock(text)
	case findFullDisk(text) != "":
		return &model.Failure{Symptom: model.FullDisk, Words: findFullDisk(text)}
	case halfInstall.MatchString(text):
		return &model.Failure{Symptom: model.HalfInstall, Words: strings.Clone(halfInstall.FindString(text))}
	case cutOff.MatchString(message):
		return &model.Failure{Symptom: model.CutOff}
	case message == "" || strings.Contains(text, "could not determine selected stack"):
		return &model.Failure{Symptom: model.NoStack}
	}
	return &model.Failure{}
}

func findFullDisk(text string) string {
	return strings.Clone(fullDisk.FindString(watcherLimit.ReplaceAllString(text, "")))
}

// readLock names the hosts only if the message names them all.
func readLock(text string) *model.Failure {
	found := &model.Failure{Symptom: model.LockHeld}
	for _, holder := range lockHolder.FindAllStringSubmatch(text, -1) {
		if made, err := time.Parse(time.RFC3339, holder[2]); err == nil {
			found.LockHosts, found.LockTime = append(found.LockHosts, strings.Clone(holder[1])), later(found.LockTime, made)
		}
	}
	if lockHeld.FindStringSubmatch(text)[1] != strconv.Itoa(len(found.LockHosts)) {
		return &model.Failure{Symptom: model.LockHeld}
	}
	return found
}

// readStall returns nil unless the condition tells of a failed install or a full disk.
// A package manager need not name the disk, so every failed install counts.
func readStall(stalled condition) *model.Failure {
	text := stalled.reason + ": " + stalled.message
	switch {
	case stalled.holds && findFullDisk(text) != "":
		return &model.Failure{Time: stalled.since, Symptom: model.FullDisk, Words: findFullDisk(text)}
	case stalled.holds && strings.Contains(text, "InstallationFailed: "):
		return &model.Failure{Time: stalled.since, Symptom: model.HalfInstall, Words: "InstallationFailed"}
	}
	return nil
}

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
