package document

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

const (
	// maxDepth bounds nesting, through aliases too.
	maxDepth = 200
	// maxAliasValues and maxAliasSize bound what a document's aliases stand for.
	maxAliasValues = 200_000
	maxAliasSize   = 8 << 20
	// smallMap is the most keys that are quicker to search than to index.
	smallMap = 16
)

// reader turns the library's tree into Nodes. After a fault, it reads no further.
type reader struct {
	err, duplicate *Error

	// alias is the outermost one whose value is being read.
	alias                  *yaml.Node
	aliasValues, aliasSize int
}

// fail records a fault, unless there is one already.
func (r *reader) fail(at *yaml.Node, cause string, limit bool) {
	if r.err == nil {
		r.err = &Error{Line: cmp.Or(r.alias, at).Line, Cause: cause, Limit: limit}
	}
}

// read returns the value of source, which is inside depth maps and lists.
func (r *reader) read(source *yaml.Node, depth int) *Node {
	n := &Node{source: source}
	if source.Kind == yaml.AliasNode && r.alias == nil {
		r.alias = source
		defer func() { r.alias = nil }()
	}
	written := n.written()
	if r.alias != nil {
		r.aliasValues++
		r.aliasSize += len(written.Value)
	}
	switch {
	case r.err != nil:
	case r.aliasValues > maxAliasValues || r.aliasSize > maxAliasSize:
		r.fail(source, fmt.Sprintf("aliases stand for more than the limit of %d values or %d MiB", maxAliasValues, maxAliasSize>>20), true)
	case written.Kind == yaml.ScalarNode:
		r.readScalar(n, written)
	case depth == maxDepth:
		r.fail(source, fmt.Sprintf("nesting is deeper than the limit of %d levels", maxDepth), true)
	case written.Kind == yaml.MappingNode:
		r.readMap(n, written.Content, depth+1)
	default:
		n.kind, n.values = object.List, make([]*Node, len(written.Content))
		for i, item := range written.Content {
			n.values[i] = r.read(item, depth+1)
		}
	}
	return n
}

// readMap applies a map's entries in order, as Kubernetes does.
func (r *reader) readMap(n *Node, entries []*yaml.Node, depth int) {
	size := len(entries) / 2
	n.kind, n.keys, n.values = object.Map, make([]string, 0, size), make([]*Node, 0, size)
	if size > smallMap || slices.ContainsFunc(entries, isMergeKey) {
		n.index = make(map[string]int, size)
	}
	for entry := range slices.Chunk(entries, 2) {
		if isMergeKey(entry[0]) {
			r.merge(n, r.read(entry[1], depth))
			continue
		}
		key, value := r.readKey(entry[0], depth), r.read(entry[1], depth)
		value.key = entry[0]
		old := n.set(key, value)
		if old != nil && !old.inherited && r.duplicate == nil {
			r.duplicate = duplicateError(key, entry[0].Line)
		}
	}
}

// duplicateError reports a repeated key, with the likeliest fix.
func duplicateError(key string, line int) *Error {
	fix := "keep one of the two"
	if key == "apiVersion" {
		fix = `put "---" between two objects`
	}
	return &Error{Line: line, Cause: fmt.Sprintf("duplicate key %.64q: %s", key, fix)}
}

func isMergeKey(key *yaml.Node) bool { return key.Tag == "!!merge" && key.Value == "<<" }

// readKey returns the string that a key becomes on the way to JSON.
func (r *reader) readKey(source *yaml.Node, depth int) string {
	key := r.read(source, depth)
	switch key.kind {
	case object.Map:
		r.fail(source, causeTemplate, false) // To YAML, {{ x }} is a map whose key is a map.
	case object.List, object.Null:
		r.fail(source, "a key must be a string, a number or a boolean", false)
	default:
	}
	return key.text
}

// merge applies the value of a merge key. Of several maps, the first wins.
func (r *reader) merge(into, value *Node) {
	maps := []*Node{value}
	if value.source.Kind == yaml.SequenceNode {
		maps = value.values
	}
	for _, from := range slices.Backward(maps) {
		if from.kind != object.Map {
			r.fail(from.source, "the merge key << takes a map or a list of maps", false)
		}
		for i, key := range from.keys {
			field := from.values[i]
			old := into.set(key, field)
			field.inherited = true
			field.ambiguous = field.ambiguous || old != nil && (old.ambiguous || !old.inherited)
		}
	}
}

// booleans holds the words of YAML 1.1, which Kubernetes follows. The library follows 1.2.
var booleans = map[string]string{
	"true": "true", "True": "true", "TRUE": "true", "y": "true", "Y": "true",
	"yes": "true", "Yes": "true", "YES": "true", "on": "true", "On": "true", "ON": "true",
	"false": "false", "False": "false", "FALSE": "false", "n": "false", "N": "false",
	"no": "false", "No": "false", "NO": "false", "off": "false", "Off": "false", "OFF": "false",
}

// verbatim matches the numbers that are not decoded: a decimal integer, which so keeps
// its digits beyond 64 bits, and infinity and NaN, which JSON cannot spell.
var verbatim = regexp.MustCompile(`^(-?[1-9][0-9]*|0|[-+]?\.[A-Za-z]+)$`)

// readScalar takes a timestamp, or a value with an unknown tag, for a string.
func (r *reader) readScalar(n *Node, written *yaml.Node) {
	tag, text := written.Tag, written.Value
	isNumber := tag == "!!int" || tag == "!!float"
	switch {
	case tag == "!!null":
		n.kind = object.Null
	case (tag == "!!bool" || written.Style == 0) && booleans[text] != "":
		n.kind, n.text = object.Bool, booleans[text]
	case isNumber && verbatim.MatchString(text):
		n.kind, n.text = object.Number, text
	case isNumber || tag == "!!bool" || tag == "!!binary":
		var value any
		if written.Decode(&value) != nil {
			r.fail(written, "a value does not suit its tag, "+tag, false)
		}
		decoded := object.FromGo(value)
		n.kind, n.text = decoded.Kind(), decoded.Text()
	default:
		n.kind, n.text = object.String, text
	}
}
