package model

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// The codes of audit, the most urgent first.
var (
	BrokenInstall  = define("BrokenInstall", plan.Warning, "updates fail on a full disk or half an install")
	Locked         = define("Locked", plan.Warning, "updates fail on a lock")
	UpdateHung     = define("UpdateHung", plan.Warning, "the Stack waits for an update that will not end")
	UpdateFailed   = define("UpdateFailed", plan.Warning, "the last update was cut off")
	Unschedulable  = define("Unschedulable", plan.Warning, "no node has disk for the pod")
	OutOfSync      = define("OutOfSync", plan.Warning, "the Stack's sizes will not reach its Workspace")
	OutOfMemory    = define("OutOfMemory", plan.Warning, "killed for memory, not for disk")
	BackendError   = define("BackendError", plan.Warning, "updates fail before they reach the stack")
	NotStarting    = define("NotStarting", plan.Warning, "the pod does not come to run")
	NotRecovered   = define("NotRecovered", plan.Warning, "no update has succeeded since an eviction")
	Evicted        = define("Evicted", plan.Warning, "evicted for disk")
	NodeAtRisk     = define("NodeAtRisk", plan.Warning, "the node evicts now, or soon will")
	OverShare      = define("OverShare", plan.Warning, "use is above the real share of a filling node")
	WouldNotFit    = define("WouldNotFit", plan.Warning, "the policy's requests are more than the nodes hold")
	WouldBeEvicted = define("WouldBeEvicted", plan.Warning, "use is above a cap that the policy would give")
	WouldBeRefused = define("WouldBeRefused", plan.Warning, "the pod could not be made or placed")
	NearCap        = define("NearCap", plan.Warning, "use is above 80% of a cap")
	NoRequest      = define("NoRequest", plan.Warning, "the pod reserves no disk")
	OverRequest    = define("OverRequest", plan.Warning, "use is above the request: first to be evicted")
	Stale          = define("Stale", plan.Warning, "the defaults are not those that the policy gives")
	CapAboveRoom   = define("CapAboveRoom", plan.Note, "one workspace can fill the node within its cap")
	Held           = define("Held", plan.Note, "older defaults are held")
)

var (
	// Codes has the names of audit's codes, in their order.
	Codes []string
	// Meanings explains each of them.
	Meanings = map[string]string{}
)

func define(name string, severity plan.Severity, meaning string) plan.Code {
	Codes, Meanings[name] = append(Codes, name), meaning
	return plan.Code{Name: name, Severity: severity}
}

// Blame is what keeps a workspace down. It is empty for a finding about anything else.
type Blame string

// BlameDisk needs evidence of disk.
const (
	BlameDisk  Blame = "disk"
	BlameOther Blame = "other"
)

// Finding is something to mend. Its message continues a sentence that starts with its subject.
type Finding struct {
	plan.Finding
	Cause    Blame
	Commands []Command
	// ByHand says that a person must decide whether to run the commands.
	ByHand bool
	// ByPolicy says that a size which the policy gives would evict the workspace, or leave it without a pod.
	ByPolicy bool
}

// NewFinding escapes what came from the cluster, so that the message and the fix are one line each.
func NewFinding(code plan.Code, about Ref, fix, format string, args ...any) Finding {
	subject := plan.Subject{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, Title: about.String()}
	return Finding{Finding: plan.Finding{Code: code, Subject: subject, Message: report.Escape(fmt.Sprintf(format, args...)), Fix: report.Escape(fix)}}
}

// Ref names the subject.
func (f Finding) Ref() Ref { return Ref{f.Subject.Kind, f.Subject.Namespace, f.Subject.Name} }

// Run returns the finding with one more command, for its own workspace.
func (f Finding) Run(function *Function, args ...string) Finding {
	f.Commands = append(slices.Clip(f.Commands), Command{Function: function, Args: append([]string{f.Subject.Namespace, f.Subject.Name}, args...)})
	return f
}

// ForAPerson returns the finding with commands that no script runs.
func (f Finding) ForAPerson() Finding {
	f.ByHand = true
	return f
}

// Command is one call of a shell function.
type Command struct {
	*Function
	Args []string
}

// Function is a function for a POSIX shell. Its first two arguments are a namespace and a name.
type Function struct {
	Name string
	// Steps each run only if those before succeed. KUBECTL stands for kubectl in that namespace.
	Steps []string
	// Phase orders a script. What frees a Stack or a pod comes before what needs one.
	Phase int
	// Updates says that it makes the operator run Pulumi.
	Updates bool
	// Independent says that it can share a script with any other step for its workspace.
	Independent bool
	// Risky says that it is harmful unless a person has looked first. Its calls are only ever printed as comments.
	Risky bool
}
