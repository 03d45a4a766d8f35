package audit

import (
	"fmt"
	"testing"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

const (
	onFullDisk     = "lastUpdate: {state: failed, message: 'password=hunter2 write /share/x: no space left on device'}"
	installStalled = "conditions: [{type: Stalled, status: 'True', reason: InstallationFailed, message: 'exit status 255'}]"
)

// failedWith returns the status of a Stack whose update failed ten minutes ago, as the operator's agent words it.
func failedWith(stdout, stderr string) string {
	message := fmt.Sprintf("up failed: failed to run update: exit status 1\ncode: 1\nstdout: %s\nstderr: %s\n", stdout, stderr)
	return fmt.Sprintf("lastUpdate: {state: failed, failures: 3, lastResyncTime: '%s', message: %q}", stamp(10*time.Minute), message)
}

// stackWith returns a scene with Stack a, whose pod is an hour old.
func stackWith(status string) func(scene) {
	return func(s scene) { s.run(s.withStatus(s.decorated("a", ""), status), use(1, 0), aged(time.Hour)) }
}

func TestBrokenInstallIsLookedForOnlyInErrors(t *testing.T) {
	for _, tc := range []struct {
		reason, stdout, stderr string
		broken                 bool
	}{
		{"npm", "", "npm error code ENOSPC", true},
		{"Python on a quota", "", "OSError: [Errno 122] Disk quota exceeded", true},
		{"a language plugin", "", "error: no language plugin 'pulumi-language-java' found in the workspace", true},
		{"Node.js", "", "Error: Cannot find module '@pulumi/aws'", true},
		{"its ES modules", "", "Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@pulumi/aws' imported from /share/index.js", true},
		{"Python", "", "ModuleNotFoundError: No module named 'pulumi_aws'", true},
		{"Go", "", "main.go:4:2: zip: not a valid zip file", true},
		{".NET", "", "error NETSDK1064: Package Pulumi.Aws, version 6.0.0 was not found.", true},
		{"Java", "", "[ERROR] Failed to execute goal on project app: Could not resolve dependencies for project com.example:app", true},
		{"an error that went to stdout", "    error: write /share/x: no space left on device", "", true},
		{"the diagnostics there", "Updating\nDiagnostics:\n  pulumi:pulumi:Stack (app):\n    OSError: [Errno 28] No space left on device", "", true},
		{"words in a diff", `    + pattern: "ENOSPC"`, "error: update failed", false},
		{"even under a key named error", `        error: "no space left on device"`, "error: update failed", false},
		{"or one that is padded", `        error    : "no space left on device"`, "error: update failed", false},
		{"a warning", "", "warning: Cannot find module 'optional'\nerror: AccessDenied", false},
		{"a limit on watchers", "", "Error: ENOSPC: System limit for number of file watchers reached", false},
	} {
		st := story{reason: tc.reason, build: stackWith(failedWith(tc.stdout, tc.stderr))}
		if tc.broken {
			st.want = []string{"BrokenInstall a"}
		}
		tell(t, []story{st})
	}
}

func TestBrokenInstall(t *testing.T) {
	withWorkspace := func(stackStatus, workspaceStatus string, podAge time.Duration) func(scene) {
		return func(s scene) {
			stack := s.withStatus(s.decorated("a", ""), stackStatus)
			s.Add(s.workspaceOf(stack, workspaceStatus))
			s.run(stack, use(1, 0), installing, aged(podAge))
		}
	}
	stalledEarlier := "conditions: [{type: Stalled, status: 'True', reason: InstallationFailed, lastTransitionTime: '" + stamp(10*time.Minute) + "'}]"
	const repeated = "conditions: [{type: Stalled, status: 'True', reason: WorkspaceFailed, message: 'InstallationFailed: exit status 1'}]"
	const stillInstalling = "conditions: [{type: Ready, status: 'False', reason: Installing}]"
	broken := []string{"BrokenInstall a"}
	tell(t, []story{
		{reason: "an update that filled the disk", build: stackWith(onFullDisk), want: broken, says: []string{"on a full disk", "replace_pod team a", "cause disk"}, never: "hunter2"},
		{reason: "a running update is spared", build: stackWith(onFullDisk + ", currentUpdate: {name: a-1}"), want: broken, never: "delete"},
		{
			reason: "a pod that has been replaced since is not replaced again", want: broken, says: []string{"retry team a"}, never: "delete",
			build: func(s scene) {
				s.run(s.withStatus(s.decorated("a", ""), failedWith("", "ENOSPC")), use(1, 0), aged(5*time.Minute))
			},
		},
		{reason: "a missing module alone is no evidence of disk", build: stackWith(failedWith("", "Error: Cannot find module 'x'")), want: broken, says: []string{"cause other"}},
		{
			reason: "it is once the node has evicted another pod", want: broken, says: []string{"cause disk"},
			build: func(s scene) {
				stackWith(failedWith("", "Error: Cannot find module 'x'"))(s)
				s.Add(s.evict(fleet.PodOf(t, s.bare("other", ""), "roomy"), fullNode, 11*time.Minute))
			},
		},
		{
			reason: "an update waits for the new pod's install", want: broken, says: []string{"has installed"}, never: "retry team",
			build: func(s scene) {
				s.run(s.withStatus(s.decorated("a", ""), failedWith("", "ENOSPC")), use(1, 0), aged(time.Minute), installing)
			},
		},
		{reason: "a success, whatever it printed", build: stackWith("lastUpdate: {state: succeeded, message: 'fix ENOSPC'}")},
		{reason: "a stall of another kind", build: stackWith("conditions: [{type: Stalled, status: 'True', reason: SpecInvalid, message: no source}]")},
		{reason: "a Stack that repeats its Workspace's stall", build: stackWith(repeated), want: broken},
		{reason: "unless the Workspace has gone on", build: withWorkspace(repeated, stillInstalling, time.Minute)},
		{
			reason: "a stalled Workspace runs no update, though one waits", build: withWorkspace("currentUpdate: {name: a-1}", stalledEarlier, time.Hour),
			want: broken, says: []string{"delete pod", "unstall team a"},
		},
		{reason: "the stall of an earlier pod", build: withWorkspace("observedGeneration: 1", stalledEarlier, time.Minute)},
		{
			reason: "an install whose failure no condition can hold", build: withWorkspace("observedGeneration: 1", stillInstalling, time.Hour),
			want: broken, says: []string{"has been installing since"},
		},
		{
			reason: "a Workspace without a Stack", want: broken, says: []string{"unstall team a"}, never: "stacks.pulumi.com",
			build: func(s scene) { s.run(s.workspaceOf(s.decorated("a", ""), installStalled), use(1, 0)) },
		},
	})
}
