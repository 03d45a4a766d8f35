package planner

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// readPatches returns the fields of an Object's manifest that provider-kubernetes
// will set after we have run.
func readPatches(references object.Node) ([]fieldpath.Segments, error) {
	if object.Absent(references) {
		return nil, nil
	}
	var patches []fieldpath.Segments
	list := object.Read(references)
	for i, reference := range list.Items() {
		if !reference.Field("patchesFrom").Present() {
			continue
		}
		patch, err := fieldpath.Parse(cmp.Or(reference.Field("toFieldPath").Text(), reference.Field("patchesFrom", "fieldPath").Text()))
		if err != nil || len(patch) == 0 {
			return nil, fmt.Errorf("spec.references[%d] of its Object has no valid field path", i)
		}
		patches = append(patches, patch)
	}
	if list.Err() != nil {
		return nil, errors.New("spec.references of its Object is not a list of references")
	}
	return patches, nil
}

// withTripwire returns a view of obj with the patch made, and a flag that is
// set once anything looks at the patched value.
func withTripwire(obj object.Node, patch fieldpath.Segments) (object.Node, *bool) {
	tripped := new(bool)
	return patched{base: obj, rest: patch, tripped: tripped}, tripped
}

// patched is a node on the way to a patched field, or with no rest, the field.
type patched struct {
	base    object.Node
	rest    fieldpath.Segments
	tripped *bool
}

func (p patched) Kind() object.Kind {
	switch {
	case len(p.rest) == 0:
		*p.tripped = true
		return object.Null
	case !object.Absent(p.base):
		return p.base.Kind()
	case p.rest[0].Type == fieldpath.SegmentIndex:
		return object.List
	}
	return object.Map
}

func (p patched) Get(key string) object.Node {
	if p.Kind() != object.Map {
		return nil
	}
	child := object.Lookup(p.base, key)
	if key == p.rest[0].Field {
		return patched{base: child, rest: p.rest[1:], tripped: p.tripped}
	}
	return child
}

func (p patched) Keys() []string {
	if p.Kind() != object.Map {
		return nil
	}
	var keys []string
	if p.base != nil {
		keys = append(keys, p.base.Keys()...)
	}
	if object.Lookup(p.base, p.rest[0].Field) == nil {
		keys = append(keys, p.rest[0].Field)
	}
	return keys
}

func (p patched) Len() int {
	if p.Kind() != object.List {
		return 0
	}
	// A patch past the end makes the list grow, into the entries that we append.
	if length := p.baseLen(); p.rest[0].Type != fieldpath.SegmentIndex || p.rest[0].Index < uint(length) { //nolint:gosec // A length is not negative.
		return length
	}
	*p.tripped = true
	return p.baseLen()
}

func (p patched) baseLen() int {
	if p.base == nil {
		return 0
	}
	return p.base.Len()
}

func (p patched) Index(i int) object.Node {
	if p.rest[0].Type == fieldpath.SegmentIndex && p.rest[0].Index == uint(i) { //nolint:gosec // An index is not negative.
		return patched{base: p.base.Index(i), rest: p.rest[1:], tripped: p.tripped}
	}
	return p.base.Index(i)
}

func (p patched) Text() string {
	if p.Kind() == object.Null || p.base == nil {
		return ""
	}
	return p.base.Text()
}
