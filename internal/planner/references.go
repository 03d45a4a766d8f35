package planner

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// readPatches returns the fields of an Object's manifest that provider-kubernetes
// will set after we have run.
func readPatches(references object.Node) ([]object.Path, error) {
	if object.Absent(references) {
		return nil, nil
	}
	var patches []object.Path
	list := object.Read(references)
	for i, reference := range list.Items() {
		if !reference.Field("patchesFrom").Present() {
			continue
		}
		patch := parseFieldPath(cmp.Or(reference.Field("toFieldPath").Text(), reference.Field("patchesFrom", "fieldPath").Text()))
		if len(patch) == 0 {
			return nil, fmt.Errorf("spec.references[%d] of its Object has no valid field path", i)
		}
		patches = append(patches, patch)
	}
	if list.Err() != nil {
		return nil, errors.New("spec.references of its Object is not a list of references")
	}
	return patches, nil
}

var fieldPathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// parseFieldPath reads Crossplane's a.b[0][c.d] form. Crossplane's own parser
// would bring a Kubernetes client into the imports of package defaults.
func parseFieldPath(text string) object.Path {
	var path object.Path
	for _, step := range fieldPathStep.FindAllString(text, -1) {
		key := strings.Trim(step, `[]'"`)
		if index, err := strconv.ParseUint(strings.Trim(step, "[]"), 10, 31); err == nil && step[0] == '[' {
			path = append(path, object.Step{InList: true, Index: int(index)})
		} else {
			path = append(path, object.Step{Key: key})
		}
	}
	return path
}

// withTripwire returns a view of obj with the patch made, and a flag that is
// set once anything looks at the patched value.
func withTripwire(obj object.Node, patch object.Path) (object.Node, *bool) {
	tripped := new(bool)
	return patched{base: obj, rest: patch, tripped: tripped}, tripped
}

// patched is a node on the way to a patched field, or with no rest, the field.
type patched struct {
	base    object.Node
	rest    object.Path
	tripped *bool
}

func (p patched) Kind() object.Kind {
	switch {
	case len(p.rest) == 0:
		*p.tripped = true
		return object.Null
	case !object.Absent(p.base):
		return p.base.Kind()
	case p.rest[0].InList:
		return object.List
	}
	return object.Map
}

func (p patched) Get(key string) object.Node {
	if p.Kind() != object.Map {
		return nil
	}
	child := object.Lookup(p.base, key)
	if key == p.rest[0].Key {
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
	if object.Lookup(p.base, p.rest[0].Key) == nil {
		keys = append(keys, p.rest[0].Key)
	}
	return keys
}

func (p patched) Len() int {
	if p.Kind() != object.List {
		return 0
	}
	length := 0
	if p.base != nil {
		length = p.base.Len()
	}
	// A patch past the end makes the list grow, into the entries that we append.
	if p.rest[0].InList && p.rest[0].Index >= length {
		*p.tripped = true
	}
	return length
}

func (p patched) Index(i int) object.Node {
	if p.rest[0].InList && p.rest[0].Index == i {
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
