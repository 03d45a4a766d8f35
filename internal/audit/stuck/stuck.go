// Package stuck says why a workspace is down, and gives the commands that mend it.
package stuck

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

const (
	// operatorDelay is how long the operator may take to act on a change, or to notice that a pod has gone.
	operatorDelay = 2 * time.Minute
	// lossDelay is how far apart the loss of a pod and the failure of its update can be.
	lossDelay = 30 * time.Second
	// causeWindow is how long before a failure its cause may lie, as the operator retries meanwhile.
	causeWindow = 10 * time.Minute
	// longestStart is how long a pod may start or install before it is taken to fail again and again.
	longestStart = 30 * time.Minute

	awaitUpdate = "An update has begun, so wait for it, and leave its pod alone. Run audit again when status.currentUpdate is gone."
	awaitPod    = "Once its pod has a node and has installed, run audit again for the commands."
	needsNewPod = "It needs a new pod, once its node has room. Then run audit again, which asks for an update. If that fails the same way, the program is at fault."
)

// subject is a workspace at one moment.
type subject struct {
	model.Workspace
	node model.Node
	now  time.Time
}

// Diagnose returns what keeps a workspace down. node is the one that its pod is on.
func Diagnose(w model.Workspace, node model.Node, now time.Time) (findings []model.Finding) {
	s := subject{w, node, now}
	for _, look := range []func() *model.Finding{s.install, s.lastUpdate, s.currentUpdate, s.sync, s.start} {
		if f := look(); f != nil && !slices.ContainsFunc(findings, func(known model.Finding) bool { return known.Code == f.Code }) {
			findings = append(findings, *f)
		}
	}
	if len(findings) == 0 && !s.Deleting && !s.UnreadySince.IsZero() && s.evictedSince(s.UnreadySince.Add(-lossDelay)) {
		// One attempt may fail in another way, and the next on the lock that the eviction left.
		const fix = "Wait while the operator retries. If it has stalled, mend what status.lastUpdate.message says, and ask for an update."
		return []model.Finding{*s.thenRetry(model.NewFinding(model.NotRecovered, s.Ref, fix, "has not been Ready since its eviction").ForAPerson())}
	}
	return findings
}

// found blames disk only if there is evidence of disk.
func (s subject) found(code plan.Code, forDisk bool, fix, format string, args ...any) model.Finding {
	f := model.NewFinding(code, s.Ref, fix, format, args...)
	if f.Cause = model.BlameOther; forDisk {
		f.Cause = model.BlameDisk
	}
	return f
}

func (s subject) evictedSince(t time.Time) bool {
	return slices.ContainsFunc(s.Evictions, func(e model.Eviction) bool { return !e.Time.Before(t) })
}

// ranShort reports whether its disk ran short around a time, or since.
func (s subject) ranShort(t time.Time) bool {
	since := t.Add(-causeWindow)
	return s.evictedSince(since) || s.node.Evicting() || !s.node.LastEviction.IsZero() && s.node.LastEviction.After(since)
}

// memory returns nil unless it was killed for memory around a time, or since.
func (s subject) memory(t time.Time) *model.Finding {
	if s.KilledForMemory.IsZero() || s.KilledForMemory.Before(t.Add(-causeWindow)) {
		return nil
	}
	f := s.found(model.OutOfMemory, false, "Raise its memory request and limit; no disk size helps.", "was killed for memory at %s", words.Time(s.KilledForMemory))
	return &f
}

// thenRetry gives a finding the command that asks for an update, if one could run now.
func (s subject) thenRetry(f model.Finding) *model.Finding {
	switch {
	case s.Current != nil:
		f.Fix = awaitUpdate
	case s.Pod != nil && !s.Pod.Initialized:
		f.Fix = awaitPod
	default:
		f = f.Run(retry)
	}
	return &f
}

// install finds an install that failed.
func (s subject) install() *model.Finding {
	var f model.Finding
	switch {
	case s.Stalled != nil && !s.PodIsNewerThan(s.Stalled.Time):
		f = s.brokenInstall("has stalled", s.Stalled)
		if killed := s.memory(s.Stalled.Time); killed != nil && s.Stalled.Symptom != model.FullDisk {
			return killed
		}
	case s.Installing && s.Pod != nil && !s.Pod.Initialized && !s.Pod.Started.IsZero() && s.now.Sub(s.Pod.Started) > longestStart:
		// A condition cannot hold over 32 KiB of output, so the operator only starts that install again.
		f = s.found(model.BrokenInstall, s.ranShort(s.Pod.Started), needsNewPod, "has been installing since %s; its pod's log says why", words.Time(s.Pod.Started))
	default:
		return nil
	}
	return new(f.Run(unstall))
}

func (s subject) brokenInstall(verb string, failure *model.Failure) model.Finding {
	if failure.Symptom == model.FullDisk {
		return s.found(model.BrokenInstall, true, needsNewPod, "%s on a full disk (%q)", verb, failure.Words)
	}
	return s.found(model.BrokenInstall, s.ranShort(failure.Time), needsNewPod, "%s on what looks like half an install (%q)", verb, failure.Words)
}

// lastUpdate finds an update that failed for some other reason than its program.
func (s subject) lastUpdate() *model.Finding {
	failed := s.Failed
	if failed == nil {
		return nil
	}
	lostPod := failed.Symptom == model.CutOff || failed.Symptom == model.NoStack
	// An update that failed otherwise in the next pod is the program's own affair.
	evicted := lostPod && s.evictedSince(failed.Time.Add(-causeWindow)) ||
		slices.ContainsFunc(s.Evictions, func(e model.Eviction) bool { return failed.Time.Sub(e.Time).Abs() < lossDelay })
	switch {
	case failed.Symptom == model.LockHeld:
		return s.lock()
	case failed.Symptom != model.FullDisk && s.memory(failed.Time) != nil:
		return s.memory(failed.Time)
	case failed.Symptom == model.FullDisk || failed.Symptom == model.HalfInstall:
		f := s.brokenInstall("failed its last update", failed)
		if s.Current == nil && s.Pod != nil && !s.PodIsNewerThan(failed.Time) {
			return new(f.Run(ReplacePod))
		}
		f.Fix = "The pod that failed is gone, so it only needs another update."
		return s.thenRetry(f)
	case s.Current != nil:
	case evicted:
		return s.thenRetry(s.found(model.UpdateFailed, true, "The operator stops after three retries, so ask for an update.", "had its last update cut off by an eviction"))
	case failed.Symptom == model.CutOff:
		return s.thenRetry(s.found(model.UpdateFailed, false, "Ask for an update.", "had its last update cut off, with no sign that disk was the cause"))
	case failed.Symptom == model.NoStack:
		const fix = "Its pod's log says why. Check its access token and its backend, and then ask for an update. If the operator was restarted, only the update is needed."
		return s.thenRetry(s.found(model.BackendError, false, fix, "failed its last update before it reached its stack, as when a token has expired or the backend is down").ForAPerson())
	}
	return nil
}

// currentUpdate finds an update that will never end.
func (s subject) currentUpdate() *model.Finding {
	longAgo := func(t time.Time) bool { return !t.IsZero() && s.now.Sub(t) > operatorDelay }
	switch u := s.Current; {
	case u == nil:
	case u.State == model.UpdateMissing && longAgo(s.ReconcilingSince):
		const fix = "The operator waits for it for good. Take it out of the Stack's status."
		return new(s.found(model.UpdateHung, s.evictedSince(s.ReconcilingSince), fix, "waits for Update %s, which does not exist", u.Name).Run(forgetUpdate, u.Name))
	case u.State == model.UpdateRunning && (s.Pod == nil && longAgo(u.Since) || s.PodIsNewerThan(u.Since) && longAgo(s.Pod.Created)):
		const fix = "Deleting the Update does not end it. Restart the Pulumi operator with kubectl rollout restart, and run audit again for the lock that it may have left. " +
			"A restart also ends every update that really runs, so wait for those."
		return new(s.found(model.UpdateHung, s.evictedSince(u.Since), fix, "has had Update %s in progress since %s, though the pod that ran it is gone", u.Name, words.Time(u.Since)))
	}
	return nil
}

// sync finds a Stack whose sizes have not reached its Workspace, and will not.
func (s subject) sync() *model.Finding {
	if s.StackSizes == nil || s.WorkspaceSizes == nil || s.StackSizes.Equal(*s.WorkspaceSizes) || s.now.Sub(s.Changed) < operatorDelay {
		return nil
	}
	found := func(fix string) model.Finding {
		forDisk := len(s.Evictions) > 0 || s.Pod != nil && s.Pod.Waiting != nil && s.Pod.Waiting.ForDisk
		return s.found(model.OutOfSync, forDisk, fix, "has %s, but its Workspace still has %s", s.StackSizes.Describe(), s.WorkspaceSizes.Describe())
	}
	// A Workspace stays Ready while the successor of a lost pod waits for a node.
	willGetReady := s.Node() != "" && (!s.ReadyAt.IsZero() || s.Stalled == nil && len(s.Evictions) == 0)
	switch {
	case s.Blocked != "":
		return new(found("The operator stops at the Stack's condition " + s.Blocked + ". Mend what that says."))
	case s.Current == nil:
		return new(found("If the operator runs, the API server refuses its change to the Workspace. Delete the Workspace, and the operator makes a new one.").Run(resync))
	case s.Current.State == model.UpdateWaiting && !willGetReady:
		const fix = "The operator changes nothing until the Stack's Update ends, and that waits for a pod with the old sizes. Delete the Update, which has not begun."
		return new(found(fix).Run(dropUpdate, s.Current.Name))
	}
	// The operator applies them when the update ends.
	return nil
}

// start finds a pod that does not come to run. One that waits for a node with disk is the fleet's affair.
func (s subject) start() *model.Finding {
	if s.Pod == nil || s.Pod.Waiting == nil {
		return nil
	}
	wait := s.Pod.Waiting
	if s.now.Sub(wait.Since) <= longestStart || wait.ForDisk && s.Node() == "" {
		return nil
	}
	fix := "Its events and that container's log say why: kubectl describe pod " + s.Pod.Name + "."
	return cmp.Or(s.memory(s.now), new(s.found(model.NotStarting, wait.ForDisk, fix, "has not run since %s: %s", words.Time(wait.Since), strings.TrimSuffix(wait.Reason, "."))))
}
