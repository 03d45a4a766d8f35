package stuck

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// freshFor is how long a failure shows who holds a lock. After that, someone may have cancelled it and begun an update.
const freshFor = 5 * time.Minute

const pendingCreate = " If the next update warns of a pending create, the lost update may have made that resource without recording it. " +
	"Look for a stray copy at the provider, and then clear the entry with an interactive pulumi refresh."

// lock cancels only on fresh evidence that every lock is from an earlier pod of this workspace.
func (s subject) lock() *model.Finding {
	failed := s.Failed
	isOwn := func(host string) bool { return host == s.Name+model.PodSuffix }
	isForeign := func(host string) bool { return !isOwn(host) }
	known, made := len(failed.LockHosts) > 0, words.Time(failed.LockTime)
	if known && !slices.ContainsFunc(failed.LockHosts, isOwn) {
		f := s.found(model.Locked, false, "Leave the lock to its holder. Once it is gone, ask for an update.", "failed its last update on a lock that another host made at %s", made)
		f.Code.Severity = plan.Note
		return s.thenRetry(f.ForAPerson())
	}

	own := known && !slices.ContainsFunc(failed.LockHosts, isForeign)
	f := s.found(model.Locked, s.evictedSince(failed.Time.Add(-causeWindow)), "", "failed its last update on a lock that is not known to be its own")
	if own {
		f = s.found(model.Locked, s.evictedSince(failed.LockTime), "", "failed its last update on a lock that a pod of its own made at %s", made)
	}
	if !s.KilledForMemory.IsZero() && s.KilledForMemory.After(cmp.Or(failed.LockTime, failed.Time.Add(-causeWindow))) {
		f.Message += ", and was killed for memory at " + words.Time(s.KilledForMemory)
	}
	expiry := failed.Time.Add(freshFor)
	switch {
	case s.Current != nil:
		f.Fix = awaitUpdate
	case s.Pod == nil && own:
		f.Fix = "The lock is cancelled from its pod. Ask for an update, which makes one, and run audit again."
		f = f.Run(retry)
	case s.Pod == nil || !s.Pod.Initialized:
		f.Fix = awaitPod
	case !own:
		f.Fix = "See who holds it, here or in status.lastUpdate.message. If nobody does any more, it only needs an update. " +
			"The cancel ends whichever update is active, so run it only if the holder is the lost pod." + pendingCreate
		f = f.Run(showHolder, s.StackName).Run(cancelUpdate, s.StackName).ForAPerson()
	case !s.PodIsNewerThan(failed.LockTime):
		f.Fix = "That is its current pod, where Pulumi may still run. If its log shows that it does not, replace the pod, and run audit again."
		f = f.Run(ReplacePod).ForAPerson()
	case s.now.After(expiry):
		f.Fix = "That failure is too old to show who holds the lock now. Ask for an update, and if it fails too, run audit again within five minutes."
		f = f.Run(retry)
	default:
		f.Fix = "That pod is gone, so cancel the lock, and ask for an update." + pendingCreate
		f = f.Run(unlock, s.StackName, failed.Time.UTC().Format(time.RFC3339), strconv.FormatInt(expiry.Unix(), 10))
	}
	return &f
}
