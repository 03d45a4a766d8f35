package audit

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Each table and list is cut short, so that a large fleet's report can still be read.
const (
	maxRows     = 20
	maxFindings = 10
	maxCalls    = 100
)

// printer writes text that fits a width, where it can.
type printer struct {
	out   *bufio.Writer
	width int
}

// WriteText writes the report for a person. Sentences are wrapped at width.
func (r *Report) WriteText(w io.Writer, width int) error {
	p := printer{bufio.NewWriter(w), width}
	var groups [][]Finding
	for i, f := range r.Findings {
		if i == 0 || f.Code != r.Findings[i-1].Code {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	p.summary(r, groups)
	p.workspaces(r.Workspaces)
	p.nodesAtRisk(r.Nodes)
	for _, group := range groups {
		p.findings(group)
	}
	return p.out.Flush()
}

// summary prints the totals, what is unknown, and how many findings each code has.
func (p printer) summary(r *Report, groups [][]Finding) {
	where := ""
	if r.Namespace != "" {
		where = " in namespace " + r.Namespace
	}
	if len(r.Workspaces) == 0 {
		p.wrap("", "", "Found no Stacks, Workspaces or DevWorkspaces"+where+".")
		p.unknown(r.Unknown)
		return
	}
	var measured, own int
	var used, requested int64
	for _, w := range r.Workspaces {
		if w.UsedBytes != nil {
			measured++
			used = plan.Sum(used, *w.UsedBytes)
			requested = plan.Sum(requested, w.RequestBytes)
		}
		if w.UnrecordedSizes {
			own++
		}
	}
	text := fmt.Sprintf("Measured %d of %s%s, on %s.", measured, report.Plural(len(r.Workspaces), "workspace"), where, report.Plural(len(r.Nodes), "node"))
	if measured > 0 {
		text += fmt.Sprintf(" They use %s, and their requests total %s.", amount(used), amount(requested))
	}
	if r.Samples > 1 {
		text += fmt.Sprintf(" Each use is the peak of %d samples.", r.Samples)
	}
	if r.Policy != "" {
		text += " This judges " + r.Policy + "."
	}
	p.wrap("", "", text+" "+r.History)
	if own > 0 {
		p.wrap("", "", fmt.Sprintf("For %s, no record says who added the sizes. They count as its own, so audit cannot tell how a policy would change them.", report.Plural(own, "workspace")))
	}
	p.unknown(r.Unknown)
	var rows [][]string
	for _, group := range groups {
		rows = append(rows, []string{group[0].Code, countCell(group), meaningOf(group[0].Code)})
	}
	p.table([]string{"FINDING", "COUNT", "MEANING"}, rows)
	if len(rows) == 0 {
		fmt.Fprintln(p.out, "No findings.")
	}
}

// unknown prints what could not be seen.
func (p printer) unknown(gaps []string) {
	for _, gap := range gaps[:min(len(gaps), maxFindings)] {
		p.wrap("Warning: ", "  ", gap+".")
	}
	p.more(len(gaps) - maxFindings)
}

// countCell counts the findings of a code, and apart from them the notes, which fail no check.
func countCell(group []Finding) string {
	warnings := slices.IndexFunc(group, func(f Finding) bool { return f.Severity == plan.Note })
	switch warnings {
	case -1:
		return fmt.Sprint(len(group))
	case 0:
		return report.Plural(len(group), "note")
	}
	return fmt.Sprintf("%d, %s", warnings, report.Plural(len(group)-warnings, "note"))
}

// workspaces prints the table of the fullest.
func (p printer) workspaces(all []Workspace) {
	var rows [][]string
	for _, w := range all[:min(len(all), maxRows)] {
		rows = append(rows, []string{w.Namespace + "/" + w.Name, usedCell(w), size(w.RequestBytes), size(w.LimitBytes), fullestCell(w)})
	}
	p.table([]string{"WORKSPACE", "USED", "REQUEST", "LIMIT", "FULLEST CAP"}, rows)
	p.more(len(all) - maxRows)
}

// usedCell gives a workspace's use, or says why there is no figure.
func usedCell(w Workspace) string {
	switch {
	case w.UsedBytes != nil:
		return amount(*w.UsedBytes)
	case w.Unknown != "":
		return "unknown"
	case w.Pod == "":
		return "no pod"
	case w.Node == "":
		return "pending"
	}
	return "starting"
}

// fullestCell draws a workspace's use against its fullest cap, or else its request.
func fullestCell(w Workspace) string {
	switch {
	case w.Fullest != nil && w.Fullest.FromPolicy:
		return bar(w.fill()) + " of " + w.Fullest.Name + " (policy)"
	case w.Fullest != nil:
		return bar(w.fill()) + " of " + w.Fullest.Name
	case w.UsedBytes != nil && w.RequestBytes > 0:
		return bar(w.fill()) + " of request"
	}
	return ""
}

// bar draws a share, and gives it in percent.
func bar(share float64) string {
	const cells = 10
	filled := int(math.Round(max(0, min(share, 1)) * cells))
	return fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", filled), strings.Repeat("░", cells-filled), 100*share)
}

// nodesAtRisk prints their table, if there are any.
func (p printer) nodesAtRisk(nodes []Node) {
	var rows [][]string
	for _, n := range nodes {
		if !n.AtRisk {
			continue
		}
		var shortBy *int64
		if n.RoomBytes != nil {
			shortBy = new(n.shortfall())
		}
		rows = append(rows, []string{n.Name, fmt.Sprint(n.Workspaces), amountCell(n.UsedBytes), amountCell(n.ExpectedBytes), amountCell(n.RoomBytes), amountCell(shortBy)})
	}
	p.table([]string{"NODE AT RISK", "WORKSPACES", "USE", "WILL USE", "ROOM", "SHORT BY"}, rows[:min(len(rows), maxRows)])
	p.more(len(rows) - maxRows)
}

func amountCell(bytes *int64) string {
	if bytes == nil {
		return "unknown"
	}
	return amount(*bytes)
}

// findings prints the findings of one code. Those that share a fix come together, above it.
func (p printer) findings(group []Finding) {
	fmt.Fprintf(p.out, "\n%s\n", group[0].Code)
	var fixes []fix
	byFix := map[fix][]Finding{}
	for _, f := range group {
		shared := fix{advice: f.fix.advice, function: f.fix.function}
		if byFix[shared] == nil {
			fixes = append(fixes, shared)
		}
		byFix[shared] = append(byFix[shared], f)
	}
	leftOut := len(group)
	for _, shared := range fixes[:min(len(fixes), maxFindings)] {
		sharing := byFix[shared]
		// Each fix is shown with at least one of its findings, so that a common fault hides no rare one.
		for _, f := range sharing[:min(len(sharing), max(1, maxFindings-(len(group)-leftOut)))] {
			p.wrap("  ", "      ", f.String()+" "+f.Message+".")
			leftOut--
		}
		p.wrap("    Fix: ", "         ", shared.advice)
		p.commands(shared.function, sharing)
	}
	p.more(leftOut)
}

// commands prints a function once, and a call for each finding, also for those that were left out above.
func (p printer) commands(function string, findings []Finding) {
	lines := strings.FieldsFunc(function, func(c rune) bool { return c == '\n' })
	var calls []string
	for _, f := range findings {
		if f.fix.call != "" && len(calls) <= maxCalls && !slices.Contains(calls, f.fix.call) {
			calls = append(calls, f.fix.call)
		}
	}
	if len(calls) > maxCalls {
		calls[maxCalls] = "# Run audit again for the rest."
	}
	for _, line := range append(lines, calls...) {
		report.Linef(p.out, "         %s", line)
	}
}

// table prints nothing if there are no rows.
func (p printer) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range slices.Insert(rows, 0, header) {
		for i := range row {
			row[i] = report.Escape(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // A strings.Builder takes every write.
	fmt.Fprintln(p.out)
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(p.out, strings.TrimRight(line, " \n"))
	}
}

// more says how many entries of a list were left out, if any.
func (p printer) more(leftOut int) {
	if leftOut > 0 {
		fmt.Fprintf(p.out, "  ... and %d more; -o json has them all, and -n narrows to a namespace.\n", leftOut)
	}
}

// wrap prints text within the width. The first line starts with first, and the others with indent.
func (p printer) wrap(first, indent, text string) {
	for _, line := range wrap(first, indent, text, p.width) {
		report.Linef(p.out, "%s", line)
	}
}

// wrap breaks text between words. The first line starts with first, and the others with indent.
func wrap(first, indent, text string, width int) []string {
	var lines []string
	line := first
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case len(line)+1+len(word) > width:
			lines = append(lines, line)
			line = indent + word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}
