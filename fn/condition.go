package fn

import (
	"fmt"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

const conditionType = "WorkspaceDefaults"

// The condition's reasons. People alert on them, so they never change.
const (
	reasonApplied       = "Applied"
	reasonHeld          = "Held"
	reasonNoWorkspaces  = "NoWorkspaces"
	reasonWarnings      = "Warnings"
	reasonNoWarnings    = "NoWarnings"
	reasonInvalidPolicy = "InvalidPolicy"
	reasonTooLarge      = "ResponseTooLarge"
)

// conditionOf sums up a run.
func conditionOf(run *planner.Run, policySource string) condition {
	warnings := run.Findings.Messages(plan.Warning)
	c := condition{ok: true, reason: reasonApplied, message: fmt.Sprintf("Policy from %s: %s.", policySource, run.Totals)}
	switch {
	case len(warnings) > 0:
		c.ok, c.reason = false, reasonWarnings
	case len(run.Holds) > 0:
		c.reason = reasonHeld
	case run.Totals.Empty():
		c.reason = reasonNoWorkspaces
		c.message = fmt.Sprintf("Policy from %s: found no workspace. If there should be one, put this step after the step that generates it.", policySource)
	}
	if run.HowToRelease != "" {
		c.message += " " + run.HowToRelease + "."
	}
	c.message += section("Warnings", warnings) + section("Held", run.Holds) + section("Notes", run.Findings.Messages(plan.Note))
	return c
}

// section returns one titled list for the condition's message, or "" if the list is empty.
func section(title string, messages []string) string {
	if len(messages) == 0 {
		return ""
	}
	return " " + title + ": " + strings.Join(report.Shorten(messages), ". ") + "."
}

// condition is the WorkspaceDefaults condition that the composite gets.
type condition struct {
	ok      bool
	reason  string
	message string
}

// report sets the condition. Crossplane turns each result into an event on every reconcile,
// so report adds a result only when the condition changes.
func (c condition) report(rsp *fnv1.RunFunctionResponse, composite object.Node) {
	c.set(rsp)
	if c.isOn(composite) {
		return
	}
	severity := fnv1.Severity_SEVERITY_WARNING
	if c.ok {
		severity = fnv1.Severity_SEVERITY_NORMAL
	}
	c.result(rsp, severity)
}

// fatal sets the condition and stops the pipeline, so that Crossplane applies nothing.
func (c condition) fatal(rsp *fnv1.RunFunctionResponse) {
	c.set(rsp)
	c.result(rsp, fnv1.Severity_SEVERITY_FATAL)
}

// set makes this the response's one condition.
func (c condition) set(rsp *fnv1.RunFunctionResponse) {
	status := fnv1.Status_STATUS_CONDITION_FALSE
	if c.ok {
		status = fnv1.Status_STATUS_CONDITION_TRUE
	}
	rsp.Conditions = []*fnv1.Condition{{
		Type: conditionType, Status: status, Reason: c.reason, Message: &c.message, Target: fnv1.Target_TARGET_COMPOSITE.Enum(),
	}}
}

// result gives the response the condition's message as its one result.
func (c condition) result(rsp *fnv1.RunFunctionResponse, severity fnv1.Severity) {
	rsp.Results = []*fnv1.Result{{Severity: severity, Reason: &c.reason, Message: c.message, Target: fnv1.Target_TARGET_COMPOSITE.Enum()}}
}

// isOn reports whether the composite already shows this condition.
func (c condition) isOn(composite object.Node) bool {
	status := "False"
	if c.ok {
		status = "True"
	}
	observed := object.NewPath("status", "conditions").Where(object.Pair{Key: "type", Value: conditionType}).Find(composite)
	return object.StringAt(observed, "status") == status &&
		object.StringAt(observed, "reason") == c.reason &&
		object.StringAt(observed, "message") == c.message
}
