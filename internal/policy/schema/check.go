package schema

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Leaf checks a value whose Go type doesn't show its JSON shape. It returns the
// value to use, or nil if there is none.
type Leaf func(n object.Node, path object.Path, problems *Problems) object.Node

// Checker checks trees against Go types.
type Checker struct {
	Problems *Problems
	Leaves   map[reflect.Type]Leaf
	// Refused explains the fields that people may expect, but that we don't offer. Its
	// keys are the struct and the field's name.
	Refused map[reflect.Type]map[string]string

	// within is the struct that is being checked.
	within *scope
}

// Check returns the valid part of n, without nulls and faulty fields. Its keys
// are in the type's order, so the result is the same in every host. A faulty
// list entry becomes null, which keeps the indexes of the others.
func (c Checker) Check(n object.Node, t reflect.Type, path object.Path) object.Node {
	if object.Absent(n) {
		return nil
	}
	leaf := c.Leaves[t]
	if leaf != nil {
		return leaf(n, path, c.Problems)
	}
	want := kindOf(t)
	if n.Kind() != want {
		c.Problems.Add(path, "is %s, but must be %s%s", n.Kind(), want, quotingHint(n, want))
		return nil
	}
	switch {
	case t.Kind() == reflect.Struct:
		return c.checkStruct(n, t, path)
	case want == object.Map:
		return c.checkMap(n, t.Elem(), path)
	case want == object.List:
		return c.checkList(n, t.Elem(), path)
	case want == object.Number:
		if _, err := strconv.ParseInt(n.Text(), 10, t.Bits()); err != nil {
			c.Problems.Add(path, "must be a whole number that fits in %d bits", t.Bits())
			return nil
		}
	}
	return object.NewScalar(want, n.Text())
}

// quotingHint returns the advice for a value that only needs quotes added or removed.
func quotingHint(n object.Node, want object.Kind) string {
	_, err := strconv.Atoi(n.Text())
	switch {
	case want == object.String && (n.Kind() == object.Bool || n.Kind() == object.Number):
		return "; put it in quotes"
	case want == object.Number && err == nil, want == object.Bool && (n.Text() == "true" || n.Text() == "false"):
		return "; remove the quotes"
	}
	return ""
}

// kindOf returns the JSON type that a Go type is decoded from.
func kindOf(t reflect.Type) object.Kind {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return object.Map
	case reflect.Slice:
		return object.List
	case reflect.String:
		return object.String
	case reflect.Bool:
		return object.Bool
	default:
		return object.Number
	}
}

// checkStruct checks an object that has fixed fields.
func (c Checker) checkStruct(n object.Node, t reflect.Type, path object.Path) object.Node {
	c.within = &scope{t: t, path: path, outer: c.within}
	var valid []object.Field
	var names []string
	for _, f := range Fields(t) {
		names = append(names, f.Name)
		value := c.Check(n.Get(f.Name), f.Type, path.Key(f.Name))
		if value != nil {
			valid = append(valid, object.Field{Key: f.Name, Value: value})
		} else if f.Required {
			c.Problems.Add(path.Key(f.Name), "is required")
		}
	}
	for _, key := range n.Keys() {
		reason, refused := c.Refused[t][key]
		if refused {
			c.Problems.Add(path.Key(key), "%s", reason)
		} else if !slices.Contains(names, key) {
			c.Problems.Add(path.Key(key), "%s", c.describeUnknown(n, key, names))
		}
	}
	return object.NewMap(valid...)
}

// checkMap checks an object that may have any keys.
func (c Checker) checkMap(n object.Node, element reflect.Type, path object.Path) object.Node {
	var valid []object.Field
	for _, key := range slices.Sorted(slices.Values(n.Keys())) {
		value := c.Check(n.Get(key), element, path.Key(key))
		if value != nil {
			valid = append(valid, object.Field{Key: key, Value: value})
		}
	}
	return object.NewMap(valid...)
}

// checkList keeps a null in the place of a faulty entry, so that later entries keep their index.
func (c Checker) checkList(n object.Node, element reflect.Type, path object.Path) object.Node {
	items := make([]object.Node, n.Len())
	for i := range items {
		items[i] = c.Check(n.Index(i), element, path.At(i))
		if items[i] == nil {
			c.Problems.Add(path.At(i), "is empty; remove it")
			items[i] = object.NewScalar(object.Null, "")
		}
	}
	return object.NewList(items...)
}
