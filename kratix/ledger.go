package kratix

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
)

// maxRecordSize keeps a request well within the 1.5 MiB that etcd stores. It is
// room for about a thousand Stacks.
const maxRecordSize = 512 << 10

// ledger carries one pipeline's record through a run. Kratix shows a step no live
// object, so the record in the request's status is all that a hold can go by.
type ledger struct {
	pipeline string
	// previous is our key as the request has it.
	previous status
	// old is the pipeline's record there, and fault says why it could not be read.
	old   []recordEntry
	fault error
	// adopting says that the pipeline has shipped workspaces without this step.
	adopting bool
	// retired names the pipelines whose records this one takes over.
	retired []string
	// attempt is the record that this run wrote before it was killed and restarted.
	attempt []recordEntry

	// known and unfinished hold the entries of old and attempt that no workspace has claimed yet.
	known, unfinished entries
	// finished passes from past to remember the entry of a workspace that the attempt
	// has already decorated.
	finished *recordEntry
	// restarted says that the attempt had decorated some workspace.
	restarted bool
	// next is the record that this run writes.
	next []recordEntry
}

// newLedger reads the pipeline's record from the request, and from status.yaml any that an
// interrupted attempt at this run has left.
func newLedger(pipeline string, req request, file *statusFile) *ledger {
	l := &ledger{pipeline: pipeline, next: []recordEntry{}}
	l.previous, l.fault = decodeStatus(req.Ours)
	hasOurKey := req.Ours != nil && string(req.Ours) != "null"
	if hasOurKey && l.previous.Version == 0 {
		l.previous.Unrecorded = true
	}
	if l.fault == nil {
		l.old, l.fault = l.previous.record(pipeline)
	}
	known := l.old
	if l.old == nil && l.fault == nil {
		known = l.inherit(req)
		l.adopting = req.hasRun() && !l.previous.Unrecorded && l.fault == nil
	}
	// What an earlier step wrote under our key is no record, and is overwritten.
	attempt, _ := decodeStatus(file.fields[statusKey])
	l.attempt, _ = attempt.record(pipeline)
	l.known, l.unfinished = index(known), index(l.attempt)
	return l
}

// inherit returns the records of pipelines that the Promise no longer has, so
// that renaming a pipeline changes no spec.
func (l *ledger) inherit(req request) []recordEntry {
	var inherited []recordEntry
	for _, name := range slices.Sorted(maps.Keys(l.previous.Pipelines)) {
		if req.lacks(name) {
			record, err := l.previous.record(name)
			l.fault = cmp.Or(l.fault, err)
			inherited = append(inherited, record...)
			l.retired = append(l.retired, name)
		}
	}
	return inherited
}

// dropInherited removes the entries that this pipeline took over from the retired
// ones, or the next rename would bring their older defaults back. The other entries
// stay for a pipeline that was renamed in the same edit.
func (l *ledger) dropInherited(pipelines map[string]json.RawMessage) {
	taken := map[string]int{}
	for _, entry := range l.next {
		taken[entry.Workspace]++
	}
	for _, name := range l.retired {
		record, _ := l.previous.record(name)
		rest := slices.DeleteFunc(record, func(e recordEntry) bool {
			taken[e.Workspace]--
			return taken[e.Workspace] >= 0
		})
		delete(pipelines, name)
		if len(rest) > 0 {
			pipelines[name], _ = json.Marshal(map[string][]recordEntry{"record": rest}) // Strings always marshal.
		}
	}
}

// past implements planner.History. docs/kratix.md has a table of its cases.
func (l *ledger) past(t planner.Target, spec string) planner.Past {
	var nothing planner.Stored
	// A restarted step finds some files already decorated. Their spec has not
	// changed, though it looks so.
	l.finished = l.unfinished.take(t, func(e recordEntry) bool { return e.Decorated == spec && e.Spec != spec })
	if l.finished != nil {
		l.restarted = true
		return nothing.Past(t, planner.Unknown)
	}
	entry := l.known.take(t, func(e recordEntry) bool { return e.Spec == spec })
	others := l.known[identity(t)]
	switch {
	case entry != nil:
		return entry.Past(t, planner.Unchanged)
	case len(others) > 0:
		// It was shipped with another spec.
		return others[0].Past(t, planner.Changed)
	case l.adopting:
		// It was shipped without this step, and so without defaults.
		return nothing.Past(t, planner.Unknown)
	case l.old == nil && l.previous.Unrecorded:
		// It has today's defaults from a release that held nothing back.
		return nothing.Past(t, planner.Changed)
	}
	return planner.New(t, planner.Kratix)
}

// remember adds a workspace's result to the next record.
func (l *ledger) remember(_ manifest.Document, result planner.Result) {
	switch {
	case l.finished != nil:
		l.next = append(l.next, *l.finished)
		l.finished = nil
	case result.Record != nil:
		l.next = append(l.next, recordEntry{Workspace: identity(result.Target), Stored: result.Stored()})
	}
}

// close ends the run, and returns what is wrong with the record. If the output doesn't
// ship, the workspaces stay as they are, so the old record is kept.
func (l *ledger) close(ships bool) plan.Findings {
	var findings plan.Findings
	warn := func(code plan.Code, format string, args ...any) {
		findings = append(findings, plan.Finding{Code: code, Subject: plan.Subject{Title: "status." + statusKey}, Message: fmt.Sprintf(format, args...)})
	}
	if l.fault != nil {
		warn(plan.UnreadableRecord, "its record %v, so nothing is held and every workspace gets today's defaults", l.fault)
	}
	encoded, _ := json.Marshal(l.next) // Strings always marshal.
	if len(encoded) > maxRecordSize {
		warn(plan.RecordTooLarge, "a record of these workspaces would be over %d KiB, so the next run can hold none; split the request", maxRecordSize>>10)
		l.next = []recordEntry{}
	}
	if !ships {
		l.next = l.old
	}
	return findings
}

// isWritten reports whether status.yaml already describes this run. It is then
// more exact than a restarted run's summary, which cannot tell what was held.
func (l *ledger) isWritten() bool {
	return l.restarted && reflect.DeepEqual(l.next, l.attempt)
}

// status returns our key, with this pipeline's part replaced.
func (l *ledger) status(s summary) status {
	pipelines := map[string]json.RawMessage{}
	maps.Copy(pipelines, l.previous.Pipelines)
	l.dropInherited(pipelines)
	pipelines[l.pipeline], _ = json.Marshal(pipelineStatus{summary: s, Record: l.next}) // Strings and numbers always marshal.
	// A record that is lost with none in its place must not pass for a pipeline that added nothing.
	unrecorded := l.previous.Unrecorded || l.fault != nil && l.next == nil
	return status{summary: s, Version: statusVersion, Unrecorded: unrecorded, Pipelines: pipelines}
}

// entries finds record entries by workspace. One workspace may be in the output
// several times, for several destinations.
type entries map[string][]recordEntry

// index groups a record's entries by workspace, in their order.
func index(record []recordEntry) entries {
	found := entries{}
	for _, entry := range record {
		found[entry.Workspace] = append(found[entry.Workspace], entry)
	}
	return found
}

// take removes and returns the workspace's first entry that matches, or nil.
func (e entries) take(t planner.Target, matches func(recordEntry) bool) *recordEntry {
	id := identity(t)
	i := slices.IndexFunc(e[id], matches)
	if i < 0 {
		return nil
	}
	entry := e[id][i]
	e[id] = slices.Delete(e[id], i, i+1)
	return &entry
}

// identity names a workspace in a record. Unlike the names in messages, it never changes.
func identity(t planner.Target) string {
	return t.Kind() + "/" + t.Namespace + "/" + t.Name
}
