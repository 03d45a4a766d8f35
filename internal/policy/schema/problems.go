// Package schema checks an untyped tree against a Go type, and collects every
// problem with its field path.
package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Problem is one fault of a document.
type Problem struct {
	Field  string
	Detail string
}

// String gives the field, if there is one, and what is wrong with it.
func (p Problem) String() string {
	if p.Field == "" {
		return p.Detail
	}
	return p.Field + ": " + p.Detail
}

// Problems collects the faults of one document. The zero value has none.
type Problems struct {
	// details holds each field's faults, in the order found.
	details map[string][]string
}

// Add records a fault. Only the first for a field is kept, as later ones
// follow from it.
func (p *Problems) Add(path object.Path, format string, args ...any) {
	if !p.Has(path) {
		p.Extend(path, format, args...)
	}
}

// Extend records a fault even if the field already has others.
func (p *Problems) Extend(path object.Path, format string, args ...any) {
	if p.details == nil {
		p.details = map[string][]string{}
	}
	field, detail := path.String(), fmt.Sprintf(format, args...)
	if !slices.Contains(p.details[field], detail) {
		p.details[field] = append(p.details[field], detail)
	}
}

// Has reports whether the field has a fault.
func (p *Problems) Has(path object.Path) bool {
	return !p.Empty() && p.details[path.String()] != nil
}

// Empty reports whether there are no faults.
func (p *Problems) Empty() bool { return len(p.details) == 0 }

// List returns the faults, ordered by field.
func (p *Problems) List() []Problem {
	var list []Problem
	for _, field := range slices.Sorted(maps.Keys(p.details)) {
		for _, detail := range p.details[field] {
			list = append(list, Problem{Field: field, Detail: detail})
		}
	}
	return list
}

// OneOf checks that an optional value is among those allowed.
func (p *Problems) OneOf(path object.Path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		p.Add(path, "%q is not known; use %s", value, orList(allowed))
	}
}

// orList joins words as in "a, b or c".
func orList(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
