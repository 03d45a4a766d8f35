package record

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Previous is what is known of a workspace before it is planned. The zero value stands
// for one that does not exist yet.
type Previous struct {
	// Shipped is the workspace as it was last shipped, and Record its record, if any.
	Shipped object.Node
	Record  *Record
	// Verbatim says that Shipped is exactly what was sent, without the cluster's own writes.
	Verbatim bool

	// Live is the workspace as the cluster last showed it, which may lag behind Shipped. It is
	// nil if the cluster cannot be seen. Managers says who owns its fields.
	Live     object.Node
	Managers Managers
	// MergePatched says that the workspace is sent as a merge patch, which replaces lists whole.
	MergePatched bool

	// Stateless says that the step sees no history, so the workspace may be new or may have
	// any values of ours. Only a preview has Shipped then.
	Stateless bool
	// Writer goes into the next record.
	Writer Writer
}

// Exists reports whether the step knows that the workspace has been shipped before.
func (p Previous) Exists() bool { return p.Shipped != nil && !p.Stateless }

// Sent reports whether a value inside path was part of what we last sent.
func (p Previous) Sent(path object.Path) bool {
	if p.Managers.Ours.OwnInside(path) && object.CountValues(path.Find(p.Live)) > 0 {
		return true
	}
	return (p.Verbatim || !p.Managers.Known()) && object.CountValues(path.Find(p.Shipped)) > 0
}

// SetByHand returns those of the places in which the live workspace has a value that is
// neither ours nor its generator's. spec is the Fingerprint of generated.
func (p Previous) SetByHand(places []object.Path, generated object.Node, spec string) []object.Path {
	r := p.Record
	if !object.Equal(Path.Find(p.Live), Path.Find(p.Shipped)) {
		r = Read(p.Live)
	}
	ours, others := p.Managers.Ours, p.Managers.Others
	byHand := func(path object.Path) bool {
		switch {
		case object.Absent(path.Find(p.Live)) || !object.Absent(path.Find(generated)):
			return false
		case !r.HasPaths():
			return others.Own(path) && !ours.Own(path)
		case r.Lists(path):
			return p.Managers.edited(path)
		case r.Spec == spec:
			// After a restore, Crossplane leaves such a value with no owner at all.
			return others.Own(path) || !ours.Own(path)
		}
		// The generator has changed, so this may be a value that it has just dropped.
		return p.Managers.Known() && !ours.Own(path)
	}
	return slices.DeleteFunc(slices.Clone(places), func(path object.Path) bool { return !byHand(path) })
}
