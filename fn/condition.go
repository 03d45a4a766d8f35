package fn

import (
	"fmt"
	"strings"

	"github.com/crossplane/function-sdk-go/errors"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"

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
	c.message += section("Warnings", warnings) + section("Held", run.Holds) + section("Notes", run.Findings.Messages(plan.Note))
	return c
}

// section words one titled list for the condition's message, or nothing if it is empty.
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

// report sets the condition. Each result becomes an event on every reconcile,
// so there is one only when the condition changes.
func (c condition) report(rsp *fnv1.RunFunctionResponse, composite object.Node) {
	c.set(rsp)
	switch {
	case c.isOn(composite):
	case c.ok:
		response.Normal(rsp, c.message).WithReason(c.reason)
	default:
		response.Warning(rsp, errors.New(c.message)).WithReason(c.reason)
	}
}

// fatal replaces all that was reported, and stops the pipeline, so that Crossplane applies nothing.
func (c condition) fatal(rsp *fnv1.RunFunctionResponse) {
	rsp.Conditions, rsp.Results = nil, nil
	c.set(rsp)
	response.Fatal(rsp, errors.New(c.message))
	// The SDK has no option for the reason of a Fatal result.
	rsp.Results[0].Reason = &c.reason
}

// set adds the condition to the response.
func (c condition) set(rsp *fnv1.RunFunctionResponse) {
	if c.ok {
		response.ConditionTrue(rsp, conditionType, c.reason).WithMessage(c.message)
	} else {
		response.ConditionFalse(rsp, conditionType, c.reason).WithMessage(c.message)
	}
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
