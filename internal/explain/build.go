package explain

import (
	"io"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/decorate"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/files"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Request says what to explain.
type Request struct {
	Policy    *policy.Policy
	Namespace string
	// Against, if set, is the policy in force now.
	Against *policy.Policy
	// NodeDisk, if set, is a node's allocatable disk.
	NodeDisk storage.Size
}

// Files plans the files, or stdin if there are none.
func Files(paths []string, stdin io.Reader, req Request) (*Report, error) {
	b := &builder{
		Run:     decorate.NewRun(req.Policy, req.Namespace),
		request: req,
		report:  &Report{Version: formatVersion, Objects: []*Object{}, Findings: []Finding{}},
	}
	b.Inspect = b.addObject
	if err := files.Visit(paths, stdin, b); err != nil {
		return nil, err
	}
	b.report.setAsideOwned()
	b.report.collectFindings(b.Findings)
	b.policies.addTo(b.report)
	b.report.sumUp(req)
	return b.report, nil
}

// builder makes a report from a run of decorate. It implements manifest.Planner,
// so it also sees the documents that decorate has no use for.
type builder struct {
	*decorate.Run
	request  Request
	report   *Report
	policies policyChecker
}

// APIGroups implements manifest.Planner. It adds the policy's own group, so that
// a policy whose YAML is broken is an error, and not someone else's document.
func (b *builder) APIGroups() []string {
	return append(b.Run.APIGroups(), v1beta1.Group)
}

// Plan implements manifest.Planner.
func (b *builder) Plan(doc manifest.Document) ([]object.Edit, error) {
	b.report.hasInput = b.report.hasInput || hasObject(doc.Root)
	b.policies.check(doc, b.request.Policy)
	return b.Run.Plan(doc)
}

// hasObject reports whether a document is or holds an object. An empty list does not
// count, as that is what a client gets when it finds nothing.
func hasObject(doc object.Node) bool {
	items, isList := object.Items(doc)
	if isList {
		return slices.ContainsFunc(items, hasObject)
	}
	return object.StringAt(doc, "kind") != ""
}

// addObject adds an object, given what decorate would do to it.
func (b *builder) addObject(doc manifest.Document, given planner.Result) {
	c := newComparison(doc, given, b.request)
	obj := describe(decorate.Subject(doc, given.Target), c.explained())
	obj.Changed = c.lacksValues()
	c.setOutcome(obj)
	b.report.Objects = append(b.report.Objects, obj)
}

// collectFindings lists the run's findings that are about no object of the report, and
// then each object's own. Those differ from the run's for a workspace with a record.
func (r *Report) collectFindings(ofRun plan.Findings) {
	listed := map[plan.Subject]bool{}
	for _, obj := range r.Objects {
		listed[obj.subject] = true
	}
	for _, f := range ofRun {
		if !listed[f.Subject] {
			r.Findings = append(r.Findings, newFinding(f))
		}
	}
	for _, obj := range r.Objects {
		obj.Warnings = append([]string{}, obj.findings.Messages(plan.Warning)...)
		obj.Notes = append([]string{}, obj.findings.Messages(plan.Note)...)
		for _, f := range obj.findings {
			f.Subject = obj.subject
			finding := newFinding(f)
			finding.shownWithObject = true
			r.Findings = append(r.Findings, finding)
		}
	}
}

// describe reports what the policy gives an object, whether or not it is held.
func describe(subject plan.Subject, r planner.Result) *Object {
	findings := slices.Clone(r.Findings)
	if r.Kept {
		r.Plan = r.Today
	}
	r.Held, r.Released = "", false
	obj := &Object{
		Ref:               newRef(subject),
		Profile:           r.Profile,
		Skipped:           r.Skipped,
		Values:            []Value{},
		DiskRequestBytes:  r.Pod.Request(),
		NeedsClaim:        r.NeedsClaim,
		findings:          findings,
		totals:            r.Totals(),
		workspace:         r.IsWorkspace(),
		unreadable:        r.Unreadable,
		stack:             owningStack(r.Target),
		formerDiskRequest: r.Pod.Request(),
	}
	for _, d := range r.Decisions {
		split := sectionLength(d.Path)
		obj.Values = append(obj.Values, Value{
			Outcome: d.Outcome, Path: d.Path.String(), Value: object.ToGo(d.Value), Layer: d.Layer, Reason: d.Reason,
			section: d.Path[:split].String(), field: d.Path[split:].String(),
		})
	}
	for _, v := range r.Volumes {
		obj.Volumes = append(obj.Volumes, Volume(v))
	}
	return obj
}

// sectionLength splits a path before its first list, or else its last key, so
// that the long start that values share is printed once.
func sectionLength(path object.Path) int {
	firstEntry := slices.IndexFunc(path, func(s object.Step) bool { return s.InList })
	if firstEntry > 0 {
		return firstEntry - 1
	}
	return len(path) - 1
}

// owningStack returns the name of the Stack that the operator made a Workspace for, if any.
func owningStack(t planner.Target) string {
	if t.Kind() != policy.Workspace.Name {
		return ""
	}
	owner := object.NewPath("metadata", "ownerReferences").Where(object.Pair{Key: "kind", Value: policy.Stack.Name})
	return object.StringAt(owner.Find(t.Object), "name")
}
