package policy

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cel"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// This file is select.go and match.go in CEL. A change to either side needs the
// same change to the other; test/e2e/admission compares the two.

// ProfileCEL is Select for one kind, without the built-in caps.
type ProfileCEL struct {
	// Variables read a workspace's variables.name and variables.labels, and
	// request.namespace. The last is variables.profile, a map of a name and sizes.
	Variables []cel.Variable
	// ReadsLabels is false if they have no use for variables.labels.
	ReadsLabels bool
}

// SelectCEL returns the CEL that chooses the profile of a workspace of the kind. Each
// profile has a variable of its own, as the time to compile an expression grows with
// the square of its length.
func (p *Policy) SelectCEL(kind Kind) ProfileCEL {
	var result ProfileCEL
	var candidates strings.Builder
	fallback := celProfile("", storageFor(kind, p.defaults.Storage, nil).WithoutBuiltInCaps())
	for i := range p.profiles {
		candidate := &p.profiles[i]
		if candidate.match.kinds != nil && !slices.Contains(candidate.match.kinds, kind.Name) {
			continue
		}
		var sizes storage.Defaults
		if !candidate.skip {
			sizes = storageFor(kind, candidate.settings.Storage, candidate).WithoutBuiltInCaps()
		}
		tests := candidate.match.cel()
		if tests == nil {
			// It matches all that is left, so nothing after it is reached.
			fallback = celProfile(candidate.name, sizes)
			break
		}
		variable := cel.Variable{
			Name:       fmt.Sprint("profile", i),
			Expression: strings.Join(tests, " &&\n") + "\n  ? " + celProfile(candidate.name, sizes) + " : {}",
		}
		result.Variables = append(result.Variables, variable)
		result.ReadsLabels = result.ReadsLabels || len(candidate.match.labels) > 0
		fmt.Fprintf(&candidates, "  variables.%s,\n", variable.Name)
	}
	chosen := cel.Variable{Name: "profile", Comment: "The first profile that matches, or else the defaults.", Expression: fallback}
	if result.Variables != nil {
		chosen.Expression = "[\n" + candidates.String() + "  " + fallback + "\n].filter(profile, size(profile) > 0)[0]"
	}
	result.Variables = append(result.Variables, chosen)
	return result
}

// celProfile escapes the name for JSON, which CEL cannot do for the pod's record.
func celProfile(name string, sizes storage.Defaults) string {
	quoted, _ := json.Marshal(name) // Strings always marshal.
	return fmt.Sprintf(`{"name": %s, %s}`, cel.Quote(string(quoted[1:len(quoted)-1])), sizes.CEL())
}

// cel returns the tests, other than the kind, that a workspace must all pass.
func (m matcher) cel() []string {
	var tests []string
	if m.namespaces != nil {
		tests = append(tests, "request.namespace.matches("+cel.Quote(globsPattern(m.namespaces))+")")
	}
	if m.names != nil {
		tests = append(tests, "variables.name.matches("+cel.Quote(globsPattern(m.names))+")")
	}
	for _, requirement := range m.labels {
		tests = append(tests, celRequirement(requirement))
	}
	return tests
}

// celRequirement returns the test for one term of a label selector.
func celRequirement(r labels.Requirement) string {
	key := cel.Quote(r.Key())
	test := key + " in variables.labels"
	if r.Values().Len() > 0 {
		test += " && variables.labels[" + key + "] in " + cel.List(r.Values().List())
	}
	if r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist {
		return "!(" + test + ")"
	}
	return test
}

// globPart finds the next escape, character class or single character of a valid glob.
var globPart = regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]\\])*\]|.`)

// globsPattern returns a regular expression for the names that any of the globs matches.
func globsPattern(globs []string) string {
	patterns := make([]string, len(globs))
	for i, glob := range globs {
		patterns[i] = globPart.ReplaceAllStringFunc(glob, partPattern)
	}
	return "^(" + strings.Join(patterns, "|") + ")$"
}

// nameCharacters are all that the name of a workspace or a namespace can hold.
const nameCharacters = "-.0123456789abcdefghijklmnopqrstuvwxyz"

// partPattern asks the glob matcher itself which characters a part stands for. So
// the two cannot disagree, and none of a glob's own text reaches the pattern.
func partPattern(part string) string {
	switch part {
	case "*":
		return ".*"
	case "?":
		return "."
	}
	matched := strings.Map(func(c rune) rune {
		if globMatches(part, string(c)) {
			return c
		}
		return -1
	}, nameCharacters)
	switch {
	case matched == "":
		return "/" // No name has a slash.
	case len(matched) == 1 && matched != ".":
		return matched
	}
	return "[" + strings.NewReplacer("0123456789", "0-9", "abcdefghijklmnopqrstuvwxyz", "a-z").Replace(matched) + "]"
}

// BeyondPodSizes lists what the policy sets that SelectCEL leaves out, each with
// what that means for the user.
func (p *Policy) BeyondPodSizes() []string {
	layers := []Settings{p.defaults}
	for _, candidate := range p.profiles {
		layers = append(layers, candidate.settings)
	}
	anyLayer := func(sets func(Settings) bool) bool { return slices.ContainsFunc(layers, sets) }
	var fields []string
	for _, field := range []struct {
		text string
		set  bool
	}{
		{
			"workspaceTemplate: pods get none of it, and are sized as if it had no emptyDirs or size limits",
			anyLayer(func(s Settings) bool { return len(s.Template) > 0 }),
		},
		{"workspaceReclaimPolicy: it is a field of the Stack", anyLayer(func(s Settings) bool { return s.ReclaimPolicy != "" })},
		{"storage.projectsSize: it sizes a claim, not a pod", anyLayer(func(s Settings) bool { return s.Storage.ProjectsSize.Set })},
		{"nodePools: decorate the NodePools themselves", len(p.nodePools) > 0},
	} {
		if field.set {
			fields = append(fields, field.text)
		}
	}
	return fields
}
