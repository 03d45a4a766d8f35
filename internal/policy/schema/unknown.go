package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// scope is one struct of a document, and the structs around it.
type scope struct {
	t     reflect.Type
	path  object.Path
	outer *scope
}

// describeUnknown guesses what an unknown key of n was meant to be. It may be a known name
// that is misspelt, or a field of another struct that is wrongly indented.
func (c Checker) describeUnknown(n object.Node, key string, known []string) string {
	guess := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(key, a), distance(key, b)) })
	misspelt := distance(key, guess) <= 1 && n.Get(guess) == nil
	for s := c.within; s != nil && !misspelt; s = s.outer {
		places := c.placesOf(key, s.t)
		if len(places) == 0 {
			continue
		}
		for i, place := range places {
			places[i] = strings.TrimPrefix(s.path.String()+place, ".")
		}
		if places[0] == "" {
			return "belongs at the top level"
		}
		return "belongs under " + orList(places)
	}
	return fmt.Sprintf("unknown field; did you mean %q?", guess)
}

// placesOf returns the shortest paths from t to a struct that has the field.
func (c Checker) placesOf(field string, t reflect.Type) []string {
	step := ""
	if t.Kind() == reflect.Slice {
		t, step = t.Elem(), "[]"
	}
	if t.Kind() != reflect.Struct || c.Leaves[t] != nil {
		return nil
	}
	var places []string
	for _, f := range Fields(t) {
		if f.Name == field {
			return []string{step}
		}
		for _, place := range c.placesOf(field, f.Type) {
			places = append(places, step+"."+f.Name+place)
		}
	}
	if places == nil {
		return nil
	}
	depth := func(place string) int { return strings.Count(place, ".") }
	shortest := slices.MinFunc(places, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	return slices.DeleteFunc(places, func(place string) bool { return depth(place) > depth(shortest) })
}

// distance counts the edits from a word to a field's name, ignoring case.
func distance(word, name string) int {
	// The count takes quadratic time, and no name is this long.
	const longest = 64
	word, name = strings.ToLower(word[:min(len(word), longest)]), strings.ToLower(name)
	edits := levenshtein.ComputeDistance(word, name)
	if strings.Contains(name, word) {
		// Someone who writes sizeLimit means emptyDirSizeLimit, though limit is fewer edits away.
		return min(edits, 2)
	}
	return edits
}
