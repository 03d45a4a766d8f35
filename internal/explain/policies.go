package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// policyChecker checks the policies in the input. They apply to nothing here,
// but a faulty one would stop every composite or request that uses it.
type policyChecker struct {
	inUse   *policy.Policy
	checked []checkedPolicy
	// misplaced has a finding for each step that comes before its generator.
	misplaced []Finding
	// namedKeys are the environment keys that steps take their policies from.
	namedKeys []string
}

// checkedPolicy is the result for one policy.
type checkedPolicy struct {
	findings []Finding
	// current is set for a valid policy that is in force, which an old revision's is not.
	current *policyCopy
	// onlyIfNamed is set for an environment key that doesn't look like a policy.
	onlyIfNamed string
}

// policyCopy is a policy that others may have to agree with.
type policyCopy struct {
	*policy.Policy
	holder plan.Subject
	place  string
}

// check looks for policies in a document. inUse is the one that is being explained.
func (c *policyChecker) check(doc manifest.Document, inUse *policy.Policy) {
	if doc.Partial != "" {
		return
	}
	c.inUse = inUse
	for _, e := range policy.Find(doc.Root) {
		holder := holderOf(doc, e)
		if e.Misplaced != "" {
			c.misplaced = append(c.misplaced, findingAbout(holder, e.Place, plan.IneffectivePolicy, e.Misplaced))
		}
		if e.Policy != nil && e.Policy.FromEnvironment != "" {
			c.namedKeys = append(c.namedKeys, e.Policy.FromEnvironment)
			continue
		}
		if e.Elsewhere != "" {
			continue
		}
		checked := checkedPolicy{findings: findingsOf(holder, e, inUse)}
		if e.Policy != nil && !strings.HasSuffix(holder.Kind, "Revision") {
			checked.current = &policyCopy{e.Policy, holder, e.Place}
		}
		if e.Unmarked {
			checked.onlyIfNamed = e.Key
		}
		c.checked = append(c.checked, checked)
	}
}

// holderOf names the object that holds a policy.
func holderOf(doc manifest.Document, e policy.Embedded) plan.Subject {
	return plan.Subject{
		Kind:      object.StringAt(e.Holder, "kind"),
		Namespace: object.StringAt(e.Holder, "metadata", "namespace"),
		Name:      object.StringAt(e.Holder, "metadata", "name"),
		File:      doc.File,
		Line:      doc.LineOf(e.Holder),
		Title:     e.HolderName(),
	}
}

// findingAbout returns a finding about a policy's place in its holder.
func findingAbout(holder plan.Subject, place string, code plan.Code, message string) Finding {
	if place != "" {
		message = place + ": " + message
	}
	return newFinding(plan.Finding{Code: code, Subject: holder, Message: message})
}

// findingsOf returns a policy's error, or its warnings.
func findingsOf(holder plan.Subject, e policy.Embedded, inUse *policy.Policy) []Finding {
	if e.Err != nil {
		return []Finding{findingAbout(holder, e.Place, plan.InvalidPolicy, e.Err.Error())}
	}
	var findings []Finding
	for _, warning := range e.Policy.Warnings {
		// The file of the policy in use may be in the input too.
		if !slices.Contains(inUse.Warnings, warning) {
			findings = append(findings, findingAbout(holder, e.Place, plan.IneffectivePolicy, warning))
		}
	}
	return findings
}

// addTo reports on the policies. It comes last, as a Composition may come after
// the EnvironmentConfig that it refers to.
func (c *policyChecker) addTo(r *Report) {
	r.Findings = append(r.Findings, c.misplaced...)
	var copies []policyCopy
	if c.inUse != nil && c.inUse.Document != nil {
		copies = append(copies, policyCopy{Policy: c.inUse, holder: plan.Subject{Title: "--policy"}})
	}
	for _, p := range c.checked {
		if p.onlyIfNamed != "" && !slices.Contains(c.namedKeys, p.onlyIfNamed) {
			continue
		}
		// A Kratix workflow.yaml is a bare list, which counts as input only for this.
		r.hasInput = true
		r.Totals.Policies++
		r.Findings = append(r.Findings, p.findings...)
		if p.current == nil {
			continue
		}
		if finding, differs := p.current.compare(copies); differs {
			r.Findings = append(r.Findings, finding)
		} else {
			copies = append(copies, *p.current)
		}
	}
}

// compare reports the first of the others that p should agree with, and does not.
func (p policyCopy) compare(others []policyCopy) (_ Finding, differs bool) {
	for _, other := range others {
		// One object has no need of a copy of its own policy.
		if other.holder == p.holder || !p.MayBeCopyOf(other.Policy) {
			continue
		}
		if field := p.Difference(other.Policy); field != "" {
			message := fmt.Sprintf("its policy differs in %s from that of %s; copy it again, or give each its own metadata.name if they are meant to differ", field, other.holder)
			return findingAbout(p.holder, p.place, plan.IneffectivePolicy, message), true
		}
	}
	return Finding{}, false
}
