package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// outcomeWords spells the outcomes for people.
var outcomeWords = map[Outcome]string{
	Changes:    "changes now",
	Released:   "released",
	Waits:      "waits",
	StillWaits: "still waits",
	Stale:      "stale",
	Unknown:    "cannot tell",
	GetsValues: "gets values",
	Unchanged:  "unchanged",
	Skipped:    "skipped",
	Unreadable: "unreadable",
}

// WriteJSON writes the report for scripts.
func (r *Report) WriteJSON(out io.Writer) error {
	return report.WriteJSON(out, r)
}

// WriteText writes the whole report for a terminal.
func (r *Report) WriteText(out io.Writer) error {
	w := bufio.NewWriter(out)
	for _, obj := range r.Objects {
		obj.write(w)
		report.Linef(w, "")
	}
	for _, f := range r.Findings {
		if !f.shownWithObject {
			report.Linef(w, "%s: %s", f.Severity, f)
			report.Linef(w, "")
		}
	}
	r.writeTotals(w)
	if r.Against != nil {
		r.Against.writeTotals(w)
		r.Against.writeChanges(w)
	}
	if r.Nodes != nil {
		r.Nodes.write(w)
	}
	return w.Flush()
}

// write prints what one object gets.
func (o *Object) write(w io.Writer) {
	report.Linef(w, "%s", o.Ref)
	switch {
	case o.Outcome == Owned:
		report.Linef(w, "  not counted: it belongs to Stack %s, and gets its values from there", o.stack)
	case o.Outcome == Partial:
	case !o.workspace:
		report.Linef(w, "  policy entry: %s", cmp.Or(o.Profile, "none, so nothing is added"))
	case o.Skipped:
		report.Linef(w, "  profile: %s, which skips it", o.Profile)
	default:
		report.Linef(w, "  profile: %s", cmp.Or(o.Profile, "none"))
	}
	writeValues(w, o.Values)
	for _, v := range o.Volumes {
		report.Linef(w, "  volume %s: %s, %s", v.Name, v.Backing, cmp.Or(v.Size, "no size"))
	}
	if o.NeedsClaim != nil {
		report.Linef(w, "  needs a claim: %s", map[bool]string{true: "yes", false: "no"}[*o.NeedsClaim])
	}
	if o.Live != nil {
		report.Linef(w, "  in the cluster: %s", strings.TrimSpace(outcomeWords[o.Outcome]+" "+o.Live.Held))
	}
	// Without a record, the differences are the added values above.
	if o.Live != nil && o.Live.Recorded {
		writeDifferences(w, o.Live.Differences)
	}
	for _, warning := range o.Warnings {
		report.Linef(w, "  warning: %s", warning)
	}
	for _, note := range o.Notes {
		report.Linef(w, "  note: %s", note)
	}
}

// writeValues prints a heading wherever the section changes.
func writeValues(w io.Writer, values []Value) {
	section := ""
	for _, v := range values {
		if v.section != section {
			section = v.section
			report.Linef(w, "  %s", section)
		}
		if v.Value == nil {
			report.Linef(w, "    %-8s %s", v.Outcome, v.field)
		} else {
			report.Linef(w, "    %-8s %s = %s", v.Outcome, v.field, show(v.Value))
		}
		report.Linef(w, "             %s (%s)", v.Reason, v.Layer)
	}
}

func writeDifferences(w io.Writer, differences []Difference) {
	for _, d := range differences {
		report.Linef(w, "    %s: %s -> %s", d.Path, show(d.Old), show(d.New))
	}
}

// show spells a value on one line.
func show(value any) string {
	switch value := value.(type) {
	case nil:
		return "none"
	case string:
		return value
	}
	return report.JSONLine(value)
}

// writeTotals writes the lines about the whole input, which both text reports have.
func (r *Report) writeTotals(w io.Writer) {
	outcomes := map[Outcome]int{}
	live, unrecorded := 0, 0
	for _, obj := range r.Objects {
		if obj.Live == nil {
			continue
		}
		outcomes[obj.Outcome]++
		live++
		if !obj.Live.Recorded {
			unrecorded++
		}
	}
	changed := report.Plural(r.Totals.Changed, "object") + " would get values"
	if live > unrecorded {
		// It would read as the number of live workspaces that change.
		changed += " from decorate"
	}
	report.Linef(w, "Total: %s. %s; %s.", r.Totals.phrase, changed, report.Plural(len(r.Warnings), "warning"))
	if live > 0 {
		var parts []string
		for _, outcome := range outcomeOrder {
			if outcomes[outcome] > 0 {
				parts = append(parts, fmt.Sprintf("%s: %d", outcomeWords[outcome], outcomes[outcome]))
			}
		}
		report.Linef(w, "Of %s from a cluster, %s.", report.Plural(live, "workspace"), strings.Join(parts, ", "))
	}
	if unrecorded > 0 {
		report.Linef(w, "Live workspaces without a record: %d. All their values count as their own here, also any that we added.", unrecorded)
	}
	if r.Totals.Policies > 0 {
		report.Linef(w, "Policies checked in the input: %d.", r.Totals.Policies)
	}
	if len(r.UnmatchedProfiles) > 0 {
		report.Linef(w, "Profiles that matched nothing: %s.", strings.Join(r.UnmatchedProfiles, ", "))
	}
}

// writeTotals says how many specs the new policy would change, and when.
func (c *Comparison) writeTotals(w io.Writer) {
	pace := ""
	if len(c.Changes) > c.Now {
		pace = fmt.Sprintf(": %d now, %d now by release, and %d when the hold ends", c.Now, c.Released, c.Waiting)
	}
	report.Linef(w, "")
	report.Linef(w, "Against the old policy, the spec of %s would change%s.", report.Plural(len(c.Changes), "object"), pace)
	if c.Unknown > 0 {
		report.Linef(w, "Cannot tell for %s with sizes but no record.", report.Plural(c.Unknown, "more workspace"))
	}
	if c.assumesHolds {
		report.Linef(w, "Objects that are not from a cluster are taken to have what the old policy gives. Only Crossplane and Kratix can hold them.")
	}
}

// writeChanges lists each of those objects, with its differences.
func (c *Comparison) writeChanges(w io.Writer) {
	for _, change := range c.Changes {
		when := map[Outcome]string{Released: " (released)", Waits: " (when its hold ends)"}[change.Outcome]
		report.Linef(w, "  %s: %s%s", change.Ref, change.Effect, when)
		writeDifferences(w, change.Differences)
		if len(change.Differences) == 0 {
			report.Linef(w, "    the same list entries, in another order")
		}
	}
}

// write says how many workspaces fit a node, and how many nodes they need.
func (c *Capacity) write(w io.Writer) {
	report.Linef(w, "")
	report.Linef(w, "On nodes with %s of allocatable disk, counting disk only:", storage.Bytes(c.DiskBytes))
	for _, size := range c.Sizes {
		report.Linef(w, "  %s requesting %s: %d fit a node", report.Plural(size.Workspaces, "workspace"), storage.Bytes(size.RequestBytes), size.PerNode)
	}
	if c.AtLeast == c.Needed {
		report.Linef(w, "  fewest nodes: %d", c.Needed)
	} else {
		report.Linef(w, "  fewest nodes: between %d and %d", c.AtLeast, c.Needed)
	}
	for _, ref := range c.FitNone {
		report.Linef(w, "  fits no node: %s", ref)
	}
	if c.Unrequested > 0 {
		report.Linef(w, "  not counted: %s with no known disk request", report.Plural(c.Unrequested, "workspace"))
	}
}
