package output

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Each table and list is cut short, so that a large fleet's report can still be read.
const (
	maxRows     = 20
	maxFindings = 10
)

// printer writes text that fits a width, where it can.
type printer struct {
	out     *bufio.Writer
	width   int
	kubectl Kubectl
}

// Text writes the report for a person. Sentences are wrapped at width.
func Text(w io.Writer, r *model.Report, kubectl Kubectl, width int) error {
	p := printer{bufio.NewWriter(w), width, kubectl}
	var mended []string
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f model.Finding) bool {
		isMended := f.Code.Name == model.Evicted.Name && f.Code.Severity == plan.Note
		if isMended {
			mended = append(mended, f.Subject.Namespace+"/"+f.Subject.Name)
		}
		return isMended
	})
	byCode := groupBy(findings, func(f model.Finding) string { return f.Code.Name })

	p.summary(r)
	if len(mended) > 0 {
		p.wrap("", "", "Evicted earlier, and mended since: "+words.Some(slices.Compact(mended))+".")
	}
	p.counts(byCode)
	p.workspaces(r.Workspaces)
	for _, group := range byCode {
		p.findings(group)
	}
	return p.out.Flush()
}

// groupBy keeps the order in which the keys first come.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		if _, known := index[key(item)]; !known {
			index[key(item)], groups = len(groups), append(groups, nil)
		}
		groups[index[key(item)]] = append(groups[index[key(item)]], item)
	}
	return groups
}

// summary prints the totals, and what is unknown.
func (p printer) summary(r *model.Report) {
	where := ""
	if r.Namespace != "" {
		where = " in namespace " + r.Namespace
	}
	var measured, unrecorded int
	var used, requested int64
	for _, w := range r.Workspaces {
		if w.UsedBytes != nil {
			measured, used, requested = measured+1, plan.Sum(used, *w.UsedBytes), plan.Sum(requested, w.RequestBytes)
		}
		if w.UnrecordedSizes {
			unrecorded++
		}
	}
	text := fmt.Sprintf("Measured %d of %s%s, on %s.", measured, report.Plural(len(r.Workspaces), "workspace"), where, report.Plural(len(r.Nodes), "node"))
	if len(r.Workspaces) == 0 {
		text = "Found no Stacks, Workspaces or DevWorkspaces" + where + "."
	}
	if measured > 0 {
		text += fmt.Sprintf(" They use %s, and their requests total %s.", words.Amount(used), words.Amount(requested))
	}
	if r.Samples > 1 {
		text += fmt.Sprintf(" Each use is the peak of %d samples.", r.Samples)
	}
	if r.Policy != "" {
		text += " This judges " + r.Policy + "."
	}
	if r.Policy != "" && unrecorded > 0 {
		text += fmt.Sprintf(" For %s, no record says who added the sizes, so they count as its own.", report.Plural(unrecorded, "workspace"))
	}
	p.wrap("", "", text+" "+r.History)
	for _, gap := range r.Unknown[:min(len(r.Unknown), maxFindings)] {
		p.wrap("Warning: ", "  ", gap+".")
	}
	p.more(len(r.Unknown) - maxFindings)
	for _, note := range r.Notes {
		p.wrap("Note: ", "  ", note+".")
	}
}

// counts prints how many findings each code has. It counts the notes apart, as they fail no check.
func (p printer) counts(byCode [][]model.Finding) {
	var rows [][]string
	for _, group := range byCode {
		count, code := fmt.Sprint(len(group)), group[0].Code.Name
		if warnings := slices.IndexFunc(group, func(f model.Finding) bool { return f.Code.Severity == plan.Note }); warnings >= 0 {
			count = strings.TrimPrefix(fmt.Sprintf("%d, %s", warnings, report.Plural(len(group)-warnings, "note")), "0, ")
		}
		rows = append(rows, []string{code, count, cmp.Or(model.Meanings[code], "a fault in the object's own values")})
	}
	if p.table([]string{"FINDING", "COUNT", "MEANING"}, rows); len(rows) == 0 {
		fmt.Fprintln(p.out, "No findings.")
	}
}

// workspaces prints the table of the fullest.
func (p printer) workspaces(all []model.WorkspaceRow) {
	var rows [][]string
	for _, w := range all {
		rows = append(rows, []string{w.Namespace + "/" + w.Name, usedCell(w), words.Size(w.RequestBytes), words.Size(w.LimitBytes), fullestCell(w)})
	}
	p.table([]string{"WORKSPACE", "USED", "REQUEST", "LIMIT", "FULLEST CAP"}, rows)
}

// usedCell gives a workspace's use, or says why there is no figure.
func usedCell(w model.WorkspaceRow) string {
	switch {
	case w.UsedBytes != nil:
		return words.Amount(*w.UsedBytes)
	case w.Unknown != "":
		return "unknown"
	case w.Pod == "":
		return "no pod"
	case w.Node == "":
		return "pending"
	}
	return "no figure yet"
}

// fullestCell draws a workspace's use against its fullest cap, or else its request.
func fullestCell(w model.WorkspaceRow) string {
	const cells = 10
	filled := int(math.Round(max(0, min(w.Fill(), 1)) * cells))
	bar := fmt.Sprintf("%s%s %3.0f%% of ", strings.Repeat("█", filled), strings.Repeat("░", cells-filled), 100*w.Fill())
	switch {
	case w.Fullest != nil && w.Fullest.FromPolicy:
		return bar + w.Fullest.Name + " (policy)"
	case w.Fullest != nil:
		return bar + w.Fullest.Name
	case w.UsedBytes != nil && w.RequestBytes > 0:
		return bar + "request"
	}
	return ""
}

// findings prints the findings of one code. Those that share a fix come together, above it.
func (p printer) findings(group []model.Finding) {
	fmt.Fprintf(p.out, "\n%s\n", group[0].Code.Name)
	byFix, shown := groupBy(group, func(f model.Finding) string { return fmt.Sprint(f.Fix, f.ByHand, len(f.Commands)) }), 0
	for _, sharing := range byFix[:min(len(byFix), maxFindings)] {
		var commands []model.Command
		// Each fix is shown with at least one of its findings, so that a common fault hides no rare one.
		for _, f := range sharing[:min(len(sharing), max(1, maxFindings-shown))] {
			p.wrap("  ", "      ", f.Subject.Title+" "+f.Message+".")
			commands, shown = append(commands, f.Commands...), shown+1
		}
		if len(commands) > 0 && !sharing[0].ByHand {
			p.wrap("    Fix, which audit -o sh scripts: ", "         ", sharing[0].Fix)
			continue
		}
		p.wrap("    Fix: ", "         ", sharing[0].Fix)
		for _, line := range p.kubectl.render(commands) {
			report.Linef(p.out, "         %s", line)
		}
	}
	p.more(len(group) - shown)
}

// table prints nothing if there are no rows.
func (p printer) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows[:min(len(rows), maxRows)]...) {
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
	p.more(len(rows) - maxRows)
}

// more says how many entries of a list were left out, if any.
func (p printer) more(leftOut int) {
	if leftOut > 0 {
		fmt.Fprintf(p.out, "  ... and %d more; -o json has them all, and -n narrows to a namespace.\n", leftOut)
	}
}

// wrap prints text within the width. The first line starts with first, and the others with indent.
func (p printer) wrap(first, indent, text string) {
	fmt.Fprintln(p.out, words.Wrap(first, indent, text, p.width))
}
