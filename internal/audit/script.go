package audit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// fix is how to mend a finding.
type fix struct {
	advice string
	// function defines a shell function, and is the same for every workspace that
	// needs it. call runs it for this one. A fix that is one command has only a call.
	function, call string
	// raisesRequest says that the advice is to reserve more disk.
	raisesRequest bool
}

// String gives the advice on the first line, and the commands below it.
func (f fix) String() string {
	return strings.Join(slices.DeleteFunc([]string{f.advice, f.function, f.call}, func(s string) bool { return s == "" }), "\n")
}

// script is a function for a POSIX shell. It takes a namespace and a name, and each
// step runs only if those before it succeed. KUBECTL stands for kubectl in that namespace.
type script struct {
	name  string
	steps []string
}

// The steps that several scripts share.
const (
	// An update may have begun by the time someone runs the commands.
	stopIfUpdating = `update=$(KUBECTL get "stacks.pulumi.com/$2" -o 'jsonpath={.status.currentUpdate}') && test -z "$update"`
	awaitPod       = `KUBECTL wait pod "$2-workspace-0" --for=create --timeout=5m`
	awaitInstall   = `KUBECTL wait pod "$2-workspace-0" '--for=jsonpath={.metadata.annotations.auto\.pulumi\.com/initialized}=true' --timeout=20m`
	askForUpdate   = `KUBECTL annotate "stacks.pulumi.com/$2" --overwrite pulumi.com/reconciliation-request="$(date +%s)"`
)

var retryScript = script{"retry", []string{askForUpdate}}

// run returns a fix that runs a script for this workspace, with any further arguments.
func (a *assessment) run(advice string, s script, args ...string) fix {
	steps := append(slices.Clone(s.steps[:len(s.steps)-1]), s.steps[len(s.steps)-1]+" ||\n  { echo \""+s.name+" stopped for $1/$2; run audit again\" >&2; false; }")
	body := strings.ReplaceAll(strings.Join(steps, " &&\n  "), "KUBECTL", a.fleet.command()+` -n "$1"`)
	return fix{advice: advice, function: s.name + "() {\n  " + body + "\n}", call: quote(slices.Concat([]string{s.name, a.Namespace, a.Name}, args))}
}

// command returns a kubectl command for the cluster that was audited.
func (f *Fleet) command(args ...string) string { return quote(slices.Concat(f.kubectl, args)) }

// plainWord matches a word that means only itself to a shell.
var plainWord = regexp.MustCompile(`^[\w./:@=,-]+$`)

// quote joins words for a POSIX shell, on one line.
func quote(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(report.Escape(word), "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
