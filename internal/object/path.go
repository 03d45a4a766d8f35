package object

import (
	"slices"
	"strconv"
	"strings"
)

// Step is one move down a tree: to a map's Key, or to a list's entry, chosen
// by Match if it has one and else by Index. Beside Match, Index is where to
// look first.
type Step struct {
	Key    string
	InList bool
	Index  int
	Match  []Pair
}

// Pair is a scalar field that identifies a list entry. An empty Value matches
// an entry without the field.
type Pair struct {
	Key   string
	Value string
}

// Fields returns the fields that choose a list's entry, by their keys.
func (s Step) Fields() map[string]string {
	fields := make(map[string]string, len(s.Match))
	for _, pair := range s.Match {
		fields[pair.Key] = pair.Value
	}
	return fields
}

// Path leads from the root of a tree to one place in it. Its methods never
// change the receiver.
type Path []Step

// NewPath returns the path that follows map keys from the root.
func NewPath(keys ...string) Path {
	return Path(nil).Key(keys...)
}

// Key extends the path by map keys.
func (p Path) Key(keys ...string) Path {
	out := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		out = append(out, Step{Key: key})
	}
	return out
}

// At extends the path to a list's i-th entry.
func (p Path) At(i int) Path {
	return slices.Concat(p, Path{{InList: true, Index: i}})
}

// Where extends the path to the first list entry that has all the fields.
func (p Path) Where(match ...Pair) Path {
	return slices.Concat(p, Path{{InList: true, Match: match}})
}

// Named extends the path to the list entry with that name.
func (p Path) Named(name string) Path {
	return p.Where(Pair{Key: "name", Value: name})
}

// Entry is Named for an entry that has been read. It keeps the entry's index, so that
// following the path needs no search.
func (p Path) Entry(e Entry) Path {
	path := p.Named(e.Name)
	if e.Cursor != nil {
		path[len(p)].Index = e.index
	}
	return path
}

// Find returns the node that the path leads to, or nil.
func (p Path) Find(n Node) Node {
	for _, step := range p {
		if n == nil {
			return nil
		}
		n, _ = step.follow(n)
	}
	return n
}

// follow returns the child that the step leads to, or nil. index is -1 unless it is a list's entry.
func (s Step) follow(n Node) (child Node, index int) {
	if !s.InList {
		return n.Get(s.Key), -1
	}
	index = s.indexIn(n)
	if index < 0 {
		return nil, index
	}
	return n.Index(index), index
}

// indexIn returns the index of the entry that the step chooses, or -1.
func (s Step) indexIn(list Node) int {
	if s.Index >= 0 && s.Index < list.Len() && (len(s.Match) == 0 || s.matches(list.Index(s.Index))) {
		return s.Index
	}
	if len(s.Match) == 0 {
		return -1
	}
	draft, isDraft := list.(*Draft)
	if isDraft && draft.Len() > fewChildren {
		return draft.search(s)
	}
	for i := range list.Len() {
		if s.matches(list.Index(i)) {
			return i
		}
	}
	return -1
}

// matches reports whether a list entry has all the fields of Match.
func (s Step) matches(entry Node) bool {
	for _, pair := range s.Match {
		if textOf(entry.Get(pair.Key)) != pair.Value {
			return false
		}
	}
	return entry.Kind() == Map
}

// textOf is Text for a node that may be nil.
func textOf(n Node) string {
	if n == nil {
		return ""
	}
	return n.Text()
}

// String spells the path for people: spec.volumes[name=share].emptyDir.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch {
		case len(step.Match) > 0:
			separator := "["
			for _, pair := range step.Match {
				b.WriteString(separator + pair.Key + "=" + pair.Value)
				separator = ","
			}
			b.WriteString("]")
		case step.InList:
			b.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case strings.ContainsAny(step.Key, ".[]"):
			b.WriteString("[" + step.Key + "]")
		default:
			if i > 0 {
				b.WriteByte('.')
			}
			b.WriteString(step.Key)
		}
	}
	return b.String()
}

// Equal reports whether two paths lead to the same place.
func (p Path) Equal(other Path) bool { return len(p) == len(other) && p.HasPrefix(other) }

// HasPrefix reports whether the path leads to prefix, or to a place inside it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.EqualFunc(p[:len(prefix)], prefix, func(a, b Step) bool {
		return a.Key == b.Key && a.InList == b.InList && slices.Equal(a.Match, b.Match) && (len(a.Match) > 0 || a.Index == b.Index)
	})
}
