package stuck

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
)

var now = time.Date(2026, 8, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

func pod(age time.Duration) *model.Pod {
	return &model.Pod{Name: "a-workspace-0", Node: "node", Created: ago(age), Started: ago(age), Initialized: true}
}

func evicted(d time.Duration) []model.Eviction {
	return []model.Eviction{{Cause: model.NodeDisk, Time: ago(d)}}
}

// diagnose gives each finding about Stack a as its code, its cause and its commands.
func diagnose(w model.Workspace, node model.Node) (summary, fixes string) {
	w.Ref = model.Ref{Kind: "Stack", Namespace: "team", Name: "a"}
	var parts []string
	for _, f := range Diagnose(w, node, now) {
		part := fmt.Sprintf("%s for %s", f.Code.Name, f.Cause)
		for _, c := range f.Commands {
			part += ", " + c.Name
		}
		if f.ByHand {
			part += ", by hand"
		}
		parts, fixes = append(parts, part), fixes+f.Fix
	}
	return strings.Join(parts, "; "), fixes
}

func TestOnlyALockThatIsKnownToBeDeadIsCancelled(t *testing.T) {
	lock := func(seen time.Duration, hosts ...string) model.Status {
		return model.Status{Failed: &model.Failure{Symptom: model.LockHeld, Time: ago(seen), LockHosts: hosts, LockTime: ago(seen + 2*time.Minute)}}
	}
	const own = "a-workspace-0"
	updating := func(s model.Status) model.Status {
		s.Current = &model.Update{Name: "a-1"}
		return s
	}
	installing := pod(time.Minute)
	installing.Initialized = false
	for _, tc := range []struct {
		reason     string
		status     model.Status
		pod        *model.Pod
		want, says string
	}{
		{"a fresh failure on an earlier pod's lock", lock(time.Minute, own), pod(2 * time.Minute), "Locked for other, unlock", "pending create"},
		{"the last moment at which it is fresh", lock(freshFor, own), pod(time.Minute), "Locked for other, unlock", ""},
		{"an older one gets a retry first", lock(freshFor+time.Second, own), pod(time.Minute), "Locked for other, retry", "too old"},
		{"the present pod may still run Pulumi", lock(time.Minute, own), pod(time.Hour), "Locked for other, replace_pod, by hand", "current pod"},
		{"an update has begun since", updating(lock(time.Minute, own)), pod(2 * time.Minute), "Locked for other", "wait for it"},
		{"a reclaimed Stack needs a pod to cancel from", lock(time.Minute, own), nil, "Locked for other, retry", "makes one"},
		{"and that must have installed", lock(time.Minute, own), installing, "Locked for other", "has installed"},
		{"one of two locks is a person's", lock(time.Minute, own, "laptop"), pod(2 * time.Minute), "Locked for other, show_holder, cancel_update, by hand", "See who holds it"},
		{"Pulumi Cloud names no holder", lock(time.Minute), pod(2 * time.Minute), "Locked for other, show_holder, cancel_update, by hand", "See who holds it"},
		{"and its holder may be the operator's own update", updating(lock(time.Minute)), pod(2 * time.Minute), "Locked for other", "wait for it"},
		{"another host's lock is left to it", lock(time.Minute, "laptop"), pod(2 * time.Minute), "Locked for other, retry, by hand", "Leave the lock"},
	} {
		got, fix := diagnose(model.Workspace{Status: tc.status, Pod: tc.pod}, model.Node{})
		if got != tc.want || !strings.Contains(fix, tc.says) {
			t.Errorf("%s: want %q that says %q, got %q: %s", tc.reason, tc.want, tc.says, got, fix)
		}
	}
}

func TestDiskIsBlamedOnlyOnEvidence(t *testing.T) {
	failed := func(symptom model.Symptom) model.Status {
		return model.Status{Failed: &model.Failure{Symptom: symptom, Time: ago(time.Hour)}}
	}
	killed := func(s model.Status, d time.Duration) model.Status {
		s.KilledForMemory = ago(d)
		return s
	}
	waiting := func(d time.Duration, forDisk bool) *model.Pod {
		p := pod(d)
		p.Initialized, p.Waiting = false, &model.Wait{Since: ago(d), Reason: "container fetch is in CrashLoopBackOff", ForDisk: forDisk}
		return p
	}
	old := pod(48 * time.Hour)
	ownLock := model.Status{Failed: &model.Failure{Symptom: model.LockHeld, Time: ago(time.Minute), LockHosts: []string{"a-workspace-0"}, LockTime: ago(time.Hour)}}
	for _, tc := range []struct {
		reason string
		w      model.Workspace
		node   model.Node
		want   string
	}{
		{reason: "the program's own error is not ours to report", w: model.Workspace{Status: failed(model.Unrecognised), Pod: old}},
		{reason: "an expired token leaves no message", w: model.Workspace{Status: failed(model.NoStack), Pod: old}, want: "BackendError for other, retry, by hand"},
		{reason: "an eviction can leave none either", w: model.Workspace{Status: failed(model.NoStack), Pod: old, Evictions: evicted(time.Hour)}, want: "UpdateFailed for disk, retry"},
		{reason: "but not one of the day before", w: model.Workspace{Status: failed(model.NoStack), Pod: old, Evictions: evicted(24 * time.Hour)}, want: "BackendError for other, retry, by hand"},
		{reason: "a lost connection alone", w: model.Workspace{Status: failed(model.CutOff), Pod: old}, want: "UpdateFailed for other, retry"},
		{reason: "with a kill for memory", w: model.Workspace{Status: killed(failed(model.CutOff), time.Hour), Pod: old}, want: "OutOfMemory for other"},
		{reason: "or long after one", w: model.Workspace{Status: killed(failed(model.CutOff), 24*time.Hour), Pod: old}, want: "UpdateFailed for other, retry"},
		{reason: "a full disk names itself", w: model.Workspace{Status: killed(failed(model.FullDisk), time.Hour), Pod: old}, want: "BrokenInstall for disk, replace_pod"},
		{reason: "a missing module does not", w: model.Workspace{Status: failed(model.HalfInstall), Pod: old}, want: "BrokenInstall for other, replace_pod"},
		{
			reason: "unless its node evicted then", w: model.Workspace{Status: failed(model.HalfInstall), Pod: old}, node: model.Node{LastEviction: ago(time.Hour)},
			want: "BrokenInstall for disk, replace_pod",
		},
		{reason: "a lock that an eviction left", w: model.Workspace{Status: ownLock, Pod: pod(time.Minute), Evictions: evicted(50 * time.Minute)}, want: "Locked for disk, unlock"},
		{reason: "one from after the eviction", w: model.Workspace{Status: ownLock, Pod: pod(time.Minute), Evictions: evicted(2 * time.Hour)}, want: "Locked for other, unlock"},
		{reason: "a pod that starts", w: model.Workspace{Pod: waiting(time.Minute, false)}},
		{reason: "one that has not for an hour", w: model.Workspace{Pod: waiting(time.Hour, false)}, want: "NotStarting for other"},
		{reason: "and says that it is for disk", w: model.Workspace{Pod: waiting(time.Hour, true)}, want: "NotStarting for disk"},
	} {
		if got, _ := diagnose(tc.w, tc.node); got != tc.want {
			t.Errorf("%s: want %q, got %q", tc.reason, tc.want, got)
		}
	}
}

func TestAnEvictedStackIsDownUntilItIsReady(t *testing.T) {
	otherError := &model.Failure{Time: ago(time.Minute)}
	for _, tc := range []struct {
		reason string
		status model.Status
		want   string
	}{
		{"a retry failed in another way", model.Status{UnreadySince: ago(time.Hour), Failed: otherError}, "NotRecovered for , retry, by hand"},
		{"the next one runs", model.Status{UnreadySince: ago(time.Hour), Failed: otherError, Current: &model.Update{}}, "NotRecovered for , by hand"},
		{"it has succeeded", model.Status{}, ""},
		{"and then a later update failed", model.Status{UnreadySince: ago(2 * time.Minute), Failed: otherError}, ""},
	} {
		if got, _ := diagnose(model.Workspace{Status: tc.status, Pod: pod(5 * time.Minute), Evictions: evicted(20 * time.Minute)}, model.Node{}); got != tc.want {
			t.Errorf("%s: want %q, got %q", tc.reason, tc.want, got)
		}
	}
}
