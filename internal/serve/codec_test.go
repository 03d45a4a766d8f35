package serve

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/testing/protocmp"
)

// filler sets random fields of any message, and notes which ones it has set.
type filler struct {
	*rand.Rand
	seen map[protoreflect.FullName]bool
}

func (f filler) fill(m protoreflect.Message, depth int) {
	if m.Descriptor().ParentFile() == fnv1.File_v1_run_function_proto && f.IntN(4) == 0 {
		m.SetUnknown(inside([]byte("from a later Crossplane"), 99))
	}
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if depth == 0 || f.IntN(3) == 0 {
			continue
		}
		f.seen[field.FullName()] = true
		switch {
		case field.IsMap():
			entries := m.Mutable(field).Map()
			for range f.IntN(3) {
				key := protoreflect.ValueOfString(strings.Repeat("k", f.IntN(3))).MapKey()
				entries.Set(key, f.value(field.MapValue(), entries.NewValue(), depth))
			}
		case field.IsList():
			items := m.Mutable(field).List()
			for range f.IntN(3) {
				items.Append(f.value(field, items.NewElement(), depth))
			}
		default:
			m.Set(field, f.value(field, m.NewField(field), depth))
		}
	}
}

func (f filler) value(field protoreflect.FieldDescriptor, empty protoreflect.Value, depth int) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.MessageKind:
		f.fill(empty.Message(), depth-1)
	case protoreflect.StringKind:
		if f.IntN(30) == 0 {
			// This makes a Struct that the protobuf library must decode itself.
			return protoreflect.ValueOfString(strings.Repeat("long", 6000))
		}
		return protoreflect.ValueOfString([]string{"", "4Gi", "é\x00", strconv.Itoa(f.Int())}[f.IntN(4)])
	case protoreflect.BytesKind:
		return protoreflect.ValueOfBytes([]byte("\xff\x00")[:f.IntN(3)])
	case protoreflect.DoubleKind:
		return protoreflect.ValueOfFloat64([]float64{0, -1.5, math.MaxFloat64}[f.IntN(3)])
	case protoreflect.BoolKind:
		return protoreflect.ValueOfBool(f.IntN(2) == 0)
	case protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(f.IntN(9)))
	default:
	}
	return empty
}

func TestCodecAgreesWithProtobuf(t *testing.T) {
	f := filler{rand.New(rand.NewPCG(1, 2)), map[protoreflect.FullName]bool{}}
	for round := range 120 {
		want := []proto.Message{&fnv1.RunFunctionRequest{}, &fnv1.RunFunctionResponse{}, &healthv1.HealthCheckRequest{}}[round%3]
		f.fill(want.ProtoReflect(), 8)
		for way, steps := range map[string]struct {
			encode func() ([]byte, error)
			decode func([]byte, proto.Message) error
		}{
			"decoding": {func() ([]byte, error) { return proto.Marshal(want) }, func(data []byte, m proto.Message) error { return codec{}.Unmarshal(data, m) }},
			"encoding": {func() ([]byte, error) { return codec{}.Marshal(want) }, proto.Unmarshal},
		} {
			data, err := steps.encode()
			if err != nil {
				t.Fatalf("round %d, %s: %v", round, way, err)
			}
			got := want.ProtoReflect().New().Interface()
			if err := steps.decode(data, got); err != nil {
				t.Fatalf("round %d, %s: %v", round, way, err)
			}
			// gRPC may reuse its buffer.
			clear(data)
			if !proto.Equal(want, got) {
				t.Fatalf("round %d, %s: -want, +got:\n%s", round, way, cmp.Diff(want, got, protocmp.Transform()))
			}
		}
	}
	for _, name := range []protoreflect.FullName{
		"apiextensions.fn.proto.v1.Resource.connection_details", "apiextensions.fn.proto.v1.Resources.items",
		"google.protobuf.Value.null_value", "google.protobuf.ListValue.values",
	} {
		if !f.seen[name] {
			t.Errorf("no round set %s", name)
		}
	}
}

func TestCodecRefusesWhatProtobufRefuses(t *testing.T) {
	const listValue, listItems, entryValue, structFields, requestContext = 6, 1, 2, 1, 5
	var nested []byte
	for range protowire.DefaultRecursionLimit / 2 {
		nested = inside(nested, listItems, listValue)
	}
	for reason, data := range map[string][]byte{
		"A request may not end early.":     inside([]byte("abc"), requestContext)[:3],
		"Nor may a Struct inside it.":      inside(inside([]byte("abc"), structFields)[:3], requestContext),
		"Deep lists could fill the stack.": inside(nested, entryValue, structFields, requestContext),
	} {
		theirs, ours := proto.Unmarshal(data, &fnv1.RunFunctionRequest{}), codec{}.Unmarshal(data, &fnv1.RunFunctionRequest{})
		if theirs == nil || ours == nil {
			t.Errorf("%s\nprotobuf gave %v, and the codec %v; want two errors", reason, theirs, ours)
		}
	}
}
