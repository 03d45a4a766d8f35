package kratix

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

const (
	// maxStatusSize bounds our whole key, whatever the number of pipelines. It keeps a
	// request well within the 1.5 MiB that etcd stores, and has room for about 2,000 Stacks.
	maxStatusSize = 1 << 20
	// summaryRoom is the most that a run's summary takes, as the status has it twice.
	summaryRoom = 32 << 10
)

// ledger carries one pipeline's record through a run. Kratix shows a step no live
// object, so the records in the request's status are all that a hold can go by.
type ledger struct {
	pipeline string
	request  request
	// previous is our key as the request has it.
	previous status
	// old is the pipeline's record there, and fault says why it could not be read.
	old   record
	fault error
	// pending holds the other pipelines that have yet to run, and retired names those
	// that the Promise no longer has.
	pending map[string]pipelineStatus
	retired []string
	// left holds the workspaces that have left their pipeline in this run of the workflow.
	left []recordEntry

	// shipped has the entries that the workspaces of this run may claim.
	shipped shipped
	// changed names the workspaces that were shipped with another spec.
	changed []string

	// If this run was killed and restarted, attempted is true and attempt is the record that
	// it had written. unfinished offers those entries.
	attempt    []recordEntry
	attempted  bool
	unfinished shipped
	// finished passes the entry of a workspace that the attempt has already decorated
	// from past to remember.
	finished *recordEntry
	// restarted says that the attempt had decorated some workspace.
	restarted bool

	// next is the record that this run writes, and rest is what else our key then holds.
	next record
	rest status
}

// newLedger reads the records from the request. From status.yaml it reads any that an
// interrupted attempt at this run has left.
func newLedger(pipeline string, req request, file *statusFile, dryRun bool) *ledger {
	l := &ledger{pipeline: pipeline, request: req, pending: map[string]pipelineStatus{}, next: record{Entries: []recordEntry{}}}
	l.previous, l.fault = decodeStatus(req.Ours)
	hasOurKey := req.Ours != nil && string(req.Ours) != "null"
	if hasOurKey && l.previous.Version == 0 {
		l.previous.Unrecorded = true
	}
	if l.fault == nil {
		var own pipelineStatus
		own, l.fault = decodePipeline(l.previous.Pipelines[pipeline])
		l.old = own.record
	}
	l.shipped.add(l.old.Entries, "")
	l.offerOthers(dryRun)

	// What an earlier step wrote under our key is no record, and is overwritten.
	written, _ := decodeStatus(file.fields[statusKey])
	attempt, _ := decodePipeline(written.Pipelines[pipeline])
	l.attempt, l.attempted = attempt.Entries, written.Pipelines[pipeline] != nil
	l.unfinished.add(l.attempt, "")
	return l
}

// past implements planner.History.
func (l *ledger) past(t planner.Target, spec string) planner.Past {
	var nothing planner.Stored
	// A restarted step finds some files already decorated. Their spec has not
	// changed, though it looks so.
	l.finished = l.unfinished.claim(identity(t), func(e *recordEntry) bool { return e.Decorated == spec && e.Spec != spec })
	if l.finished != nil {
		l.restarted = true
		l.lookUp(identity(t), l.finished.Spec)
		return nothing.Past(t, planner.Unknown).MaybeDecorated()
	}
	if l.attempted {
		// The attempt may have decorated a workspace that its record had no room for.
		return l.shippedPast(t, spec).MaybeDecorated()
	}
	return l.shippedPast(t, spec)
}

// shippedPast returns what the request's status says that a workspace was last shipped with.
func (l *ledger) shippedPast(t planner.Target, spec string) planner.Past {
	var nothing planner.Stored
	entry, state := l.lookUp(identity(t), spec)
	switch {
	case entry != nil:
		return entry.Past(t, state)
	case l.old.Entries != nil:
		return planner.New(t, planner.Kratix)
	case l.previous.Unrecorded:
		// It has today's defaults from a release that held nothing back.
		return nothing.Past(t, planner.Changed)
	case l.request.lastSuccess() != "" && l.fault == nil:
		// The pipeline has shipped it without this step, and so without defaults.
		return nothing.Past(t, planner.Unknown)
	}
	return planner.New(t, planner.Kratix)
}

// lookUp returns the entry with which a workspace was last shipped, or nil.
func (l *ledger) lookUp(workspace, spec string) (*recordEntry, planner.SpecState) {
	entry := l.shipped.claim(workspace, func(e *recordEntry) bool { return e.Spec == spec })
	if entry != nil {
		return entry, planner.Unchanged
	}
	others := l.shipped.unclaimed(workspace)
	if len(others) == 0 {
		return nil, planner.Unknown
	}
	// Another copy of the workspace may yet match that entry, so it is claimed only at the end.
	l.changed = append(l.changed, workspace)
	return others[0].recordEntry, planner.Changed
}

// remember adds a workspace's result to the next record.
func (l *ledger) remember(_ manifest.Document, result planner.Result) {
	switch {
	case l.finished != nil:
		l.next.Entries = append(l.next.Entries, *l.finished)
		l.finished = nil
	case result.Record != nil:
		l.next.Entries = append(l.next.Entries, recordEntry{Workspace: identity(result.Target), Stored: result.Stored()})
	}
}

// close ends the run, and returns what is wrong with the record. If the output doesn't
// ship, the workspaces stay as they are, and so do the records.
func (l *ledger) close(ships bool) plan.Findings {
	var findings plan.Findings
	warn := func(code plan.Code, format string, args ...any) {
		findings = append(findings, plan.Finding{Code: code, Subject: plan.Subject{Title: "status." + statusKey}, Message: fmt.Sprintf(format, args...)})
	}
	if l.fault != nil {
		warn(plan.UnreadableRecord, "its record %v, so nothing is held and every workspace gets today's defaults", l.fault)
	}
	l.rest = status{Version: statusVersion, Unrecorded: l.previous.Unrecorded, Pipelines: map[string]json.RawMessage{}, Left: l.previous.Left}
	maps.Copy(l.rest.Pipelines, l.previous.Pipelines)
	delete(l.rest.Pipelines, l.pipeline)
	// A status that is over the limit already has been stored, so it only may not grow.
	room := max(maxStatusSize-summaryRoom, len(encode(l.rest))+len(encode(l.old)))
	if ships {
		l.handOver()
	}
	dropped := l.trim(room - len(encode(l.rest)))
	if dropped > 0 {
		warn(plan.RecordTooLarge, "the records of all pipelines would be over %d KiB, so the next run cannot hold %s of this one; split the request",
			maxStatusSize>>10, report.Plural(dropped, "workspace"))
	}
	if !ships {
		l.keepOld()
	}
	return findings
}

// handOver brings the other records up to date with what this pipeline ships.
func (l *ledger) handOver() {
	for _, workspace := range l.changed {
		l.shipped.claim(workspace, func(*recordEntry) bool { return true })
	}
	for name := range l.shipped.markTaken() {
		l.rest.Pipelines[name] = encode(l.pending[name])
	}
	for _, name := range l.retired {
		delete(l.rest.Pipelines, name)
	}

	order, left := l.request.pipelines(), l.shipped.left()
	isLast := len(order) > 0 && order[len(order)-1] == l.pipeline
	l.rest.Left = nil
	if len(left) > 0 && !isLast {
		l.rest.Left = encode(record{Entries: left, After: l.request.lastSuccess()})
	}
	if len(order) == 0 {
		l.next.After = l.request.lastSuccess()
	}
}

// keepOld keeps the old record, for a run that ships nothing.
func (l *ledger) keepOld() {
	l.next = l.old
	if len(l.left) > 0 {
		l.rest.Left = encode(record{Entries: l.left, After: untilShipped})
	}
	switch {
	case l.old.Entries != nil || l.previous.Unrecorded:
	case l.fault != nil:
		// A record that is lost must not pass for a pipeline that added nothing.
		l.rest.Unrecorded = true
	case l.request.lastSuccess() == "":
		// Kratix counts a dry run as a success. Without an empty record, the first real run
		// would take its workspaces for ones that were shipped without this step.
		l.next.Entries = []recordEntry{}
	}
}

// trim drops the entries that do not fit in room bytes, and returns their number.
func (l *ledger) trim(room int) (dropped int) {
	for i, entry := range l.next.Entries {
		room -= len(encode(entry)) + len(",")
		if room < 0 {
			dropped = len(l.next.Entries) - i
			l.next.Entries = l.next.Entries[:i]
			return dropped
		}
	}
	return 0
}

// isWritten reports whether status.yaml already describes this run. It is then
// more exact than a restarted run's summary, which cannot tell what was held.
func (l *ledger) isWritten() bool {
	return l.restarted && reflect.DeepEqual(l.next.Entries, l.attempt)
}

// status returns our key, with this pipeline's part replaced. The ledger must be closed.
func (l *ledger) status(s summary) status {
	ours := l.rest
	ours.summary = s
	ours.Pipelines[l.pipeline] = encode(pipelineStatus{summary: s, record: l.next})
	return ours
}
