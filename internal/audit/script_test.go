package audit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/check"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/output"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// standIns are kubectl and date. kubectl logs each verb, and answers a get with the variable for the field
// that is asked for. It runs the command of an exec here, with DIR in the place of /share.
const standIns = `kubectl() {
	[ "$1" = "$CONTEXT" ] && [ "$3" = team ] && echo "$4" >>"$DIR/log"
	if [ "$4" = exec ]; then
		program=$(printf '%s\n' "${11}" | sed "s#/share/#$DIR/#g")
		shift 11
		PATH=$DIR:$PATH sh -c "$program" "$@"
		return
	fi
	[ "$4" = get ] || return 0
	[ -z "$DOWN" ] || return 1
	case "$7" in *lastResyncTime*) echo "$FAILED$UPDATE";; *currentUpdate*) echo "$UPDATE";; *) echo "$STATUS";; esac
}
date() { echo $(($(command date +%s) + ${LATER:-0})); }
`

func scriptOf(t *testing.T, r *model.Report, kubectl output.Kubectl) string {
	var script strings.Builder
	if err := output.Script(&script, r, kubectl); err != nil {
		t.Fatal(err)
	}
	return script.String()
}

// runScript runs a scene's script in a real shell, and returns kubectl's verbs and the output.
func runScript(t *testing.T, build func(scene), dotenv string, env ...string) (verbs []string, said string) {
	const context = `--context=it's $(exit 1); "prod"`
	s, dir := newScene(t), t.TempDir()
	build(s)
	tools.WriteFile(t, filepath.Join(dir, "log"), nil)
	if dotenv != "" {
		tools.WriteFile(t, filepath.Join(dir, ".env"), []byte(dotenv))
	}
	if err := os.WriteFile(filepath.Join(dir, "pulumi"), []byte("#!/bin/sh\necho pulumi \"$@\"; env\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", standIns+scriptOf(t, s.judge(), output.Kubectl{"kubectl", context}))
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "CONTEXT=" + context, "DIR=" + dir, "FAILED=" + failureTime()}, env...)
	out, _ := cmd.CombinedOutput() // The output says whether a step stopped.
	return strings.Fields(string(tools.ReadFile(t, filepath.Join(dir, "log")))), string(out)
}

func TestCommandsStopWhenTheyAreNoLongerSafe(t *testing.T) {
	broken, stalled := stackWith(onFullDisk), stackWith(installStalled)
	locked := stackWith(justFailedWith(lockedBy("a-workspace-0")))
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
		{"an idle Stack gets a new pod", broken, "UPDATE=", "get delete", false},
		{"not once an update has begun", broken, "UPDATE=running", "get", true},
		{"nor if the Stack cannot be read", broken, "DOWN=yes", "get", true},
		{"a stalled Workspace does, though an update waits", stalled, "UPDATE=waiting", "get delete", false},
		{"not once it is ready", stalled, "STATUS=True", "get", true},
		{"a lock is cancelled", locked, "UPDATE=", "get exec annotate", false},
		{"not once an update has begun", locked, "UPDATE=running", "get", true},
		{"nor after another has ended", locked, "FAILED=" + stamp(-time.Minute), "get", true},
		{"nor by a script that has lain around", locked, "LATER=600", "", true},
		{"nor in Pulumi Cloud", stackWith(justFailedWith("Another update is currently in progress")), "UPDATE=", "", false},
		{"a Workspace that is behind is deleted", behind(time.Hour, "observedGeneration: 1"), "UPDATE=", "get delete annotate", false},
		{"an Update that waits is deleted", blocked, "STATUS=False", "get delete", false},
		{"not once it runs", blocked, "STATUS=True", "get", true},
	} {
		verbs, said := runScript(t, tc.build, "", tc.now)
		if diff := cmp.Diff(strings.Fields(tc.want), verbs); diff != "" || strings.Contains(said, "stopped for team/a") != tc.stops {
			t.Errorf("%s: want it to say so only if it stops, got %q and -want, +got:\n%s", tc.reason, said, diff)
		}
	}
}

func TestCommandsInThePodGetItsVariablesAsText(t *testing.T) {
	const dotenv = "# A comment\n\nURL=s3://state?region=a&endpoint=b\nexport QUOTED=\"a # b\"\nSINGLE='it is'\nNOTED=value # note\nnot a line\nLAST=$(echo ran); `echo ran`"
	_, said := runScript(t, stackWith(justFailedWith(lockedBy("a-workspace-0"))), dotenv)
	wantAll(t, "the cancel", said, "pulumi cancel --yes --cwd /share/workspace --stack dev\n", "pending create",
		"\nURL=s3://state?region=a&endpoint=b\n", "\nQUOTED=a # b\n", "\nSINGLE=it is\n", "\nNOTED=value\n", "\nLAST=$(echo ran); `echo ran`\n")
}

func TestScript(t *testing.T) {
	admission := func(d time.Duration, build func(scene)) func(scene) {
		return func(s scene) {
			s.Add(boundAt(d))
			build(s)
		}
	}
	bare := func(s scene) { s.run(s.bare("a", ""), use(7, 0)) }
	smallPod := func(s scene) { s.run(s.bare("a", ""), use(1, 0), admitted("2Gi", "4Gi", "3Gi"), aged(time.Hour)) }
	for _, tc := range []struct {
		reason, policy string
		build          func(scene)
		want           []string
	}{
		{"a pod that admission has yet to size is replaced", "", admission(time.Minute, bare), []string{"replace_pod team a"}},
		{"not without admission", "", bare, nil},
		{"nor if a cap of the policy would evict it", namedCaps, admission(time.Minute, bare), nil},
		{"nor if a release will replace it", onChange, admission(time.Minute, func(s scene) { s.run(s.decorated("a", "profiles: [{name: all, skip: true}]"), use(1, 0)) }), nil},
		{"one that an earlier policy sized is", "", admission(time.Minute, smallPod), []string{"replace_pod team a"}},
		{"but not again and again, if admission still has that policy", "", admission(2*time.Hour, smallPod), nil},
		{
			"a lock is left until the new pod has installed", "",
			admission(time.Minute, func(s scene) {
				s.run(s.withStatus(s.bare("a", ""), justFailedWith(lockedBy("a-workspace-0"))), use(1, 0), aged(time.Hour))
			}),
			[]string{"replace_pod team a"},
		},
		{
			"a stalled install is replaced in the run that makes its Stack take turns", "defaults: {workspaceReclaimPolicy: Delete, storage: {request: 300Gi}}",
			admission(time.Minute, func(s scene) {
				s.run(s.withStatus(s.bare("a", ""), installStalled), use(1, 0))
				s.Add(s.bare("b", ""))
			}),
			[]string{"reclaim team a", "reclaim team b", "unstall team a"},
		},
		{
			"Stacks and pods are freed before any update needs one", "",
			func(s scene) {
				s.run(s.withStatus(s.decorated("cut-off", ""), failedWith("\n^C received; cancelling.", "")), use(3, 0))
				s.run(s.withStatus(s.decorated("broken", ""), onFullDisk), use(2, 0))
				s.run(s.withStatus(s.decorated("expired", ""), "lastUpdate: {state: failed}"), use(1, 0))
				behind(time.Hour, "observedGeneration: 1")(s)
			},
			[]string{"resync team a", "replace_pod team broken", "retry team cut-off"},
		},
	} {
		s := newScene(t)
		tc.build(s)
		var calls []string
		for line := range strings.SplitSeq(scriptOf(t, s.read(collect.Options{}).Judge(fleet.Policy(t, tc.policy)), kubectl), "\n") {
			if strings.Contains(line, " team ") && !strings.HasPrefix(line, "#") {
				calls = append(calls, line)
			}
		}
		if diff := cmp.Diff(tc.want, calls); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", tc.reason, diff)
		}
	}
}

func TestScriptReplacesNoPodThatWouldFindNoNode(t *testing.T) {
	s := newScene(t)
	s.Add(boundAt(time.Minute))
	s.run(s.bare("a", ""), use(1, 0))
	s.run(s.bare("b", ""), use(1, 0))
	snapshot, p := s.read(collect.Options{}).Snapshot, fleet.Policy(t, "defaults: {storage: {request: 300Gi}}")
	if script := scriptOf(t, check.Report(snapshot, p), kubectl); strings.Contains(script, "replace_pod") {
		t.Errorf("want no pod replaced while the fleet does not fit, got:\n%s", script)
	}
	wantAll(t, "with an autoscaler", scriptOf(t, check.Report(snapshot, p, "WouldNotFit"), kubectl), "replace_pod team a", "replace_pod team b")
}
