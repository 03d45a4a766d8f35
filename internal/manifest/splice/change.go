package splice

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/syntax"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// change holds the edits at and below one node. Nil means none. Unlike an
// object.Draft it finds a child in constant time, as a List may have an edit in
// each of thousands of items.
type change struct {
	// value is what a missing or null field becomes.
	value object.Node
	// fields and items are the changes below; keys orders the fields.
	fields  map[string]*change
	keys    []string
	items   map[int]*change
	appends []object.Node
}

func gather(root *syntax.Node, edits []object.Edit) (*change, error) {
	top := &change{}
	for _, edit := range edits {
		parent := edit.Parent.Find(root)
		if parent == nil || edit.Value == nil || slices.ContainsFunc(edit.Parent, func(s object.Step) bool { return len(s.Match) > 0 }) {
			return nil, fmt.Errorf("cannot add under %q: there is no such place", edit.Parent)
		}
		c := top
		for _, step := range edit.Parent {
			c = c.open(step)
		}
		switch {
		case parent.Kind() == object.List:
			c.appends = append(c.appends, edit.Value)
		case parent.Kind() == object.Map && object.Absent(parent.Get(edit.Key)) && c.field(edit.Key) == nil:
			c.open(object.Step{Key: edit.Key}).value = edit.Value
		default:
			return nil, fmt.Errorf("cannot add %q: there is a value in the way", edit.Parent.Key(edit.Key))
		}
	}
	return top, nil
}

func (c *change) open(step object.Step) *change {
	if step.InList {
		return ensure(&c.items, step.Index)
	}
	if c.fields[step.Key] == nil {
		c.keys = append(c.keys, step.Key)
	}
	return ensure(&c.fields, step.Key)
}

func ensure[K comparable](children *map[K]*change, key K) *change {
	if *children == nil {
		*children = map[K]*change{}
	}
	if (*children)[key] == nil {
		(*children)[key] = &change{}
	}
	return (*children)[key]
}

func (c *change) field(key string) *change {
	if c == nil {
		return nil
	}
	return c.fields[key]
}

func (c *change) item(i int) *change {
	if c == nil {
		return nil
	}
	return c.items[i]
}

// over returns a view of base with the change made.
func (c *change) over(base object.Node) object.Node {
	switch {
	case c == nil:
		return base
	case c.value != nil || base == nil:
		return c.value
	default:
		return &changed{base, c}
	}
}

// only returns a map of what the change makes of some of base's fields.
func (c *change) only(keys []string, base *syntax.Node) object.Node {
	fields := make([]object.Field, len(keys))
	for i, key := range keys {
		fields[i] = object.Field{Key: key, Value: c.fields[key].over(copied{base}.Get(key))}
	}
	return object.NewMap(fields...)
}

type changed struct {
	object.Node
	change *change
}

func (v *changed) Get(key string) object.Node { return v.change.field(key).over(v.Node.Get(key)) }

func (v *changed) Len() int { return v.Node.Len() + len(v.change.appends) }

func (v *changed) Index(i int) object.Node {
	if n := v.Node.Len(); i >= n {
		return v.change.appends[i-n]
	}
	return v.change.item(i).over(v.Node.Index(i))
}

func (v *changed) Keys() []string {
	keys := slices.Clip(v.Node.Keys())
	for _, key := range v.change.keys {
		if v.Node.Get(key) == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// copied marks a part of the document that is written out a second time, so
// that its numbers and booleans keep their spelling.
type copied struct{ *syntax.Node }

func (v copied) Index(i int) object.Node { return copied{v.Item(i)} }

func (v copied) Get(key string) object.Node {
	if field := v.Field(key); field != nil {
		return copied{field}
	}
	return nil
}

// merged is a map that starts with a merge key for an alias.
type merged struct {
	object.Node
	alias string
}
