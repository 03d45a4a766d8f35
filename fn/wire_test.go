package fn

import (
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

func TestObservedStateReadsAsIfDecoded(t *testing.T) {
	objects := []map[string]any{{}, cases.Parse(t, "{'': '', a: [null, 0, -1.5, 1e300, false, true, [], {}, [[é]]], b: {c: null}}")}
	for _, c := range cases.All(t) {
		objects = append(objects, c.Want)
	}
	for _, obj := range objects {
		want := toProto(object.FromGo(obj)).GetStructValue()
		resource := &fnv1.Resource{Resource: want, Ready: fnv1.Ready_READY_TRUE, ConnectionDetails: map[string][]byte{"a": {1}}}
		req, err := decodeRequest(encode(t, &fnv1.RunFunctionRequest{
			Observed: &fnv1.State{Composite: resource, Resources: map[string]*fnv1.Resource{"a": resource, "no body": {}}},
		}))
		if err != nil || !object.Equal(req.composite, view(want)) || !object.Equal(req.live("a"), view(want)) {
			t.Fatalf("got %v, %v; want %v", object.ToGo(req.live("a")), err, obj)
		}
		if req.live("no body") != nil || req.live("other") != nil {
			t.Fatal("a resource that is not there is not nil")
		}
	}
}

func TestMalformedDesiredStateIsRefused(t *testing.T) {
	if _, err := decodeRequest(message{3<<3 | 2, 1, 0xff}); status.Code(err) != codes.InvalidArgument {
		t.Errorf("got %v, want InvalidArgument", err)
	}
}

// FuzzWire checks that no bytes make the view panic, and that what it shows can be copied.
func FuzzWire(f *testing.F) {
	f.Add([]byte("\n\x0c\n\x01a\x12\x07\x32\x05\n\x03\x1a\x01b"))
	f.Add([]byte("\n\x07\n\x01a\x12\x02\x10\x01"))
	f.Add([]byte("\n\xff"))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		node := viewStruct(append(message{}, encoded...))
		copied := pbNode{toProto(node)}
		for _, key := range node.Keys() {
			if node.Get(key).Kind() != copied.Get(key).Kind() {
				t.Errorf("the copy of %q is of another kind", key)
			}
		}
	})
}
