package explain

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// policyChecker checks the policies in the input. They apply to nothing here,
// but a faulty one would stop every composite or request that uses it.
type policyChecker struct {
	checked []checkedPolicy
	// misplaced has a finding for each step that comes before its generator.
	misplaced []Finding
	// namedKeys are the environment keys that steps take their policies from.
	namedKeys []string
}

// checkedPolicy is the result for one policy.
type checkedPolicy struct {
	findings []Finding
	// onlyIfNamed is set for an environment key that doesn't look like a policy.
	onlyIfNamed string
}

// check looks for policies in a document. inUse is the one that is being explained.
func (c *policyChecker) check(doc manifest.Document, inUse *policy.Policy) {
	if doc.Partial != "" {
		return
	}
	for _, e := range policy.Find(doc.Root) {
		if e.Misplaced != "" {
			c.misplaced = append(c.misplaced, findingAbout(doc, e, plan.IneffectivePolicy, e.Misplaced))
		}
		if e.Policy != nil && e.Policy.FromEnvironment != "" {
			c.namedKeys = append(c.namedKeys, e.Policy.FromEnvironment)
			continue
		}
		if e.Elsewhere != "" {
			continue
		}
		checked := checkedPolicy{findings: findingsOf(doc, e, inUse)}
		if e.Unmarked {
			checked.onlyIfNamed = e.Key
		}
		c.checked = append(c.checked, checked)
	}
}

// findingAbout returns a finding about a policy's place in its holder.
func findingAbout(doc manifest.Document, e policy.Embedded, code plan.Code, message string) Finding {
	subject := plan.Subject{
		Kind:      object.StringAt(e.Holder, "kind"),
		Namespace: object.StringAt(e.Holder, "metadata", "namespace"),
		Name:      object.StringAt(e.Holder, "metadata", "name"),
		File:      doc.File,
		Line:      doc.LineOf(e.Holder),
		Title:     e.HolderName(),
	}
	if e.Place != "" {
		message = e.Place + ": " + message
	}
	return newFinding(plan.Finding{Code: code, Subject: subject, Message: message})
}

// findingsOf returns a policy's error, or its warnings.
func findingsOf(doc manifest.Document, e policy.Embedded, inUse *policy.Policy) []Finding {
	if e.Err != nil {
		return []Finding{findingAbout(doc, e, plan.InvalidPolicy, e.Err.Error())}
	}
	var findings []Finding
	for _, warning := range e.Policy.Warnings {
		// The file of the policy in use may be in the input too.
		if !slices.Contains(inUse.Warnings, warning) {
			findings = append(findings, findingAbout(doc, e, plan.IneffectivePolicy, warning))
		}
	}
	return findings
}

// addTo reports on the policies. It comes last, as a Composition may come after
// the EnvironmentConfig that it refers to.
func (c *policyChecker) addTo(r *Report) {
	r.Findings = append(r.Findings, c.misplaced...)
	for _, p := range c.checked {
		if p.onlyIfNamed == "" || slices.Contains(c.namedKeys, p.onlyIfNamed) {
			r.Totals.Policies++
			r.Findings = append(r.Findings, p.findings...)
		}
	}
}
