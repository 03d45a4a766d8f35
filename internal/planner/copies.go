package planner

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// generated is a workspace as its generator meant it. What we are given may have values of
// ours in it: some generators copy the observed object, and a file may be decorated twice.
type generated struct {
	Target
	// record has the generator's fingerprint, and lists any values of ours that are still in Object.
	record record.Record
	// stripped says that other values of ours have been taken out of Object.
	stripped bool
}

// asGenerated tells the generator's values in the target from ours.
func (t Target) asGenerated(p *policy.Policy, previous record.Previous) generated {
	// Some generators copy a generated name back, and that must not move the object to another profile.
	if previous.Record != nil && previous.Record.Unnamed && t.Name == object.StringAt(previous.Shipped, "metadata", "name") {
		t.Name = ""
	}
	g := generated{Target: t, record: record.Record{
		Spec: t.Fingerprint(), By: previous.Writer, Unnamed: t.Name == "", NoNamespace: previous.Writer != record.Crossplane && t.Namespace == "",
	}}
	own := record.Read(t.Object)
	switch {
	case !own.HasSpec():
		return g
	case previous.Shipped == nil && previous.Stateless && (own.Unlisted || len(own.Added) > 0) && t.HasValuesOf(own):
		g.record.Spec, g.record.Added, g.record.Unlisted = own.Spec, own.Added, own.Unlisted
		return g
	case own.Spec == g.record.Spec || previous.Record.HasSpec() && previous.Record.Spec == g.record.Spec:
		return g
	}
	originals := slices.DeleteFunc([]object.Node{previous.Shipped, previous.Live}, func(original object.Node) bool {
		return !object.Equal(record.Path.Find(original), record.Path.Find(t.Object))
	})
	if len(originals) == 0 {
		return g
	}
	return g.withoutCopied(own, originals, p)
}

// withoutCopied takes our values out of a copy of one of the originals, so that they can be
// planned again. own is the record that came with the copy.
func (g generated) withoutCopied(own *record.Record, originals []object.Node, p *policy.Policy) generated {
	isCopied := func(path object.Path) bool {
		value := path.Find(g.Object)
		return value != nil && slices.ContainsFunc(originals, func(original object.Node) bool { return object.Equal(value, path.Find(original)) })
	}
	unchanged := isCopied(g.kind.rules.Tracked())
	copied := filter(own.Added, isCopied)

	// A tenant may have forged the record before the step was added. So only the places that
	// the policy can fill are emptied, and never another field of the generator's.
	bare := g.Target
	bare.Object = g.without(copied)
	places := bare.decide(p, nil).placesOffered()
	isOffered := func(path object.Path) bool { return path[0].Key == "spec" && slices.ContainsFunc(places, path.Equal) }
	g.Object, g.stripped = g.without(filter(copied, isOffered)), true
	g.record.Added, g.record.Unlisted = slices.DeleteFunc(copied, isOffered), own.Unlisted
	g.record.Spec = g.Fingerprint()
	if unchanged {
		g.record.Spec = own.Spec
	}
	return g
}

// HasValuesOf reports whether the workspace has a value in each place that a record lists.
func (t Target) HasValuesOf(r *record.Record) bool {
	return !slices.ContainsFunc(r.Added, func(path object.Path) bool { return object.Absent(path.Find(t.Object)) })
}

// without returns the workspace without some values of ours, and without the list entries
// that we added only to hold them.
func (t Target) without(paths []object.Path) object.Node {
	bare := object.Without(t.Object, paths)
	return object.Without(bare, filter(t.kind.rules.Implied(), func(entry object.Path) bool {
		ours := slices.ContainsFunc(paths, func(path object.Path) bool { return path.HasPrefix(entry) })
		return ours && object.CountValues(entry.Find(bare)) == 1 // Only its name is left.
	}))
}

// filter returns the paths for which keep is true.
func filter(paths []object.Path, keep func(object.Path) bool) []object.Path {
	return slices.DeleteFunc(slices.Clone(paths), func(path object.Path) bool { return !keep(path) })
}
