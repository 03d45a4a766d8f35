package document

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Node is a value as Kubernetes reads it, with aliases and merge keys resolved.
// It implements object.Node.
type Node struct {
	text string
	keys []string
	// values holds a list's entries, or the value of each key.
	values []*Node
	// index gives the place of each key, in a large map.
	index map[string]int

	// source is the value as it is written, perhaps as an alias. So is key, in a map.
	source, key *yaml.Node
	kind        object.Kind
	// inherited is true of a value that a merge key brought into its map.
	inherited bool
	// ambiguous is true of a value that a merge key put in place of one above it.
	// Kubernetes reads it so, but the YAML specification does not.
	ambiguous bool
}

// Line returns the line on which the node starts.
func (n *Node) Line() int { return n.source.Line }

// Every returns the text of each value that a map gives key, if it is repeated too.
func (n *Node) Every(key string) []string {
	var texts []string
	for entry := range slices.Chunk(n.source.Content, 2) {
		if n.kind == object.Map && entry[0].Value == key {
			texts = append(texts, entry[1].Value)
		}
	}
	return texts
}

// Kind implements object.Node.
func (n *Node) Kind() object.Kind { return n.kind }

// Text implements object.Node.
func (n *Node) Text() string { return n.text }

// Keys implements object.Node.
func (n *Node) Keys() []string { return n.keys }

// Len implements object.Node.
func (n *Node) Len() int { return len(n.values) - len(n.keys) }

// Index implements object.Node.
func (n *Node) Index(i int) object.Node { return n.values[i] }

// Get implements object.Node.
func (n *Node) Get(key string) object.Node {
	if field := n.field(key); field != nil {
		return field
	}
	return nil
}

// field returns a map's value for key, or nil. n may be nil.
func (n *Node) field(key string) *Node {
	if i := n.find(key); i >= 0 {
		return n.values[i]
	}
	return nil
}

// item returns a list's i-th entry, or nil. n may be nil.
func (n *Node) item(i int) *Node {
	if n == nil || i >= n.Len() {
		return nil
	}
	return n.values[i]
}

// find returns the place of a key, or -1.
func (n *Node) find(key string) int {
	if n == nil {
		return -1
	}
	if n.index == nil {
		return slices.Index(n.keys, key)
	}
	if i, found := n.index[key]; found {
		return i
	}
	return -1
}

// set gives a key its value, and returns the one that it had, or nil.
func (n *Node) set(key string, value *Node) (old *Node) {
	if i := n.find(key); i >= 0 {
		old, n.values[i] = n.values[i], value
		return old
	}
	if n.index != nil {
		n.index[key] = len(n.keys)
	}
	n.keys, n.values = append(n.keys, key), append(n.values, value)
	return nil
}

// written returns the node's source or, for an alias, that of its anchor.
func (n *Node) written() *yaml.Node {
	if n.source.Kind == yaml.AliasNode {
		return n.source.Alias
	}
	return n.source
}
