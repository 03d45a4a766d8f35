package fn

import (
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// pbNode views a protobuf value in place. Crossplane may send hundreds of
// resources, and the SDK's helpers would copy each one twice.
type pbNode struct{ value *structpb.Value }

// view returns a resource as a Node, or nil if there is none.
func view(s *structpb.Struct) object.Node {
	if s == nil {
		return nil
	}
	return pbNode{structpb.NewStructValue(s)}
}

// Kind implements object.Node, as do the methods below.
func (n pbNode) Kind() object.Kind {
	switch n.value.GetKind().(type) {
	case *structpb.Value_StructValue:
		return object.Map
	case *structpb.Value_ListValue:
		return object.List
	case *structpb.Value_StringValue:
		return object.String
	case *structpb.Value_NumberValue:
		return object.Number
	case *structpb.Value_BoolValue:
		return object.Bool
	default:
		return object.Null
	}
}

func (n pbNode) Get(key string) object.Node {
	field, ok := n.value.GetStructValue().GetFields()[key]
	if !ok {
		return nil
	}
	return pbNode{field}
}

// Keys sorts, as protobuf keeps no order.
func (n pbNode) Keys() []string {
	fields := n.value.GetStructValue().GetFields()
	keys := make([]string, 0, len(fields))
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func (n pbNode) Len() int { return len(n.value.GetListValue().GetValues()) }

func (n pbNode) Index(i int) object.Node {
	return pbNode{n.value.GetListValue().GetValues()[i]}
}

func (n pbNode) Text() string {
	switch v := n.value.GetKind().(type) {
	case *structpb.Value_StringValue:
		return v.StringValue
	case *structpb.Value_NumberValue:
		return object.FormatFloat(v.NumberValue)
	case *structpb.Value_BoolValue:
		return strconv.FormatBool(v.BoolValue)
	default:
		return ""
	}
}

// toProto copies a tree into protobuf values.
func toProto(n object.Node) *structpb.Value {
	switch n.Kind() {
	case object.Map:
		keys := n.Keys()
		fields := make(map[string]*structpb.Value, len(keys))
		for _, key := range keys {
			fields[key] = toProto(n.Get(key))
		}
		return structpb.NewStructValue(&structpb.Struct{Fields: fields})
	case object.List:
		values := make([]*structpb.Value, n.Len())
		for i := range values {
			values[i] = toProto(n.Index(i))
		}
		return structpb.NewListValue(&structpb.ListValue{Values: values})
	case object.String:
		return structpb.NewStringValue(n.Text())
	case object.Number:
		number, _ := strconv.ParseFloat(n.Text(), 64) // A number's text always parses.
		return structpb.NewNumberValue(number)
	case object.Bool:
		return structpb.NewBoolValue(n.Text() == "true")
	default:
		return structpb.NewNullValue()
	}
}

// apply makes edits in place. root must come from view.
func apply(root object.Node, edits []object.Edit) {
	for _, edit := range edits {
		parent := edit.Parent.Find(root).(pbNode).value
		list := parent.GetListValue()
		if list != nil {
			list.Values = append(list.Values, toProto(edit.Value))
		} else {
			setField(parent.GetStructValue(), edit.Key, toProto(edit.Value))
		}
	}
}

// setField also works on an empty Struct, which has no map yet.
func setField(s *structpb.Struct, key string, value *structpb.Value) {
	if s.Fields == nil {
		s.Fields = map[string]*structpb.Value{}
	}
	s.Fields[key] = value
}
