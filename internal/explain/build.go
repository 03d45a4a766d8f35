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
	b.takeFindings(len(b.Findings), nil)
	if err := files.Visit(paths, stdin, b); err != nil {
		return nil, err
	}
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
	// taken counts the run's findings that the report has dealt with.
	taken int
	// targets holds the objects of the current document, by their subject in findings.
	targets map[string]Ref
}

// APIGroups implements manifest.Planner. It adds the policy's own group, so that
// a policy whose YAML is broken is an error, and not someone else's document.
func (b *builder) APIGroups() []string {
	return append(b.Run.APIGroups(), v1beta1.Group)
}

// Warn implements manifest.Planner.
func (b *builder) Warn(file string, line int, code plan.Code, message string) {
	b.Run.Warn(file, line, code, message)
	b.takeFindings(len(b.Findings), func(string) Ref { return Ref{File: file, Line: line} })
}

// Plan implements manifest.Planner.
func (b *builder) Plan(doc manifest.Document) ([]object.Edit, error) {
	b.report.hasInput = b.report.hasInput || hasObject(doc.Root)
	b.policies.check(doc, b.request.Policy)
	b.targets = nil
	edits, err := b.Run.Plan(doc)
	b.takeFindings(len(b.Findings), b.locateIn(doc))
	return edits, err
}

// hasObject reports whether a document is an object other than an empty list,
// which is what kubectl prints when it finds nothing.
func hasObject(doc object.Node) bool {
	if object.StringAt(doc, "kind") == "List" || planner.IsResourceList(doc) {
		return len(object.Read(doc).Field("items").Items()) > 0
	}
	return object.StringAt(doc, "kind") != ""
}

// takeFindings adds the run's new findings up to end, which are about no object
// that the report lists. locate, if set, finds where a subject is.
func (b *builder) takeFindings(end int, locate func(subject string) Ref) {
	for _, f := range b.Findings[b.taken:end] {
		var ref Ref
		if locate != nil {
			ref = locate(f.Subject)
		}
		b.report.Findings = append(b.report.Findings, newFinding(f, ref))
	}
	b.taken = len(b.Findings)
}

// locateIn returns a function that finds the subject of a finding in a document.
// The run gives no more than that text for a nested workspace.
func (b *builder) locateIn(doc manifest.Document) func(string) Ref {
	return func(subject string) Ref {
		if b.targets == nil {
			b.targets = map[string]Ref{}
			for _, target := range planner.Find(doc.Root, planner.Scope{Namespace: b.request.Namespace}) {
				ref := refOf(doc, target)
				b.targets[ref.subject()] = ref
			}
		}
		return b.targets[subject]
	}
}

func refOf(doc manifest.Document, t planner.Target) Ref {
	return Ref{Kind: t.Kind(), Namespace: t.Namespace, Name: t.Name, File: doc.File, Line: doc.LineOf(t.Object), title: t.String()}
}

// addObject adds an object, given what decorate would do to it.
func (b *builder) addObject(doc manifest.Document, given planner.Result) {
	// The run has just added this object's findings after any others.
	b.takeFindings(len(b.Findings)-len(given.Findings), b.locateIn(doc))

	c := newComparison(doc, given, b.request)
	result := c.explained()
	obj := describe(refOf(doc, given.Target), result)
	obj.Changed = given.Changes()
	c.setOutcome(obj)
	b.report.Objects = append(b.report.Objects, obj)
	for _, f := range result.Findings {
		f.Subject = obj.subject()
		finding := newFinding(f, obj.Ref)
		finding.object = obj
		b.report.Findings = append(b.report.Findings, finding)
	}
}

// describe reports what the policy gives an object, whether or not it is held.
func describe(ref Ref, r planner.Result) *Object {
	obj := &Object{
		Ref:               ref,
		Profile:           r.Profile,
		Skipped:           r.Skipped,
		Values:            []Value{},
		DiskRequestBytes:  r.Today.Pod.Request(),
		NeedsClaim:        r.Today.NeedsClaim,
		Warnings:          append([]string{}, r.Findings.Messages(plan.Warning)...),
		Notes:             append([]string{}, r.Findings.Messages(plan.Note)...),
		workspace:         r.IsWorkspace(),
		unreadable:        r.Unreadable,
		stack:             owningStack(r.Target),
		formerDiskRequest: r.Today.Pod.Request(),
	}
	for _, d := range r.Today.Decisions {
		split := sectionLength(d.Path)
		obj.Values = append(obj.Values, Value{
			Outcome: d.Outcome, Path: d.Path.String(), Value: object.ToGo(d.Value), Layer: d.Layer, Reason: d.Reason,
			section: d.Path[:split].String(), field: d.Path[split:].String(),
		})
	}
	for _, v := range r.Today.Volumes {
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
