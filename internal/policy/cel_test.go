package policy

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

func parseForCEL(fields string) (*Policy, error) {
	return Parse("policy", []byte("apiVersion: workspacedefaults.fn.crossplane.io/v1beta1\nkind: WorkspaceDefaults\n"+fields))
}

func TestSelectCEL(t *testing.T) {
	const (
		builtInSizes = `"request": "4Gi", "limit": "none", "emptyDirSizeLimit": "none"}`
		noSizes      = `"request": "none", "limit": "none", "emptyDirSizeLimit": "none"}`
	)
	only := func(profile string) []string { return []string{"profile: " + profile} }
	skipIf := func(test string) []string {
		return []string{
			"profile0: " + test + "\n  ? {\"name\": \"a\", " + noSizes + " : {}",
			"profile: [\n  variables.profile0,\n  {\"name\": \"\", " + builtInSizes + "\n].filter(profile, size(profile) > 0)[0]",
		}
	}
	cases := map[string]struct {
		reason      string
		kind        Kind
		profiles    string
		want        []string
		readsLabels bool
	}{
		"OtherKind": {
			reason: "A profile for another kind is left out, and so is its need for labels.",
			kind:   Stack, profiles: "{name: a, match: {kinds: [Workspace], labels: {matchLabels: {a: b}}}, skip: true}",
			want: only(`{"name": "", ` + builtInSizes),
		},
		"Unreachable": {
			reason: "Nothing after a profile that matches all is reached.",
			kind:   Stack, profiles: "{name: a, skip: true}, {name: b, match: {labels: {matchLabels: {a: b}}}}",
			want: only(`{"name": "a", ` + noSizes),
		},
		"OptInCaps": {
			reason: "A DevWorkspace gets only the caps that its profile sets.",
			kind:   DevWorkspace, profiles: "{name: a, match: {kinds: [DevWorkspace]}, storage: {limit: 30720Mi}}",
			want: only(`{"name": "a", "request": "4Gi", "limit": "30Gi", "emptyDirSizeLimit": "none"}`),
		},
		"OddName": {
			reason: "The name stays text in the CEL, and then in the record's JSON.",
			kind:   Stack, profiles: `{name: "a\"\n", skip: true}`,
			want: only(`{"name": "a\\\"\\n", ` + noSizes),
		},
		"Globs": {
			reason: "A dot is only a dot, and a character that no name has cannot reach the CEL.",
			kind:   Stack, profiles: `{name: a, match: {names: ['v1.?-*', '[a-z0-9]', '")|']}, skip: true}`,
			want: skipIf(`variables.name.matches("^(v1[.].-.*|[0-9a-z]|///)$")`),
		},
		"NotIn": {
			reason: "It also holds for a workspace without the label.",
			kind:   Stack, profiles: "{name: a, match: {labels: {matchExpressions: [{key: k, operator: NotIn, values: [v]}]}}, skip: true}",
			want: skipIf(`!("k" in variables.labels && variables.labels["k"] in ["v"])`), readsLabels: true,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p, err := parseForCEL("profiles: [" + tc.profiles + "]")
			if err != nil {
				t.Fatal(err)
			}
			selection := p.SelectCEL(tc.kind)
			var got []string
			for _, v := range selection.Variables {
				got = append(got, v.Name+": "+v.Expression)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" || selection.ReadsLabels != tc.readsLabels {
				t.Errorf("%s\nreads labels: %t; -want, +got:\n%s", tc.reason, selection.ReadsLabels, diff)
			}
		})
	}
}

// The API server runs patterns with Go's regexp too.
func TestPatternsMatchAsGlobsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, parts ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(most) {
			b.WriteString(parts[random.IntN(len(parts))])
		}
		return b.String()
	}
	matched := 0
	for range 2000 {
		glob := join(4, "*", "*", "?", "a", "1", ".", "-", `\`, "[", "]", "[!1]", "[^a]", "[a-z]", "[z-a]", `[\-.]`, `[\]a]`, "[+-1]", "(", "|", "é")
		p, err := parseForCEL("profiles: [{name: a, match: {names: ['" + glob + "']}}]")
		if err != nil {
			continue
		}
		pattern := regexp.MustCompile(globsPattern(p.profiles[0].match.names))
		for range 10 {
			name := join(3, "a", "b", "1", "2", ".", "-")
			want := p.Select(Stack, Subject{Name: name, Object: object.Read(nil)}).Profile == "a"
			if pattern.MatchString(name) != want {
				t.Fatalf("glob %s matches %q: %t, but pattern %s does not agree", glob, name, want, pattern)
			}
			if want {
				matched++
			}
		}
	}
	if matched < 1000 {
		t.Errorf("only %d names matched", matched)
	}
}

func TestBeyondPodSizes(t *testing.T) {
	cases := map[string]struct {
		reason, fields string
		want           []string
	}{
		"Storage":  {"Sizes are exported.", "defaults: {storage: {request: 1Gi}}", nil},
		"Defaults": {"Each field is named.", "defaults: {workspaceReclaimPolicy: Delete}\nnodePools: [{drift: TerminateFirst}]", []string{"workspaceReclaimPolicy", "nodePools"}},
		"Profile": {
			"A profile's fields count too.",
			"profiles: [{name: a, storage: {projectsSize: 1Gi}, workspaceTemplate: {spec: {image: a}}}]", []string{"workspaceTemplate", "storage.projectsSize"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p, err := parseForCEL(tc.fields)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, text := range p.BeyondPodSizes() {
				got = append(got, strings.Split(text, ":")[0])
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("%s\n-want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
