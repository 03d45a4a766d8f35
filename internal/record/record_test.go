package record

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

func TestFingerprintTellsSpecsApart(t *testing.T) {
	seen := map[string]string{}
	for _, spec := range []string{"{}", "{a: {}}", "{a: []}", "{a: ''}", "{a: 1}", "{a: '1'}", "{a: true}", "{a: 'true'}", "{a: [b, c]}", "{a: [c, b]}", "{a: [bc]}", "{ab: c}", "{a: bc}", "{a: [null]}"} {
		hash := Fingerprint(object.FromGo(cases.Parse(t, spec)))
		if other, taken := seen[hash]; taken {
			t.Errorf("%s and %s have the same fingerprint", spec, other)
		}
		seen[hash] = spec
	}
}

func TestPathsSurviveTheAnnotation(t *testing.T) {
	want := []object.Path{
		object.NewPath("metadata", "labels", "a.example/\"é\" <\x00>-b"),
		object.NewPath("spec", "tolerations").Where(object.Pair{Key: "effect"}, object.Pair{Key: "key", Value: "a\\b"}),
	}
	got, err := decodePaths(encodePaths(want))
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("got error %v, and -want, +got:\n%s", err, diff)
	}
}
