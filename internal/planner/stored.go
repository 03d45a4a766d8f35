package planner

import (
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Stored is a record as Kratix keeps it. That host never sees the cluster, and so must
// remember the sizes too.
// It is stored data: docs/formats.md gives the format.
type Stored struct {
	Spec string `json:"spec"`
	// Decorated is the fingerprint of the workspace with its defaults.
	Decorated string `json:"decorated"`
	// Template is a fingerprint of the added values that are not sizes.
	Template string        `json:"template,omitempty"`
	Added    []StoredValue `json:"added,omitempty"`
	// Empty lists the empty maps that were added for the operator's sake.
	Empty []string `json:"empty,omitempty"`
}

// StoredValue is one value that was added. Its path is only ever compared with
// those that the rules offer, so a forged one has no effect.
type StoredValue struct {
	Path string `json:"path"`
	// Size is empty for a value from the policy's template.
	Size string `json:"size,omitempty"`
}

// Stored returns the result's record with its sizes.
func (r Result) Stored() Stored {
	stored := store(r.Record.additions)
	stored.Spec, stored.Decorated = r.Record.Spec, fingerprint(r.kind.rules.Tracked().Find(r.Decorated()))
	for _, d := range r.completions {
		if object.IsEmptyMap(d.Value) {
			stored.Empty = append(stored.Empty, d.Path.String())
		}
	}
	return stored
}

// store returns a record that has only the added values.
func store(additions []plan.Decision) Stored {
	var stored Stored
	var template []plan.Decision
	for _, d := range additions {
		value := StoredValue{Path: d.Path.String()}
		if d.IsSize {
			value.Size = d.Value.Text()
		} else {
			template = append(template, d)
		}
		stored.Added = append(stored.Added, value)
	}
	stored.Template = fingerprintValues(template)
	return stored
}

// Past returns the Past of a workspace that was shipped with this record. The zero Stored
// stands for one that was shipped without any defaults.
func (s *Stored) Past(t Target, spec SpecState) Past { return newPast(t, Kratix, spec, s) }

// HasValuesIn implements existing.Defaults.
func (s *Stored) HasValuesIn(path object.Path) bool {
	prefix := path.String() + "."
	return slices.ContainsFunc(s.Added, func(v StoredValue) bool { return strings.HasPrefix(v.Path, prefix) })
}

// TakesEmptyMap implements existing.Defaults.
func (s *Stored) TakesEmptyMap(path object.Path) bool { return slices.Contains(s.Empty, path.String()) }

// fingerprintValues hashes the added values in their order, or returns "" for none.
func fingerprintValues(additions []plan.Decision) string {
	if len(additions) == 0 {
		return ""
	}
	values := make([]object.Node, len(additions))
	for i, d := range additions {
		values[i] = d.Value
	}
	return fingerprint(object.NewList(values...))
}

// recall rebuilds the defaults that the record stands for. It has no values from the
// template, so those come from what today's policy offers the workspace.
func (s *Stored) recall(today Result) *plan.Plan {
	offered := today.offered()
	templateValues := map[string]plan.Decision{}
	for _, d := range offered.Additions() {
		if !d.IsSize {
			templateValues[d.Path.String()] = d
		}
	}
	current := plan.New(today.Object)
	for _, value := range s.Added {
		d, stillOffered := templateValues[value.Path]
		if stillOffered && value.Size == "" {
			current.Add(d.Path, d.Value, d.Layer, "the record has it")
		}
	}
	if fingerprintValues(current.Additions()) != s.Template {
		current.Report(plan.TemplateChanged, "a template value that the policy changed or removed takes effect now, as only sizes can be held here")
	}

	// The template may have added emptyDirs, so only now are the sizes' places known.
	sized := plan.New(current.Decorated())
	today.review(sized)
	places := map[string]object.Path{}
	for _, size := range sized.Sizes {
		places[size.Path.String()] = size.Path
	}
	for _, value := range s.Added {
		if value.Size == "" {
			continue
		}
		path, ours := places[value.Path]
		size, err := storage.ParseSize(value.Size)
		// The rules give a tiny size only to an object with such a limit of its own.
		plausible := size.Bytes >= storage.MinSize || object.Equal(path.Find(offered.Decorated()), size.Node())
		if ours && err == nil && plausible {
			current.AddSize(path, size.Node(), plan.Live, "the record has it")
		} else if ours {
			current.Report(plan.UnreadableRecord, "its record has no valid size for %s, so that is left out; release the workspace to give it today's defaults", path)
		}
	}
	return current
}

// keptByKratix returns what Kratix will keep of the defaults that a live workspace has. It
// cannot keep a value from the template that the policy has changed or removed.
func keptByKratix(current *plan.Plan, today Result) *plan.Plan {
	additions := current.Additions()
	for i, d := range additions {
		additions[i].IsSize = slices.ContainsFunc(current.Sizes, func(size plan.Size) bool { return size.Path.Equal(d.Path) })
	}
	stored := store(additions)
	kept := stored.recall(today)
	if !kept.Findings.Has(plan.TemplateChanged) || today.kind.rules.Equivalent(kept.Decorated(), current.Decorated()) {
		return current
	}
	today.review(kept)
	return kept
}
