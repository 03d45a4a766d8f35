package serve

import (
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	vtstructpb "github.com/planetscale/vtprotobuf/types/known/structpb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/structpb"
)

// codec does what gRPC's own does, in less than half the time. A function's messages
// are nearly all Structs, and vtprotobuf has code for those that needs no reflection.
// So the protobuf library gets only the envelope, in which each Struct is bytes.
type codec struct{}

// Name implements encoding.Codec.
func (codec) Name() string { return "proto" }

// Marshal implements encoding.Codec.
func (codec) Marshal(v any) ([]byte, error) {
	message := v.(proto.Message)
	envelope := newEnvelope(message)
	if envelope == nil {
		return proto.Marshal(message)
	}
	if err := copyFields(envelope, message.ProtoReflect()); err != nil {
		return nil, err
	}
	// The library would grow its buffer many times for a dynamic message.
	return proto.MarshalOptions{}.MarshalAppend(make([]byte, 0, proto.Size(envelope)), envelope)
}

// Unmarshal implements encoding.Codec.
func (codec) Unmarshal(data []byte, v any) error {
	message := v.(proto.Message)
	envelope := newEnvelope(message)
	if envelope == nil {
		return proto.Unmarshal(data, message)
	}
	if err := proto.Unmarshal(data, envelope); err != nil {
		return err
	}
	return copyFields(message.ProtoReflect(), envelope)
}

// newEnvelope returns an empty twin of one of the SDK's messages, or nil for any other
// message, such as a health check.
func newEnvelope(message proto.Message) *dynamicpb.Message {
	own := message.ProtoReflect().Descriptor()
	if own.ParentFile() != fnv1.File_v1_run_function_proto {
		return nil
	}
	return dynamicpb.NewMessage(envelopes().ByName(own.Name()))
}

// envelopes describes the SDK's messages with bytes in place of each Struct, which is the
// same on the wire. Deriving them keeps them in step with any later SDK.
var envelopes = sync.OnceValue(func() protoreflect.MessageDescriptors {
	file := protodesc.ToFileDescriptorProto(fnv1.File_v1_run_function_proto)
	for _, message := range file.GetMessageType() {
		for _, field := range message.GetField() {
			if field.GetTypeName() == ".google.protobuf.Struct" {
				makeOptionalBytes(message, field)
			}
		}
	}
	derived, err := protodesc.NewFile(file, protoregistry.GlobalFiles)
	if err != nil {
		panic(err) // This depends on no input, so every test would show it.
	}
	return derived.Messages()
})

// makeOptionalBytes changes a field's type. Only an optional field tells empty bytes from
// none, and protobuf describes one as the only member of a oneof.
func makeOptionalBytes(message *descriptorpb.DescriptorProto, field *descriptorpb.FieldDescriptorProto) {
	field.Type, field.TypeName = descriptorpb.FieldDescriptorProto_TYPE_BYTES.Enum(), nil
	if field.OneofIndex == nil {
		field.Proto3Optional, field.OneofIndex = new(true), new(int32(len(message.OneofDecl))) //nolint:gosec // A message has few oneofs.
		message.OneofDecl = append(message.OneofDecl, &descriptorpb.OneofDescriptorProto{Name: new("_" + field.GetName())})
	}
}

// copyFields fills a message from its twin, in either direction.
func copyFields(to, from protoreflect.Message) error {
	// What a later Crossplane adds to desired state must go back to it.
	to.SetUnknown(from.GetUnknown())
	for twin, value := range from.Range {
		field := to.Descriptor().Fields().ByNumber(twin.Number())
		converted, err := convert(value, to.NewField(field))
		if err != nil {
			return err
		}
		to.Set(field, converted)
	}
	return nil
}

// convert returns a value in the type of empty, which it may fill and return.
func convert(value, empty protoreflect.Value) (protoreflect.Value, error) {
	switch from := value.Interface().(type) {
	case []byte:
		to, isStruct := empty.Interface().(protoreflect.Message)
		if isStruct {
			return empty, decodeStruct(from, to.Interface().(*structpb.Struct))
		}
	case protoreflect.Message:
		object, isStruct := from.Interface().(*structpb.Struct)
		if isStruct {
			data, err := (*vtstructpb.Struct)(object).MarshalVT()
			return protoreflect.ValueOfBytes(data), err
		}
		return empty, copyFields(empty.Message(), from)
	case protoreflect.Map:
		for key, entry := range from.Range {
			converted, err := convert(entry, empty.Map().NewValue())
			if err != nil {
				return empty, err
			}
			empty.Map().Set(key, converted)
		}
		return empty, nil
	case protoreflect.List:
		for i := range from.Len() {
			converted, err := convert(from.Get(i), empty.List().NewElement())
			if err != nil {
				return empty, err
			}
			empty.List().Append(converted)
		}
		return empty, nil
	}
	return value, nil
}

// decodeStruct gives vtprotobuf only what is too short to nest past protobuf's limit.
// It has no limit of its own, and a stack overflow would end the whole server.
func decodeStruct(data []byte, object *structpb.Struct) error {
	if len(data) > minValueSize*protowire.DefaultRecursionLimit {
		return proto.Unmarshal(data, object)
	}
	// Its strings share data, which is safe: that is the envelope's copy, and never changes.
	return (*vtstructpb.Struct)(object).UnmarshalVTUnsafe(data)
}
