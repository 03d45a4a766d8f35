package audit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// standInKubectl logs each verb. It answers a get with the variable for the field that is asked for.
const standInKubectl = `kubectl() {
	[ "$1" = "$CONTEXT" ] && [ "$3" = team ] && echo "$4" >>"$LOG"
	[ "$4" = get ] || return 0
	[ -z "$DOWN" ] || return 1
	case "$7" in *currentUpdate*) echo "$UPDATE";; *message*) echo "$MESSAGE";; *) echo "$STATUS";; esac
}
`

// The commands run in a real shell, with a function in the place of kubectl.
func TestCommandsStopWhenTheyAreNoLongerSafe(t *testing.T) {
	const context = `--context=it's $(exit 1); "prod"`
	broken, stalled := stackWith(onFullDisk), stackWith(installStalled)
	lock := lockedBy("a-workspace-0")
	locked := stackWith(failedWith("", lock))
	blocked := func(s scene) {
		s.update("False", "WorkspaceNotReady", time.Minute)
		behind(time.Hour, "currentUpdate: {name: a-1}", waiting(time.Minute, insufficient))(s)
	}
	for _, tc := range []struct {
		reason string
		build  func(scene)
		// now is how the cluster has changed since the audit, and want the verbs that run.
		now, want string
		stops     bool
	}{
		{"an idle Stack is reinstalled", broken, "UPDATE=", "get delete wait wait annotate", false},
		{"not once an update has begun", broken, "UPDATE=running", "get", true},
		{"nor if the Stack cannot be read", broken, "DOWN=yes", "get", true},
		{"a stalled Workspace is, though an update waits", stalled, "UPDATE=waiting", "get delete wait wait annotate", false},
		{"not once it is ready", stalled, "STATUS=True", "get", true},
		{"a lock is cancelled", locked, "MESSAGE=" + lock, "get get exec annotate", false},
		{"not once an update has begun", locked, "UPDATE=running", "get", true},
		{"nor if it is now another's", locked, "MESSAGE=" + lockedBy("laptop"), "get get", true},
		{"or a later one", locked, "MESSAGE=" + strings.Replace(lock, lockTime, stamp(0), 1), "get get", true},
		{"a Workspace that is behind is deleted", behind(time.Hour, "observedGeneration: 1"), "UPDATE=", "get delete annotate", false},
		{"an Update that waits is deleted", blocked, "STATUS=False", "get delete", false},
		{"not once it runs", blocked, "STATUS=True", "get", true},
	} {
		s := newScene(t)
		tc.build(s)
		_, commands, _ := strings.Cut(s.read(Options{Kubectl: []string{"kubectl", context}}).Judge(policy.BuiltIn()).Findings[0].Fix, "\n")
		log := filepath.Join(t.TempDir(), "log")
		cmd := exec.Command("sh", "-c", standInKubectl+commands)
		cmd.Env = append(os.Environ(), "CONTEXT="+context, "LOG="+log, tc.now)
		output, failure := cmd.CombinedOutput()
		ran, err := os.ReadFile(log)
		if err != nil {
			t.Fatalf("%s: %v after:\n%s", tc.reason, err, output)
		}
		if diff := cmp.Diff(strings.Fields(tc.want), strings.Fields(string(ran))); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", tc.reason, diff)
		}
		if (failure != nil) != tc.stops || strings.Contains(string(output), "stopped for team/a") != tc.stops {
			t.Errorf("%s: want it to fail and say so only if it stops, got %v and %q", tc.reason, failure, output)
		}
	}
}
