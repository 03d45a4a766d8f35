package manifest_test

import (
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
)

// scatter adds values at random places, and records what should result.
type scatter struct {
	*manifesttest.Planner
	random        *rand.Rand
	before, after []any
}

func newScatter(seed uint64) *scatter {
	return &scatter{Planner: &manifesttest.Planner{}, random: rand.New(rand.NewPCG(seed, 0))}
}

var scattered = manifesttest.NewPlanner(`values: [
  a, "on", 1, 1.5, true, "", "a: b", "x\ny\n", "x\n y", " x\n\n", {}, [], {k: v, m: {"000": [1]}}, [{k: "x\ny", l: [[]]}, [a, b]]]
`).Add.Get("values")

func (s *scatter) Plan(doc manifest.Document) ([]object.Edit, error) {
	if !doc.Ours {
		return nil, nil
	}
	// A small document may need several tries to get an edit.
	var edits []object.Edit
	for try := 0; try < 10 && len(edits) == 0; try++ {
		edits = s.edits(nil, doc.Root, nil)
	}
	s.before = append(s.before, decoded(doc.Root))
	s.after = append(s.after, decoded(object.Edited(doc.Root, edits)))
	return edits, nil
}

func (s *scatter) edits(edits []object.Edit, n object.Node, path object.Path) []object.Edit {
	add := func(key string) {
		if len(edits) < 50 && s.random.IntN(3) == 0 {
			edits = append(edits, object.Edit{Parent: path, Key: key, Value: scattered.Index(s.random.IntN(scattered.Len()))})
		}
	}
	for i := range n.Len() {
		edits = s.edits(edits, n.Index(i), path.At(i))
	}
	for _, key := range n.Keys() {
		// A key that spans lines is valid in flow style only while it has no value.
		if object.Absent(n.Get(key)) && !strings.ContainsAny(key, " \n") {
			add(key)
		}
		edits = s.edits(edits, n.Get(key), path.Key(key))
	}
	if n.Kind() == object.List || n.Kind() == object.Map && n.Get("added") == nil {
		add("added")
	}
	return edits
}

// decoded returns a tree as kubectlReads would.
func decoded(n object.Node) (value any) {
	data, _ := json.Marshal(object.ToGo(n))
	_ = json.Unmarshal(data, &value)
	return value
}

var (
	// beyondBlockStyle matches an anchor, an explicit key, or brackets that span lines.
	beyondBlockStyle = regexp.MustCompile(`[&?]|[\[{][^\]}]*\n|\n\s*[\]},]|,\s*(#.*)?\n`)
	// refusedOnPurpose matches the errors for what kubectl takes, but by dropping a part of the text.
	refusedOnPurpose = regexp.MustCompile(`duplicate key|readers disagree|after the end of the document`)
	// unusual matches text that an edit may be refused for, or that kubectl
	// reads in its own way.
	unusual = regexp.MustCompile(`[!\x00\x{85}\x{2028}\x{2029}]|(?s:.)\x{feff}|\r[^\n]|\r$|[^\n]{1000}|(^|\n)(\.\.\.|%)|[}\]]\s*(#.*\s*)*[{\[]|\{[^{]*\}\s*\n\w`)
)

// FuzzRewrite edits at random, and has kubectl's decoder read the result.
func FuzzRewrite(f *testing.F) {
	for head, tables := range map[string][]map[string]diffCase{ours: {blockCases, flowCases, anchorCases}, "": {jsonCases}} {
		for _, table := range tables {
			for _, name := range slices.Sorted(maps.Keys(table)) {
				before, _ := table[name].texts()
				for seed := range uint64(8) {
					f.Add(head+before, seed)
					f.Add(head+strings.TrimSuffix(before, "\n"), seed)
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) { checkScattered(t, text, seed) })
}

// TestRewriteRandom gets further into the grammar than random bytes do.
func TestRewriteRandom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	edited := 0
	for round := range *rounds {
		// One document in four has a typo, and every other one is nested.
		text := manifesttest.RandomYAML(random, random.IntN(4)/3)
		if round%2 == 0 {
			text = "k:\n  " + strings.ReplaceAll(text, "\n", "\n  ")
		}
		if checkScattered(t, ours+text, random.Uint64()) {
			edited++
		}
	}
	t.Logf("edited and compared %d documents in %d", edited, *rounds)
	if edited < *rounds/2 {
		t.Error("too few rounds reach the property")
	}
}

var rounds = flag.Int("rounds", 5000, "how many random documents to try")

// checkScattered is checkEdits for any text.
func checkScattered(t *testing.T, text string, seed uint64) bool {
	if !unusual.MatchString(text) {
		return checkEdits(t, text, seed)
	}
	// It must not panic or hang.
	_, _ = manifesttest.Rewrite("f.yaml", []byte(text), newScatter(seed))
	return false
}

// checkEdits reports whether the text was edited, and the result compared with the plan.
func checkEdits(t *testing.T, text string, seed uint64) bool {
	p := newScatter(seed)
	out, err := manifesttest.Rewrite("f.yaml", []byte(text), p)
	before, readErr := kubectlReads(text)
	if readErr != nil {
		return false
	}
	if err != nil && !refusedOnPurpose.MatchString(err.Error()) {
		t.Fatalf("Rewrite(%q): %v", text, err)
	}
	if err != nil {
		return false
	}

	want, planned := slices.Clone(before), 0
	for i := range want {
		if planned < len(p.before) && cmp.Equal(want[i], p.before[planned]) {
			want[i] = p.after[planned]
			planned++
		}
	}
	got, err := kubectlReads(string(out))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatalf("Rewrite(%q) = %q, which kubectl reads with error %v and -want, +got:\n%s", text, out, err, diff)
	}
	if strings.Count(string(out), "# c") != strings.Count(text, "# c") && !beyondBlockStyle.MatchString(text) {
		t.Errorf("Rewrite(%q) = %q, which has lost or repeated a comment", text, out)
	}
	return string(out) != text
}
