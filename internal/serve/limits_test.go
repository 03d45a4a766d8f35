package serve

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// inside wraps data in the fields with these numbers, innermost first.
func inside(data []byte, numbers ...protowire.Number) []byte {
	for _, number := range numbers {
		data = protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), data)
	}
	return data
}

// nulls encodes a request whose context has a list of n values, each as small as one can be.
func nulls(n int) []byte {
	const listValue, entryValue, structFields, requestContext = 6, 2, 1, 5
	return inside(bytes.Repeat(inside(nil, 1), n), listValue, entryValue, structFields, requestContext)
}

func TestWorkBudget(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		reason   string
		maxSize  int
		running  []int
		next     int
		wantWait bool
	}{
		{"Large requests run together within their budget.", 32 * mib, []int{3 * mib, 3 * mib}, 2 * mib, false},
		{"One that would pass it waits.", 32 * mib, []int{3 * mib, 3 * mib}, 3 * mib, true},
		{"One that is larger than the budget runs.", 32 * mib, []int{100}, 32 * mib, false},
		{"But it runs alone.", 32 * mib, []int{mib}, 32 * mib, true},
		{"A small request waits for no large one.", 32 * mib, []int{32 * mib}, smallRequest, false},
		{"Small requests are bounded too.", 32 * mib, []int{smallRequest, smallRequest, smallRequest, smallRequest}, 1, true},
		{"A higher limit raises the budget.", 128 * mib, []int{16 * mib}, 16 * mib, false},
		{"A lower limit doesn't lower it.", 4 * mib, []int{4 * mib}, 4 * mib, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			l := newLimits(c.maxSize)
			for _, size := range c.running {
				if _, err := l.work.take(ctx, size); err != nil {
					t.Fatalf("%s\n%v", c.reason, err)
				}
			}
			_, err := l.work.take(ctx, c.next)
			if diff := cmp.Diff(c.wantWait, err != nil); diff != "" {
				t.Errorf("%s\nwaited: -want, +got:\n%s", c.reason, diff)
			}
		})
	}
}

func TestCountMessages(t *testing.T) {
	encode := func(text string) []byte {
		req := &fnv1.RunFunctionRequest{}
		if err := protojson.Unmarshal([]byte(text), req); err != nil {
			t.Fatal(err)
		}
		data, err := proto.Marshal(req)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	for _, c := range []struct {
		reason string
		data   []byte
		want   int
	}{
		{"An object, its key and its value count one each.", encode(`{"context": {"a": 1}}`), 3},
		{"So do a list and each of its items.", encode(`{"context": {"a": [1, 1, 1]}}`), 7},
		{"Text that looks like messages is one value.", encode(`{"context": {"a": "\n\u0000\n\u0000"}}`), 3},
		{"Resources count as the context does.", encode(`{"observed": {"resources": {"r": {"resource": {"a": 1}}}}}`), 6},
		{"The smallest values count.", nulls(10), 14},
		{"An unknown field is not decoded.", inside(nulls(10), 999), 0},
		{"What comes before a fault is decoded.", append(nulls(10), 0xff), 14},
	} {
		got := countMessages(c.data, new(fnv1.RunFunctionRequest).ProtoReflect().Descriptor(), 0)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}
