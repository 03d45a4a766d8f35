package fn

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

func TestPolicyCache(t *testing.T) {
	type use struct{ name, doc string }
	of := func(docs ...string) (uses []use) {
		for _, doc := range docs {
			uses = append(uses, use{"input", doc})
		}
		return uses
	}
	var many []string
	for i := range maxCachedPolicies + 1 {
		many = append(many, fmt.Sprint(i))
	}
	large := func(letter string) string { return strings.Repeat(letter, maxCachedBytes*2/5) }
	huge := strings.Repeat("h", maxCachedBytes)

	for _, c := range []struct {
		reason    string
		uses      []use
		wantLoads int
	}{
		{"Each distinct document loads once.", of("a", "b", "a", "b"), 2},
		{"So does a faulty one.", of("faulty", "faulty"), 1},
		{"Another source loads it again, as sources have different rules.", []use{{"input", "faulty"}, {"environment", "faulty"}}, 2},
		{"Too many policies push out the oldest.", of(append(many, "1", "0")...), len(many) + 1},
		{"Too many bytes push out the least recently used.", of(large("a"), large("b"), large("a"), large("c"), large("a"), large("b")), 4},
		{"A document too large to keep pushes out nothing.", of("a", huge, huge, "a"), 3},
	} {
		cache, loads := newPolicyCache(), 0
		load := func(doc object.Node) (*policy.Policy, error) {
			loads++
			if doc.Text() == "faulty" {
				return nil, errors.New("bad")
			}
			return &policy.Policy{FromEnvironment: doc.Text()}, nil
		}
		for _, u := range c.uses {
			got, err := cache.get(u.name, pbNode{structpb.NewStringValue(u.doc)}, load)
			if u.doc == "faulty" && fmt.Sprint(err) != u.name+": bad" || u.doc != "faulty" && got.policy.FromEnvironment != u.doc {
				t.Errorf("%s\n%.10q got another document's result, with error %v", c.reason, u.doc, err)
			}
		}
		if diff := cmp.Diff(c.wantLoads, loads); diff != "" {
			t.Errorf("%s\nloads: -want, +got:\n%s", c.reason, diff)
		}
	}
}

// Go visits a map's keys in random order, which must not make equal documents differ.
func TestCallersShareOneLoad(t *testing.T) {
	cache := newPolicyCache()
	var loads atomic.Int32
	var callers sync.WaitGroup
	for range 50 {
		doc := view(toStruct(t, "{a: 1, b: 2, c: {d: 3, e: 4, f: 5}}"))
		callers.Go(func() {
			_, _ = cache.get("input", doc, func(object.Node) (*policy.Policy, error) {
				loads.Add(1)
				return policy.BuiltIn(), nil
			})
		})
	}
	callers.Wait()
	if got := loads.Load(); got != 1 {
		t.Errorf("the policy loaded %d times, want once", got)
	}
}

func TestDifferentDocumentsLoadApart(t *testing.T) {
	cache := newPolicyCache()
	for _, text := range []string{
		"{}", "{a: null}", "{a: ''}", "{a: {}}", "{a: []}", "{a: 1}", "{a: '1'}", "{a: 1.5}", "{a: true}", "{a: 'true'}",
		"{a: bc}", "{ab: c}", "{a: [b, c]}", "{a: [c, b]}", "{a: [[b], c]}", "{a: [[b, c]]}", "{a: {b: 1, c: 1}}", "{a: {b: 1}, c: 1}",
	} {
		got, err := cache.get("input", view(toStruct(t, text)), func(object.Node) (*policy.Policy, error) {
			return &policy.Policy{FromEnvironment: text}, nil
		})
		if err != nil || got.policy.FromEnvironment != text {
			t.Errorf("%s got %+v, %v", text, got.policy, err)
		}
	}
}
