package kratix

import (
	"cmp"
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
)

// shipped holds the record entries that one pipeline's workspaces may claim. A workspace
// can move between pipelines, so those are not only the pipeline's own.
type shipped struct {
	// all lists the entries, with the pipeline's own first.
	all []*candidate
	// byWorkspace has the same entries. One workspace may be in the output several
	// times, for several destinations.
	byWorkspace map[string][]*candidate
}

// candidate is an entry that a workspace may claim.
type candidate struct {
	*recordEntry

	// pipeline names another pipeline that still has the entry, and has yet to run. It is
	// empty for an entry that leaves its record unless it is claimed.
	pipeline string
	claimed  bool
}

// add offers a record's entries.
func (s *shipped) add(entries []recordEntry, pipeline string) {
	if s.byWorkspace == nil {
		s.byWorkspace = map[string][]*candidate{}
	}
	for i := range entries {
		c := &candidate{recordEntry: &entries[i], pipeline: pipeline}
		s.all = append(s.all, c)
		s.byWorkspace[c.Workspace] = append(s.byWorkspace[c.Workspace], c)
	}
}

// unclaimed returns a workspace's entries that are still free. An entry that another
// pipeline has taken counts only if it is the pipeline's own, and there is no newer one.
func (s *shipped) unclaimed(workspace string) []*candidate {
	var fresh, taken []*candidate
	for _, c := range s.byWorkspace[workspace] {
		switch {
		case c.claimed:
		case !c.Taken:
			fresh = append(fresh, c)
		case c.pipeline == "":
			taken = append(taken, c)
		}
	}
	if fresh == nil {
		return taken
	}
	return fresh
}

// claim returns the workspace's first free entry that matches, or nil.
func (s *shipped) claim(workspace string, matches func(*recordEntry) bool) *recordEntry {
	for _, c := range s.unclaimed(workspace) {
		if matches(c.recordEntry) {
			c.claimed = true
			return c.recordEntry
		}
	}
	return nil
}

// left returns the entries that no pipeline has now. A later one may still claim them.
func (s *shipped) left() []recordEntry {
	var left []recordEntry
	for _, c := range s.all {
		if c.pipeline == "" && !c.claimed && !c.Taken {
			left = append(left, *c.recordEntry)
		}
	}
	return left
}

// markTaken marks the claimed entries of other pipelines, and returns those pipelines. The
// entries cannot just be removed, as a pipeline may go on shipping its own copy of a workspace.
func (s *shipped) markTaken() map[string]bool {
	pipelines := map[string]bool{}
	for _, c := range s.all {
		if c.pipeline != "" && c.claimed {
			c.Taken, pipelines[c.pipeline] = true, true
		}
	}
	return pipelines
}

// untilShipped takes the place of a time after a run that shipped nothing. Kratix counts a
// dry run as a success, and that must not end the life of the entries that have left.
const untilShipped = "unshipped"

// offerOthers offers the entries of the workspaces that may have moved to this pipeline.
// dryRun says that the earlier pipelines have shipped nothing, and so let nothing go.
func (l *ledger) offerOthers(dryRun bool) {
	order := l.request.pipelines()
	var retired []recordEntry
	for _, name := range slices.Sorted(maps.Keys(l.previous.Pipelines)) {
		if name == l.pipeline {
			continue
		}
		other, err := decodePipeline(l.previous.Pipelines[name])
		switch {
		case len(order) > 0 && !slices.Contains(order, name):
			retired = append(retired, other.Entries...)
			l.retired = append(l.retired, name)
			if l.old.Entries == nil {
				l.fault = cmp.Or(l.fault, err)
			}
		case err == nil && (dryRun || !l.runsAfter(name, other.record)):
			l.pending[name] = other
			l.shipped.add(other.Entries, name)
		}
	}
	// What left its pipeline in an earlier run of the workflow is gone from the cluster.
	left, _ := decodePipeline(l.previous.Left)
	if left.After == l.request.lastSuccess() || left.After == untilShipped {
		l.left = left.Entries
	}
	l.shipped.add(l.left, "")
	l.shipped.add(slices.DeleteFunc(retired, func(e recordEntry) bool { return e.Taken }), "")
}

// runsAfter reports whether another pipeline has already run in this run of the workflow.
// It still ships what its record has, so a workspace of the same name here is another copy.
func (l *ledger) runsAfter(name string, other record) bool {
	order := l.request.pipelines()
	if len(order) == 0 {
		return other.After == l.request.lastSuccess()
	}
	return slices.Index(order, name) < slices.Index(order, l.pipeline)
}

// identity names a workspace in a record. Unlike the names in messages, it never changes.
func identity(t planner.Target) string {
	return t.Kind() + "/" + t.Namespace + "/" + t.Name
}
