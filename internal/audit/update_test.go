package audit

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

// lockedBy returns what a self-managed backend prints of locks that these hosts made at lockTime.
func lockedBy(hosts ...string) string {
	text := fmt.Sprintf("error: the stack is currently locked by %d lock(s). Either wait for the other process(es) to end or delete the lock file with `pulumi cancel`.", len(hosts))
	for _, host := range hosts {
		text += fmt.Sprintf("\n  file:///state/.pulumi/locks/organization/app/dev/1.json: created by pulumi@%s (pid 43) at %s", host, lockTime)
	}
	return text
}

var lockTime = stamp(2 * time.Hour)

// update adds Update a-1, whose status was last written some time ago. Its condition has an older time, as the operator leaves it.
func (s scene) update(progressing, reason string, d time.Duration) {
	update := s.bare("a-1", "")
	update.SetKind("Update")
	update.SetManagedFields([]metav1.ManagedFieldsEntry{{Subresource: "status", Time: new(ago(d))}})
	s.Add(s.withStatus(update, fmt.Sprintf("conditions: [{type: Progressing, status: '%s', reason: %s, lastTransitionTime: '%s'}]", progressing, reason, stamp(24*time.Hour))))
}

func TestLocked(t *testing.T) {
	own := failedWith("", lockedBy("a-workspace-0"))
	inPod := func(changes ...func(*corev1.Pod)) func(scene) {
		return func(s scene) { s.run(s.withStatus(s.decorated("a", ""), own), use(1, 0), changes...) }
	}
	locked := []string{"Locked a"}
	const cancel = "pulumi cancel --yes"
	tell(t, []story{
		{reason: "a lock of an earlier pod", build: stackWith(own), want: locked, says: []string{cancel, "unlock team a dev " + lockTime, "pending create"}},
		{reason: "one of the pod that still runs", build: inPod(aged(3 * time.Hour)), want: locked, says: []string{"its current pod"}, never: cancel},
		{reason: "no pod to cancel it from", build: inPod(aged(time.Minute), installing), want: locked, says: []string{"has installed"}, never: cancel},
		{reason: "an update that runs", build: stackWith(own + ", currentUpdate: {name: a-1}"), want: locked, never: cancel},
		{reason: "a second lock from elsewhere", build: stackWith(failedWith("", lockedBy("a-workspace-0", "laptop"))), want: locked, never: cancel},
		{reason: "one that the message leaves out", build: stackWith(strings.Replace(own, "by 1 lock", "by 2 lock", 1)), want: locked, never: cancel},
		{reason: "Pulumi Cloud names no holder", build: stackWith("lastUpdate: {state: failed, message: Another update is currently in progress}"), want: locked, never: cancel},
		{reason: "another's lock is none of ours", build: stackWith(failedWith("", lockedBy("other-a-workspace-0"))), want: []string{"Locked a (note)"}, never: cancel},
		{reason: "nor are those words in a diff", build: stackWith(failedWith(`  + text: "the stack is currently locked by 1 lock(s)"`, "error: AccessDenied"))},
	})
}

func TestUpdateThatWillNotEnd(t *testing.T) {
	running := func(updateAge, podAge time.Duration) func(scene) {
		return func(s scene) {
			s.update("True", "Progressing", updateAge)
			s.run(s.withStatus(s.decorated("a", ""), "currentUpdate: {name: a-1}"), use(1, 0), aged(podAge))
		}
	}
	missing := func(d time.Duration) func(scene) {
		return func(s scene) {
			s.update("True", "Progressing", time.Minute)
			stackWith("currentUpdate: {name: a-2}, conditions: [{type: Reconciling, status: 'True', lastTransitionTime: '" + stamp(d) + "'}]")(s)
		}
	}
	evicted := func(d time.Duration) func(scene) {
		return func(s scene) {
			pod := s.run(s.withStatus(s.decorated("a", ""), failedWith("", "error: update canceled")), use(1, 0))
			s.Add(s.evict(pod, `Usage of EmptyDir volume "share" exceeds the limit "3Gi". `, d))
		}
	}
	tell(t, []story{
		{reason: "a long update in the same pod", build: running(5*time.Hour, 6*time.Hour)},
		{reason: "one whose pod has just gone", build: running(time.Hour, time.Minute)},
		{reason: "one that waited for this pod, though its condition's time is older", build: running(5*time.Minute, 10*time.Minute)},
		{reason: "one whose pod went long ago", build: running(time.Hour, 10*time.Minute), want: []string{"UpdateHung a"}, says: []string{"Update a-1", "Restart the Pulumi operator"}},
		{reason: "one that is about to be made", build: missing(time.Second)},
		{reason: "one that is gone", build: missing(time.Hour), want: []string{"UpdateHung a"}, says: []string{"forget_update team a a-2"}},
		{
			reason: "one that failed as its connection broke", build: stackWith("lastUpdate: {state: failed, message: 'error reading from server: EOF'}"),
			want: []string{"UpdateFailed a"}, says: []string{"retry team a"},
		},
		{reason: "one that was told to stop", build: stackWith(failedWith("Updating (dev):\n^C received; cancelling.", "")), want: []string{"UpdateFailed a"}},
		{reason: "one that the operator gave up on", build: stackWith("lastUpdate: {state: failed}"), want: []string{"UpdateFailed a"}},
		{reason: "one that failed as it was evicted", build: evicted(10 * time.Minute), want: []string{"UpdateFailed a", "Evicted a (note)"}},
		{reason: "one that failed later is the program's affair", build: evicted(20 * time.Minute), want: []string{"Evicted a (note)"}},
	})
}

func TestUpdateThatCannotBeReadIsUnknown(t *testing.T) {
	s := newScene(t)
	stackWith("currentUpdate: {name: a-1}")(s)
	s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.HasSuffix(r.URL.Path, "/updates")
		if refused {
			fleet.Refuse(w, http.StatusForbidden)
		}
		return refused
	}
	wantAll(t, "an older role", fmt.Sprint(s.judge().Check()), "current updates are unknown", `grant "list" on "updates.auto.pulumi.com"`)
}

// behind returns a scene with Stack a, whose Workspace and pod have smaller sizes than it has had for some time.
func behind(d time.Duration, status string, changes ...func(*corev1.Pod)) func(scene) {
	return func(s scene) {
		old := s.decorated("a", smaller)
		pod := fleet.PodOf(s.t, old, "roomy")
		for _, change := range changes {
			change(pod)
		}
		s.Add(s.withStatus(changedAt(s.decorated("a", ""), d), status), s.workspaceOf(old, ""))
		s.Run(pod, use(1, 0))
	}
}

func TestOutOfSync(t *testing.T) {
	during := func(progressing, reason string, changes ...func(*corev1.Pod)) func(scene) {
		return func(s scene) {
			s.update(progressing, reason, time.Minute)
			behind(time.Hour, "currentUpdate: {name: a-1}", changes...)(s)
		}
	}
	stuck := []string{"OutOfSync a"}
	tell(t, []story{
		{
			reason: "a Workspace that has its Stack's sizes",
			build: func(s scene) {
				s.Add(s.workspaceOf(s.decorated("a", ""), ""))
				s.run(s.decorated("a", ""), use(1, 0))
			},
		},
		{reason: "a change that has just been made", build: behind(time.Second, "observedGeneration: 1")},
		{
			reason: "one that never arrived", build: behind(time.Hour, "observedGeneration: 1"), want: stuck,
			says: []string{"has request 4Gi, limit 8Gi, share size limit 6Gi, but its Workspace still has request 2Gi", "resync team a"},
		},
		{reason: "one that follows a running update", build: during("True", "Progressing")},
		{reason: "or one that waits for an install", build: during("False", "WorkspaceNotReady", installing)},
		{
			reason: "one behind an update that waits for a pod with no node", build: during("False", "WorkspaceNotReady", waiting(time.Minute, insufficient)),
			want: stuck, says: []string{"drop_update team a a-1"},
		},
		{
			reason: "also if the Workspace still says that it is Ready", want: stuck, says: []string{"drop_update team a a-1"},
			build: func(s scene) {
				old := s.decorated("a", smaller)
				pod := fleet.PodOf(s.t, old, "roomy")
				waiting(time.Minute, insufficient)(pod)
				s.update("False", "TransientFailure", time.Second)
				s.Add(s.withStatus(changedAt(s.decorated("a", ""), time.Hour), "currentUpdate: {name: a-1}"),
					s.workspaceOf(old, "conditions: [{type: Ready, status: 'True', lastTransitionTime: '"+stamp(time.Hour)+"'}]"))
				s.Run(pod, use(1, 0))
			},
		},
		{
			reason: "a new Workspace would not help a Stack without its source", want: stuck, says: []string{"SourceUnavailable"}, never: "delete",
			build: behind(time.Hour, "conditions: [{type: Stalled, status: 'True', reason: SourceUnavailable}]"),
		},
	})
}
