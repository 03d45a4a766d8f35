package policy

import (
	"maps"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
)

// Subject is what a match sees of an object. An empty name or namespace is unknown.
type Subject struct {
	Name      string
	Namespace string
	// Object is read only for the labels that a selector names.
	Object *object.Cursor

	// labels is set once a selector has needed them.
	labels *object.Cursor
}

// Lookup implements labels.Labels.
func (s *Subject) Lookup(key string) (value string, found bool) {
	if s.labels == nil {
		s.labels = s.Object.Field("metadata", "labels")
	}
	label := s.labels.Field(key)
	return label.Text(), label.Present()
}

// Has implements labels.Labels.
func (s *Subject) Has(key string) bool {
	_, found := s.Lookup(key)
	return found
}

// Get implements labels.Labels.
func (s *Subject) Get(key string) string {
	value, _ := s.Lookup(key)
	return value
}

// matcher is a checked match. A part that is nil matches everything.
type matcher struct {
	kinds []string
	// namespaces and names are globs in the syntax of path.Match.
	namespaces []string
	names      []string
	labels     labels.Requirements
}

// allows reports whether an object of the kind could match.
func (m matcher) allows(kind string) bool {
	return m.kinds == nil || slices.Contains(m.kinds, kind)
}

// test reports whether the subject matches. If it fails only because its name or
// namespace is unknown, test says which.
func (m matcher) test(kind string, s *Subject) (matches bool, unknown []string) {
	if !m.allows(kind) {
		return false, nil
	}
	for _, part := range [...]struct {
		field, value string
		globs        []string
	}{{"name", s.Name, m.names}, {"namespace", s.Namespace, m.namespaces}} {
		switch {
		case part.globs == nil:
		case part.value == "":
			unknown = append(unknown, part.field)
		case !anyGlobMatches(part.globs, part.value):
			return false, nil
		}
	}
	// The loop goes by index, as a copy of each requirement would be allocated on the heap.
	for i := range m.labels {
		if !m.labels[i].Matches(s) {
			return false, nil
		}
	}
	return unknown == nil, unknown
}

const emptyList = "is empty, so nothing could match; list some, or remove it to match all"

// compileMatch checks a match, which may name the given kinds.
func compileMatch(spec v1beta1.Match, kinds []string, at object.Path, problems *schema.Problems) matcher {
	m := matcher{
		kinds:      spec.Kinds,
		namespaces: fromShell(spec.Namespaces),
		names:      fromShell(spec.Names),
		labels:     compileSelector(spec.Labels, at.Key("labels"), problems),
	}
	for field, list := range map[string][]string{"kinds": spec.Kinds, "namespaces": spec.Namespaces, "names": spec.Names} {
		if list != nil && len(list) == 0 {
			problems.Add(at.Key(field), emptyList)
		}
		for i, entry := range list {
			switch {
			case entry == "":
				problems.Add(at.Key(field).At(i), "is empty; remove it")
			case field == "kinds":
				problems.OneOf(at.Key(field).At(i), entry, kinds...)
			case !isGlob(entry):
				problems.Add(at.Key(field).At(i), "%q is not a valid glob; use *, ? and closed ranges such as [a-z]", entry)
			}
		}
	}
	return m
}

func isGlob(text string) bool {
	_, err := path.Match(fromShell([]string{text})[0], "")
	return err == nil
}

// checkNulls looks for the nulls that are left when someone comments out the entries of a
// match. A null counts as absent, so the match would take in more objects without a word.
func (l loader) checkNulls(match object.Node, at object.Path) {
	nulls, narrows := findNulls(match, at)
	for _, null := range nulls {
		switch {
		case narrows:
			l.warn(null, "is empty, so it does not narrow the match; fill it in, or remove it")
		case slices.Contains([]string{"kinds", "namespaces", "names"}, null[len(null)-1].Key):
			l.problems.Add(null, emptyList)
		default:
			l.problems.Add(null, "is empty; fill it in, or remove it to match all")
		}
	}
}

// findNulls returns the null fields at or below n, and whether there is any value beside
// them. It does not look into lists, as their entries have checks of their own.
func findNulls(n object.Node, at object.Path) (nulls []object.Path, hasValue bool) {
	switch {
	case n == nil:
		return nil, false
	case n.Kind() == object.Null:
		return []object.Path{at}, false
	case n.Kind() != object.Map:
		return nil, true
	}
	for _, key := range n.Keys() {
		below, valueBelow := findNulls(n.Get(key), at.Key(key))
		nulls = append(nulls, below...)
		hasValue = hasValue || valueBelow
	}
	return nulls, hasValue
}

// compileSelector converts each term alone, so that each fault has its own path.
func compileSelector(s *metav1.LabelSelector, at object.Path, problems *schema.Problems) labels.Requirements {
	if s == nil {
		return nil
	}
	var all labels.Requirements
	add := func(term metav1.LabelSelector, at object.Path) {
		selector, err := metav1.LabelSelectorAsSelector(&term)
		if err != nil {
			problems.Add(at, "is not a valid selector term: %v", err)
			return
		}
		requirements, _ := selector.Requirements()
		all = append(all, requirements...)
	}
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		add(metav1.LabelSelector{MatchLabels: map[string]string{key: s.MatchLabels[key]}}, at.Key("matchLabels", key))
	}
	for i, expression := range s.MatchExpressions {
		at := at.Key("matchExpressions").At(i)
		problems.OneOf(at.Key("operator"), string(expression.Operator), "In", "NotIn", "Exists", "DoesNotExist")
		if !problems.Has(at.Key("operator")) && !problems.Has(at.Key("key")) {
			add(metav1.LabelSelector{MatchExpressions: s.MatchExpressions[i : i+1]}, at)
		}
	}
	return all
}
