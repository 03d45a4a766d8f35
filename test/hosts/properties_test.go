package hosts

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
)

// sample is one generated object, before and after decoration.
type sample struct {
	policy        string
	loaded        *defaults.Policy
	before, after map[string]any
}

// forSamples checks a property on ten objects under each of many policies.
func forSamples(t *testing.T, policies uint64, draw func(generator) map[string]any, property func(sample) error) {
	changed := 0
	for seed := range policies {
		g := newGenerator(t, seed)
		s := sample{policy: g.policy()}
		s.loaded = must(defaults.Load([]byte(s.policy)))
		for range 10 {
			s.before = draw(g)
			s.after = clone(s.before)
			if len(s.loaded.Decorate(s.after).Added) > 0 {
				changed++
			}
			s.after = clone(s.after)
			if err := property(s); err != nil {
				t.Fatalf("seed %d: %v\n%s\nbefore:\n%s\nafter:\n%s", seed, err, s.policy, must(yaml.Marshal(s.before)), must(yaml.Marshal(s.after)))
			}
		}
	}
	if changed < int(policies)*5 {
		t.Errorf("only %d objects were changed, too few to show much", changed)
	}
}

func TestOnlyAdditions(t *testing.T) {
	forSamples(t, rounds(200), generator.anyObject, func(s sample) error { return checkKept("", s.before, s.after) })
}

// checkKept checks that after has every value of before, in the same place.
func checkKept(path string, before, after any) error {
	switch before := before.(type) {
	case nil:
		return nil
	case map[string]any:
		fields, ok := after.(map[string]any)
		for key, value := range before {
			if err := checkKept(path+"."+key, value, fields[key]); err != nil {
				return err
			}
		}
		if ok {
			return nil
		}
	case []any:
		if items, ok := after.([]any); ok && len(items) >= len(before) {
			for i := range before {
				if err := checkKept(fmt.Sprintf("%s[%d]", path, i), before[i], items[i]); err != nil {
					return err
				}
			}
			return nil
		}
	default:
		if before == after {
			return nil
		}
	}
	return fmt.Errorf("%s changed from %v to %v", path, before, after)
}

func TestStable(t *testing.T) {
	forSamples(t, rounds(300), generator.anyObject, func(s sample) error {
		if again := s.loaded.Plan(s.after); len(again.Added) > 0 {
			return fmt.Errorf("decorating again adds %v", again.Added)
		}
		// Go's map order differs between runs, so this shows if it leaks.
		repeated := clone(s.before)
		s.loaded.Decorate(repeated)
		if diff := cmp.Diff(s.after, clone(repeated)); diff != "" {
			return fmt.Errorf("the same input gives another result:\n%s", diff)
		}
		return nil
	})
}

func TestSameInEveryHost(t *testing.T) {
	hosts := allHosts(t)
	forSamples(t, rounds(30), generator.anyObject, func(s sample) error {
		warned := len(s.loaded.Plan(s.before).Warnings) > 0
		var ofFunction map[string]any
		for _, h := range hosts {
			got, err := h.run(t, s.policy, s.before)
			if err != nil {
				return fmt.Errorf("%s: %w", h.name, err)
			}
			if ofFunction == nil {
				ofFunction = got.object
			}
			want := map[bool]map[string]any{true: s.after, false: ofFunction}[h.stateless]
			if diff := cmp.Diff(want, got.object); diff != "" || got.warned != warned {
				return fmt.Errorf("%s differs, with messages %q:\n%s", h.name, got.messages, diff)
			}
		}
		return checkOnlyPlaceholders(ofFunction, s.after)
	})
}
