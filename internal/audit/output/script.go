// Package output writes a report for a person, a program or a shell.
package output

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Kubectl is the command, with its flags, that reaches the cluster that was audited.
type Kubectl []string

// Script writes every fix that needs nobody's judgement, in the order in which they work. A workspace
// gets only its first step, as the next must wait for what that sets off, such as a new pod's install.
func Script(w io.Writer, r *model.Report, kubectl Kubectl) error {
	var commands []model.Command
	var left []model.Finding
	for _, f := range r.Findings {
		if !f.ByHand && len(f.Commands) > 0 {
			commands = append(commands, f.Commands...)
		} else if f.Code.Severity == plan.Warning {
			left = append(left, f)
		}
	}
	slices.SortStableFunc(commands, func(a, b model.Command) int { return cmp.Compare(a.Phase, b.Phase) })
	var steps []model.Command
	for _, inTurn := range groupBy(commands, func(c model.Command) string { return fmt.Sprint(c.Args[:2], c.Independent) }) {
		steps = append(steps, inTurn[0])
	}

	lines := []string{"#!/bin/sh", "# Each step looks again before it acts. Make a new script for each run, until audit --check passes."}
	lines = append(lines, kubectl.render(steps)...)
	var counts []string
	for _, group := range groupBy(left, func(f model.Finding) string { return f.Code.Name }) {
		counts = append(counts, fmt.Sprint(len(group), " ", group[0].Code.Name))
	}
	if len(r.Unknown) > 0 {
		counts = append(counts, fmt.Sprint(len(r.Unknown), " unknown"))
	}
	if len(counts) > 0 {
		lines = append(lines, quote([]string{"echo", "Left for a later run, a change of policy or a person: " + strings.Join(counts, ", ") + ". Plain audit says what each needs."}))
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

// render returns the lines that define each function once, and then the calls.
func (k Kubectl) render(commands []model.Command) []string {
	var definitions, calls []string
	defined := map[*model.Function]bool{}
	for _, c := range commands {
		if !defined[c.Function] {
			defined[c.Function] = true
			body := strings.ReplaceAll(strings.Join(c.Steps, " &&\n  "), "KUBECTL", quote(k)+` -n "$1"`)
			text := fmt.Sprintf("%s() {\n  %s ||\n  { echo \"%[1]s stopped for $1/$2; run audit again\" >&2; false; }\n}", c.Name, body)
			definitions = append(definitions, strings.Split(text, "\n")...)
		}
		call := quote(append([]string{c.Name}, c.Args...))
		if c.Risky {
			call = "# " + call
		}
		calls = append(calls, call)
	}
	return append(definitions, calls...)
}

// plainWord matches a word that means only itself to a shell.
var plainWord = regexp.MustCompile(`^[\w./:@=,-]+$`)

// quote joins parts for a POSIX shell, on one line.
func quote(parts []string) string {
	quoted := make([]string, len(parts))
	for i, word := range parts {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(report.Escape(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
