package fn

import (
	"iter"
	"math"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// message is an encoded protobuf message.
type message []byte

// field is one field of a message. value has no tag, and no length if it had one.
type field struct {
	number protowire.Number
	value  message
	whole  []byte
}

// fields stops at a field that is malformed.
func (m message) fields() iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(m) > 0 {
			number, wireType, tagSize := protowire.ConsumeTag(m)
			if tagSize < 0 {
				return
			}
			size := protowire.ConsumeFieldValue(number, wireType, m[tagSize:])
			if size < 0 {
				return
			}
			f := field{number: number, value: m[tagSize : tagSize+size], whole: m[:tagSize+size]}
			if wireType == protowire.BytesType {
				f.value, _ = protowire.ConsumeBytes(f.value)
			}
			if m = m[len(f.whole):]; !yield(f) {
				return
			}
		}
	}
}

func (m message) get(number protowire.Number) (value message) {
	for f := range m.fields() {
		if f.number == number {
			value = f.value
		}
	}
	return value
}

// entries yields the keys and values of a map field.
func (m message) entries(number protowire.Number) iter.Seq2[[]byte, message] {
	return func(yield func([]byte, message) bool) {
		for f := range m.fields() {
			if f.number == number && !yield(f.value.get(1), f.value.get(2)) {
				return
			}
		}
	}
}

// The field numbers of google.protobuf.Value, and the one of Struct and ListValue.
const (
	numberField protowire.Number = 2
	stringField protowire.Number = 3
	boolField   protowire.Number = 4
	structField protowire.Number = 5
	listField   protowire.Number = 6

	membersField protowire.Number = 1
)

// wireNode views an encoded google.protobuf.Value, and decodes only what is read.
type wireNode struct {
	kind object.Kind
	body message
	// items holds a list's entries, so that reading them all is not quadratic.
	items []message
}

func viewStruct(encoded message) object.Node {
	if encoded == nil {
		return nil
	}
	return &wireNode{kind: object.Map, body: encoded}
}

func viewValue(encoded message) object.Node {
	n := &wireNode{}
	for f := range encoded.fields() {
		n.body = f.value
		switch f.number {
		case numberField:
			n.kind = object.Number
		case stringField:
			n.kind = object.String
		case boolField:
			n.kind = object.Bool
		case structField:
			n.kind = object.Map
		case listField:
			n.kind = object.List
			for item := range f.value.fields() {
				n.items = append(n.items, item.value)
			}
		default:
			n.kind = object.Null
		}
	}
	return n
}

func (n *wireNode) Kind() object.Kind       { return n.kind }
func (n *wireNode) Len() int                { return len(n.items) }
func (n *wireNode) Index(i int) object.Node { return viewValue(n.items[i]) }

func (n *wireNode) Get(key string) object.Node {
	if n.kind != object.Map {
		return nil
	}
	for candidate, value := range n.body.entries(membersField) {
		if string(candidate) == key {
			return viewValue(value)
		}
	}
	return nil
}

func (n *wireNode) Keys() []string {
	if n.kind != object.Map {
		return nil
	}
	var keys []string
	for key := range n.body.entries(membersField) {
		keys = append(keys, string(key))
	}
	slices.Sort(keys)
	return keys
}

func (n *wireNode) Text() string {
	switch n.kind {
	case object.String:
		return string(n.body)
	case object.Number:
		bits, _ := protowire.ConsumeFixed64(n.body)
		return object.FormatFloat(math.Float64frombits(bits))
	case object.Bool:
		value, _ := protowire.ConsumeVarint(n.body)
		return strconv.FormatBool(value != 0)
	default:
		return ""
	}
}
