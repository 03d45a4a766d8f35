package planner

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/existing"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// History returns what a host knows about a workspace. spec is the workspace's Fingerprint.
type History func(t Target, spec string) Past

// Past is what a workspace has now, and whether its spec has changed. It has this one
// shape, whichever host it comes from.
type Past struct {
	existing.Workspace

	// generated is the workspace as its generator wrote it.
	generated Target
	spec      SpecState
	// given stands for the defaults that the workspace has.
	given given
	// host applies the workspace's plan.
	host Host
	// reportedRecord is the record that the cluster shows, or nil.
	reportedRecord *annotation
	// firstPass is the record on an object that is our own output already, or nil.
	firstPass *annotation
	// preview asks for the workspace's defaults to be compared with today's even if
	// nothing can hold them.
	preview bool
}

// SpecState says whether a generator has changed a workspace's spec since it was last planned.
type SpecState uint8

const (
	// Unknown is for a workspace without a record. The safe guess is that nothing has changed.
	Unknown SpecState = iota
	// Unchanged is for a workspace whose record has the same fingerprint.
	Unchanged
	// Changed is for a workspace that runs again anyway, so that nothing needs holding.
	Changed
)

// Host is a way in which our output reaches a cluster. Hosts differ in what they can hold.
type Host string

// The hosts. Records store these values.
const (
	// Crossplane sees the live object, and holds every value.
	Crossplane Host = ""
	// Kratix sees no cluster, and holds only sizes.
	Kratix Host = "kratix"
	// Decorate has no history, and holds nothing.
	Decorate Host = "decorate"
)

// given stands for the defaults that a workspace was given earlier.
type given interface {
	existing.Defaults
	// recall rebuilds those defaults as a plan. It returns today.Plan itself if it can
	// tell that they are today's.
	recall(today Result) *plan.Plan
}

// newPast returns a Past that knows nothing of the cluster.
func newPast(t Target, host Host, spec SpecState, defaults given) Past {
	return Past{Workspace: existing.Workspace{Defaults: defaults}, generated: t, spec: spec, given: defaults, host: host}
}

// New is the Past of a workspace that does not exist yet.
func New(t Target, host Host) Past { return newPast(t, host, Changed, nothingYet{}) }

// Unheld is the history of a host that writes records, but has none to read.
func Unheld(t Target, _ string) Past { return New(t, Decorate).MaybeDecorated() }

// MaybeDecorated returns the Past of an object that may have passed through us before, as
// a file does that is decorated twice. If the object has every value that its annotation
// lists, the new record lists those too.
func (p Past) MaybeDecorated() Past {
	obj := p.generated.Object
	record := readAnnotation(obj)
	paths, _ := record.paths()
	lacks := func(path object.Path) bool { return object.Absent(path.Find(obj)) }
	if record.isUnlisted() || len(paths) > 0 && !slices.ContainsFunc(paths, lacks) {
		p.firstPass = record
	}
	return p
}

// nothingYet is what a new workspace has been given.
type nothingYet struct{ existing.NoneYet }

func (nothingYet) recall(today Result) *plan.Plan { return plan.New(today.Object) }

// Assuming is the history of an unchanged workspace that is taken to have what an
// earlier plan gave it.
func Assuming(earlier *plan.Plan) History {
	return func(t Target, _ string) Past { return newPast(t, Crossplane, Unchanged, assumed{earlier: earlier}) }
}

// assumed stands for the defaults of an earlier plan for the same object.
type assumed struct {
	existing.NoneYet

	earlier *plan.Plan
}

func (a assumed) recall(today Result) *plan.Plan {
	return carry(plan.New(today.Object), pathsOf(a.earlier.Additions()), a.earlier.Decorated())
}

// carry adds to p the values that from has at the paths, and returns p.
func carry(p *plan.Plan, paths []object.Path, from object.Node) *plan.Plan {
	indexed := object.NewDraft(from)
	for _, path := range paths {
		value := indexed.Find(path)
		if value != nil {
			p.Carry(path, value)
		}
	}
	return p
}

// pathsOf returns the place of each decision.
func pathsOf(decisions []plan.Decision) []object.Path {
	paths := make([]object.Path, len(decisions))
	for i, d := range decisions {
		paths[i] = d.Path
	}
	return paths
}
