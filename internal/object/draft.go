package object

import "slices"

// Draft is a tree with additions laid over it. As a Node it shows both, so one
// rule sees what an earlier one added; the tree itself is never written to.
type Draft struct {
	base Node
	// fresh marks a subtree that the original tree doesn't have.
	fresh bool
	// key or index is this draft's place in its parent.
	key   string
	index int
	// opened holds the children that were added or lead to an addition.
	opened []*Draft
	// entries holds a list's opened children by index, once there are many.
	entries map[int]*Draft
	// appended counts the entries that were added to a list.
	appended int
	// lookups has an index of a long list for each set of fields that it is searched by.
	lookups map[string]*lookup
	// removed is set only by Without.
	removed bool
}

var (
	emptyMap  = NewMap()
	emptyList = NewList()
)

// NewDraft starts a draft with no additions.
func NewDraft(root Node) *Draft {
	return &Draft{base: root}
}

// Add puts value at path, creating the maps, lists and matched entries on the
// way. It reports false, having changed nothing, if there is a value there
// already or something of another type is in the way.
func (d *Draft) Add(path Path, value Node) bool {
	if !d.vacant(path) {
		return false
	}
	parent, last := d.parentOf(path), path[len(path)-1]
	// A matched entry's scaffold may already hold the last key.
	if parent.open(last) == nil {
		parent.graft(last.Key, value)
	}
	return true
}

// Replaced returns a view of root that has value at path, whatever was there.
func Replaced(root Node, path Path, value Node) Node {
	d := NewDraft(root)
	parent, last := d.parentOf(path), path[len(path)-1]
	old := parent.open(last)
	if old == nil {
		parent.graft(last.Key, value)
	} else {
		old.base = value
	}
	return d
}

// parentOf returns the map or list that holds path, and creates it if need be.
func (d *Draft) parentOf(path Path) *Draft {
	for i, step := range path[:len(path)-1] {
		child := d.open(step)
		if child == nil {
			child = d.graft(step.Key, scaffold(step, path[i+1]))
		}
		d = child
	}
	return d
}

// vacant reports whether path has no value, and nothing of another type is in its way.
func (d *Draft) vacant(path Path) bool {
	var n Node = d
	for i, step := range path {
		if step.InList && n.Kind() != List || !step.InList && n.Kind() != Map {
			return false
		}
		n = path[i : i+1].Find(n)
		if Absent(n) {
			return true
		}
	}
	return false
}

// scaffold returns the map or list to create at step, so that next can enter it. A new
// list entry starts with the fields that step matches it by.
func scaffold(step, next Step) Node {
	if next.InList {
		return emptyList
	}
	if len(step.Match) == 0 {
		return emptyMap
	}
	fields := make([]Field, 0, len(step.Match))
	for _, pair := range step.Match {
		if pair.Value != "" {
			fields = append(fields, Field{pair.Key, NewString(pair.Value)})
		}
	}
	return NewMap(fields...)
}

// open returns the draft of an existing child, or nil if it is absent.
func (d *Draft) open(step Step) *Draft {
	child, index := step.follow(d)
	if Absent(child) {
		return nil
	}
	opened := d.child(step.Key, index)
	if opened != nil {
		return opened
	}
	return d.adopt(&Draft{base: child, key: step.Key, index: index})
}

// graft adds value to a map under key, or to the end of a list.
func (d *Draft) graft(key string, value Node) *Draft {
	child := &Draft{base: value, fresh: true, key: key, index: -1}
	if d.Kind() == List {
		child.key, child.index = "", d.Len()
		d.appended++
	}
	return d.adopt(child)
}

// fewChildren is the length up to which scanning a list is faster than indexing it.
const fewChildren = 8

// adopt makes child one of the opened children.
func (d *Draft) adopt(child *Draft) *Draft {
	d.opened = append(d.opened, child)
	if child.index >= 0 && len(d.opened) > fewChildren {
		if d.entries == nil {
			d.entries = map[int]*Draft{}
		}
		for _, entry := range d.opened[len(d.entries):] {
			d.entries[entry.index] = entry
		}
	}
	return child
}

// child returns an opened child, or nil. A map's has index -1, and a list's has no key.
func (d *Draft) child(key string, index int) *Draft {
	if d.entries != nil {
		return d.entries[index]
	}
	for _, child := range d.opened {
		if child.index == index && child.key == key {
			return child
		}
	}
	return nil
}

// Edits returns the additions as edits of the original tree.
func (d *Draft) Edits() []Edit {
	return d.appendEdits(nil, nil)
}

// appendEdits makes one edit of each added subtree, however many values it holds.
func (d *Draft) appendEdits(edits []Edit, here Path) []Edit {
	for _, child := range d.opened {
		switch {
		case child.fresh:
			edits = append(edits, Edit{Parent: here, Key: child.key, Value: child})
		case child.index >= 0:
			edits = child.appendEdits(edits, here.At(child.index))
		default:
			edits = child.appendEdits(edits, here.Key(child.key))
		}
	}
	return edits
}

// Kind implements Node.
func (d *Draft) Kind() Kind { return d.base.Kind() }

// Text implements Node.
func (d *Draft) Text() string { return d.base.Text() }

// Len implements Node.
func (d *Draft) Len() int { return d.base.Len() + d.appended }

// Get implements Node.
func (d *Draft) Get(key string) Node {
	child := d.child(key, -1)
	if child != nil {
		return child
	}
	return d.base.Get(key)
}

// Index implements Node.
func (d *Draft) Index(i int) Node {
	child := d.child("", i)
	if child != nil {
		return child
	}
	return d.base.Index(i)
}

// Keys implements Node. Added keys come last, in the order added.
func (d *Draft) Keys() []string {
	keys := slices.Clip(d.base.Keys())
	for _, child := range d.opened {
		if child.fresh && child.index < 0 && d.base.Get(child.key) == nil {
			keys = append(keys, child.key)
		}
	}
	return keys
}

// Find is Path.Find, but stays fast when it is called for many entries of a long list.
func (d *Draft) Find(path Path) Node {
	found := d.openPath(path)
	if found != nil {
		return found
	}
	return nil
}

// openPath returns the draft at path, or nil if there is no value.
func (d *Draft) openPath(path Path) *Draft {
	for i := 0; d != nil && i < len(path); i++ {
		d = d.open(path[i])
	}
	return d
}
