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
	at place
	// written is true once the editor has met this field in the text.
	written bool
	// value is what a missing or null field becomes.
	value   object.Node
	appends []object.Node
	below   []*change
	// index finds those below, once there are many.
	index map[place]*change
}

// place is a key in a map or an index in a list.
type place struct {
	key   string
	index int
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
			c = c.open(place{step.Key, step.Index})
		}
		switch {
		case parent.Kind() == object.List:
			c.appends = append(c.appends, edit.Value)
		case parent.Kind() == object.Map && object.Absent(parent.Get(edit.Key)) && c.field(edit.Key) == nil:
			c.open(place{key: edit.Key}).value = edit.Value
		default:
			return nil, fmt.Errorf("cannot add %q: there is a value in the way", edit.Parent.Key(edit.Key))
		}
	}
	return top, nil
}

func (c *change) open(at place) *change {
	if child := c.child(at); child != nil {
		return child
	}
	child := &change{at: at}
	c.below = append(c.below, child)
	if len(c.below) > 8 {
		if c.index == nil {
			c.index = map[place]*change{}
		}
		for _, unindexed := range c.below[len(c.index):] {
			c.index[unindexed.at] = unindexed
		}
	}
	return child
}

func (c *change) child(at place) *change {
	if c == nil {
		return nil
	}
	if c.index != nil {
		return c.index[at]
	}
	for _, child := range c.below {
		if child.at == at {
			return child
		}
	}
	return nil
}

func (c *change) field(key string) *change { return c.child(place{key: key}) }

func (c *change) item(i int) *change { return c.child(place{index: i}) }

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

// fieldsOver returns a map of what the changes make of those fields of base.
func fieldsOver(base *syntax.Node, changes []*change) object.Node {
	fields := make([]object.Field, len(changes))
	for i, c := range changes {
		fields[i] = object.Field{Key: c.at.key, Value: c.over(copied{base}.Get(c.at.key))}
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
	for _, c := range v.change.below {
		if v.Kind() == object.Map && v.Node.Get(c.at.key) == nil {
			keys = append(keys, c.at.key)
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
