package policy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWarnings(t *testing.T) {
	profiles := func(matches ...string) string {
		text := "profiles:"
		for i, match := range matches {
			text += fmt.Sprintf("\n- {name: p%d, match: {%s}}", i, match)
		}
		return text
	}
	const shadowed = ": is never used, as the first match wins and earlier entries match all that it does; move it above "
	const large = "labels: {matchLabels: {size: large}}"
	for _, c := range []struct {
		reason, policy string
		// want holds the start of each warning.
		want []string
	}{
		{"A null beside other parts widens the match.", profiles("kinds: [Stack], namespaces: null"), []string{"profiles[0].match.namespaces: is empty, so it does not narrow"}},
		{"So it does in a release.", "release: [{match: {names: [a], labels: {matchLabels: null}}}]", []string{"release[0].match.labels.matchLabels: is empty, so it does not narrow"}},
		{"A rollout has lost its value.", "rollout:", []string{"rollout: is empty, and so means OnChange"}},
		{"Exists takes no values.", profiles("labels: {matchExpressions: [{key: a, operator: Exists, values: null}]}"), nil},

		{"A profile is behind a catch-all.", profiles("names: [a]", "", "names: [b]"), []string{"profiles[2]" + shadowed + "profiles[1]"}},
		{"A catch-all may come last.", profiles("names: [a]", ""), nil},
		{"A wider glob comes first.", profiles("namespaces: [team-*]", "namespaces: [team-a, team-b-*], "+large), []string{"profiles[1]" + shadowed + "profiles[0]"}},
		{"One of its globs is still reached.", profiles("namespaces: [team-*]", "namespaces: [team-a, ops]"), nil},
		{"? does not cover *.", profiles("names: ['a?']", "names: ['a*']"), nil},
		{"Unnamed objects get past *.", profiles("names: ['*']", ""), nil},
		{"The same selector comes first.", profiles(large, "kinds: [Stack], "+large), []string{"profiles[1]" + shadowed + "profiles[0]"}},
		{"Each of its kinds is taken.", profiles("kinds: [Stack]", "kinds: [Workspace]", "kinds: [Workspace, Stack]"), []string{"profiles[2]" + shadowed + "profiles[0]"}},
		{"One kind is left.", profiles("kinds: [Stack, Workspace]", ""), nil},
		{"A nodePools entry is behind a catch-all.", "nodePools: [{drift: TerminateFirst}, {drift: TerminateFirst, match: {names: [a]}}]", []string{"nodePools[1]" + shadowed + "nodePools[0]"}},

		{"These are not glob syntax.", profiles("names: ['!a', '{a,b}', 'a|b', '^a$', 'a-.*', '[[:digit:]]']"), []string{
			`profiles[0].match.names[0]: no name could match "!a"`, `profiles[0].match.names[1]: no name could match "{a,b}"`, "profiles[0].match.names[2]",
			"profiles[0].match.names[3]", "profiles[0].match.names[4]", "profiles[0].match.names[5]",
		}},
		{"No name has these characters there.", profiles("names: [Team-*, team-, a_b, '[!a-z0-9]']"), []string{
			"profiles[0].match.names[0]", "profiles[0].match.names[1]", "profiles[0].match.names[2]", `profiles[0].match.names[3]: no name could match "[!a-z0-9]"`,
		}},
		{"These can match.", profiles(`names: ['*', 'a.b', '*-*', 'a[!a-z0-9]b', '[A-Z0]', 'a\-b']`), nil},
		{"Only a name may have a dot.", "release: [{match: {namespaces: [a.b], names: [a.b]}}]", []string{`release[0].match.namespaces[0]: no namespace could match "a.b"`}},
		{
			"A label has one value.", profiles("labels: {matchLabels: {a: b}, matchExpressions: [{key: a, operator: In, values: [c, d]}]}"),
			[]string{`profiles[0].match.labels: no object could match, as the terms for label "a" contradict`},
		},
		{"Terms may narrow each other.", profiles("labels: {matchExpressions: [{key: a, operator: Exists}, {key: a, operator: NotIn, values: [b]}]}"), nil},

		{
			"A DevWorkspace takes no Pulumi setting.", "profiles: [{name: a, match: {kinds: [DevWorkspace]}, workspaceTemplate: {spec: {image: a}}, workspaceReclaimPolicy: Delete, storage: {projectsSize: 1Gi}}]",
			[]string{"profiles[0].workspaceReclaimPolicy: has no effect, as it is only for Stacks;", "profiles[0].workspaceTemplate: has no effect, as it is only for Stacks and Workspaces"},
		},
		{
			"A Workspace takes only the template.", "profiles: [{name: a, match: {kinds: [Workspace]}, workspaceTemplate: {spec: {image: a}}, workspaceReclaimPolicy: Delete, storage: {projectsSize: 1Gi}}]",
			[]string{"profiles[0].storage.projectsSize: has no effect, as it is only for DevWorkspaces", "profiles[0].workspaceReclaimPolicy"},
		},
		{
			"A profile that skips gives nothing.", "profiles: [{name: a, skip: true, storage: {request: 1Gi}, workspaceTemplate: {spec: {image: a}}}]",
			[]string{"profiles[0].storage: has no effect, as the profile has skip: true", "profiles[0].workspaceTemplate"},
		},
		{"A hold has no use for its template.", "profiles: [{name: a, skip: true, workspaceTemplate: {spec: {image: a}}}]", []string{"profiles[0].workspaceTemplate: has no effect"}},
		{"A rollout starts at 0 percent and ends under Immediate.", "rollout: Immediate\nrelease: [{percent: 0}, {percent: 100}, {match: {names: [a]}}]", nil},
	} {
		got := mustParse(t, c.policy).Warnings
		if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, cmp.Diff(c.want, got))
		}
	}
}

// A false warning would turn every composite's condition False.
func TestCoveringGlobMatchesEveryName(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 5; i++ {
		names = append(names, names[i]+"a", names[i]+"b")
	}
	random := rand.New(rand.NewPCG(1, 2))
	glob := func() string {
		elements := []string{"a", "b", "*", "*", "?", "[ab]", "[^a]", `\a`}
		text := ""
		for range 1 + random.IntN(3) {
			text += elements[random.IntN(len(elements))]
		}
		return text
	}
	covering := 0
	for range 5000 {
		wide, narrow := glob(), glob()
		if !globCovers(wide, narrow) {
			continue
		}
		covering++
		for _, name := range names {
			if globMatches(narrow, name) && !globMatches(wide, name) {
				t.Fatalf("%s is said to cover %s, but does not match %q", wide, narrow, name)
			}
		}
	}
	if covering < 500 {
		t.Errorf("only %d rounds had a covering glob", covering)
	}
}
