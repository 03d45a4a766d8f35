package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// WriteSummary writes a report for a terminal that stays short for a large fleet.
func (r *Report) WriteSummary(out io.Writer) error {
	w := bufio.NewWriter(out)
	if len(r.Summary) > 0 {
		writeGroups(w, r.Summary)
		report.Linef(w, "")
	}
	if len(r.Findings) > 0 {
		writeDistinctFindings(w, r.Findings)
		report.Linef(w, "")
	}
	r.writeTotals(w)
	if r.Against != nil {
		r.Against.writeTotals(w)
	}
	if r.Nodes != nil {
		r.Nodes.write(w)
	}
	return w.Flush()
}

// writeGroups prints the table of --summary.
func writeGroups(w io.Writer, groups []*Group) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer table.Flush()
	// Linef would escape the tabs between the cells, so each cell is escaped alone.
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = report.Escape(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	row("PROFILE", "OUTCOME", "OBJECTS", "DISK REQUESTED", "NAMES")
	for _, g := range groups {
		disk := storage.Bytes(g.DiskRequestBytes).String()
		if g.formerDiskRequest != g.DiskRequestBytes {
			disk = storage.Bytes(g.formerDiskRequest).String() + " -> " + disk
		}
		names := strings.Join(g.examples, ", ")
		if g.Objects > len(g.examples) {
			names += fmt.Sprintf(" and %d more", g.Objects-len(g.examples))
		}
		row(cmp.Or(g.Profile, "(none)"), outcomeWords[g.Outcome], fmt.Sprint(g.Objects), disk, names)
	}
}

// writeDistinctFindings writes each message once, about the first object that has it.
func writeDistinctFindings(w io.Writer, findings []Finding) {
	counts := map[string]int{}
	for _, f := range findings {
		counts[f.Message]++
	}
	for _, f := range findings {
		count := counts[f.Message]
		switch {
		case count == 1:
			report.Linef(w, "%s: %s", f.Severity, f)
		case count > 1:
			report.Linef(w, "%s: %s (and the same for %d more)", f.Severity, f, count-1)
		}
		delete(counts, f.Message)
	}
}
