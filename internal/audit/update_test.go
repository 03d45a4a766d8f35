package audit

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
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

// justFailedWith returns the status of a Stack whose update failed half a minute ago.
func justFailedWith(stderr string) string {
	return fmt.Sprintf("lastUpdate: {state: failed, lastResyncTime: '%s', message: %q}", failureTime(), "up failed\nstdout: \nstderr: "+stderr)
}

var failureTime = sync.OnceValue(func() string { return stamp(30 * time.Second) })

// The rules are tested in package stuck. These are the messages that lead to them.
func TestLocked(t *testing.T) {
	own := justFailedWith(lockedBy("a-workspace-0"))
	locked := []string{"Locked a"}
	const cancel = "\nunlock team"
	tell(t, []story{
		{reason: "a lock of an earlier pod", build: stackWith(own), want: locked, says: []string{cancel + " a dev " + failureTime(), "pending create", "by hand false"}},
		{reason: "a second lock from elsewhere", build: stackWith(justFailedWith(lockedBy("a-workspace-0", "laptop"))), want: locked, never: cancel},
		{reason: "one that the message leaves out", build: stackWith(strings.Replace(own, "by 1 lock", "by 2 lock", 1)), want: locked, never: cancel},
		{
			reason: "Pulumi Cloud names no holder", build: stackWith(justFailedWith("Another update is currently in progress")), want: locked,
			says: []string{"\nshow_holder team a dev\n# cancel_update team a dev\n"}, never: cancel,
		},
		{reason: "another's lock is none of ours", build: stackWith(justFailedWith(lockedBy("other-a-workspace-0"))), want: []string{"Locked a (note)"}, never: cancel},
		{reason: "nor are those words in a diff", build: stackWith(failedWith(`  + text: "the stack is currently locked by 1 lock(s)"`, "error: AccessDenied"))},
		{
			reason: "the cap that cut the update off would do so again", want: []string{"Locked a", "Evicted a"}, says: []string{"First mend its eviction", "cause disk, by hand true"},
			build: func(s scene) {
				s.Add(s.evict(s.run(s.withStatus(s.decorated("a", ""), own), use(1, 0), aged(time.Hour)), shareCap, time.Hour))
			},
		},
	})
}

func TestOtherCauses(t *testing.T) {
	const cutOff = "lastUpdate: {state: failed, message: 'error reading from server: EOF'}"
	crashes := func(reason, message string, d time.Duration) func(scene) {
		return func(s scene) {
			s.run(s.decorated("a", ""), use(0, 0), installing, aged(d), func(p *corev1.Pod) {
				p.Status.Phase, p.Status.InitContainerStatuses = corev1.PodPending, []corev1.ContainerStatus{{
					Name: "fetch", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
					LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason, Message: message, FinishedAt: ago(time.Minute)}},
				}}
			})
		}
	}
	tell(t, []story{
		{reason: "a pod that has just begun to fail", build: crashes("Error", "", time.Minute)},
		{reason: "one that has for an hour", build: crashes("Error", "token=hunter2", time.Hour), want: []string{"NotStarting a"}, says: []string{"container fetch is in CrashLoopBackOff", "cause other"}, never: "hunter2"},
		{reason: "for disk", build: crashes("Error", "no space left on device", time.Hour), want: []string{"NotStarting a"}, says: []string{"cause disk"}},
		{reason: "or for memory", build: crashes("OOMKilled", "", time.Hour), want: []string{"OutOfMemory a"}},
		{
			reason: "a node that was short of memory", want: []string{"OutOfMemory a"},
			build: func(s scene) {
				s.Add(s.evict(s.run(s.withStatus(s.decorated("a", ""), cutOff), use(1, 0)), "The node was low on resource: memory. ", time.Minute))
			},
		},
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
		{reason: "one that never reached its stack", build: stackWith("lastUpdate: {state: failed}"), want: []string{"BackendError a"}, says: []string{"token", "cause other, by hand true"}},
		{reason: "or that could not select it", build: stackWith(failedWith("", "error: could not determine selected stack")), want: []string{"BackendError a"}},
		{
			reason: "one that has not succeeded since an eviction", want: []string{"NotRecovered a", "Evicted a (note)"},
			build: func(s scene) {
				status := failedWith("", "error: timeout") + ", conditions: [{type: Ready, status: 'False', lastTransitionTime: '" + stamp(time.Hour) + "'}]"
				s.Add(s.evict(s.run(s.withStatus(s.decorated("a", ""), status), use(1, 0)), `Usage of EmptyDir volume "share" exceeds the limit "3Gi". `, 20*time.Minute))
			},
		},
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
