package manifest_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
)

// seeds cover the grammar.
var seeds = []string{
	"", "# only a comment\n", "text", "a: 1", "a: 1\r\nb:\r\n- x\r\n", "\ufeffa: 1\nb: 2\n", "--- # c\na: 1\n", "--- [1]\n",
	"a:\n  b:\n    c: d\n  e: f\ng: h\n",
	"a:\n- b\n-\n- - c\n  - d\n-   e: 1\n    f:\n    - 2\ng:\n",
	"  a: 1\n  b:\n\n# c\n      - 2 # c\n",
	"a : b\n'c' : d\n\"e\":\tf\ng h: i: j\n",
	"a: one\n  two\n\n  three # c\nb: http://x/#y\nc: -1x\nd: :e\nf: ?g\nh: a,b[c]\n",
	"a: 'it''s\n  folded\n\n  '\nb: \"\\t\\x41\\u00e9\\U0001F600\\\n  c \\\"\\\\\\N\\_\\L\\P\\e\\0\\ \"\n",
	"a: |\n  x\n\n   y\n  # z\n # c\nb: |-\n  x\n\nc: |+\n  x\n\n\nd: |2\n    x\ne: |\nf: |+ # c\n\ng:\n|\n x",
	"a: >\n\n  x\n  y\n\n  z\n   w\n  v\nb: >-1\n  x\n \ty\n",
	"- |\n  ---\n  ...\n- >+\n x\n   \n",
	"a: {b: 1, c: [d, {e: f}, 'g', ], \"h\":i, j, k: , l:m}\n",
	"a: [b: 1, ? c : d, e f,\n g\n h, # c\n]\n",
	"? a\n: b\n? |\n  c\n: - d\n  - e\n? f\ng: h\n",
	"a: &x {b: 1}\nc: *x\nd:\n  <<: *x\n  b: 2\ne:\n  b: 3\n  <<: [*x, {f: 4, b: 5}]\n",
	"- &a\n  b: &c 1\n- &d e: *c\n  *c : *d\n- &f\n- *f\n- &g\n  - 1\n- [&h , *h, &a 2, *a]\n",
	"a: !!str 1\nb: !!int '2'\nc: !!float 3\nd: !!null\ne: !x y\nf: !!binary aGk=\ng: !!map {}\n'<<': 5\ni: !!bool \"on\"\n",
	"[y, n, Yes, NO, on, Off, true, False, ~, null, Null, nul, tRue]",
	"[0755, 0o17, 0x1F, 0b11, 089, 1_000, +1, -0, 1.0, 1., .5, 1e3, 1e+21, 1e-7, 1e999, 3600000, 0x1p2, 1__, ._, -, +inf]",
	"[9223372036854775807, 18446744073709551615, 123456789012345678901234567890, -0.0]",
	"- 2001-12-14\n- 2001-12-14T21:59:43Z\n- 1:30\n- 4Gi\n- 10%\n- =\n- <<\n",
	"1: a\n0x10: b\n1.50: c\nyes: d\n2001-01-01: e\n.inf: f\n",
	`{"a": [1, -2.5e3, true, null, {}, []], "b": "\u00e9\n"}`, "{\n\t\"a\":\t1\n}\n", `{"a": 1,}`,
	"a:\n\tb: 1\n", "a: 1\n b: 2\n", "a:\n  b: 1\n c: 2\n", "a: 1\n- b\n", "a: {{ .x }}\n", "a: 'x\n", "a: [1\n", "a: *x\n",
	"0:\n &0::", "a: &x [*x]\n", "a: \"\\q\"\n", "a: \"b\" c\n", "a: - b\n", "a: @b\n", "~: a\n", "<<: 1\n", "a: \x01\n", "a: \xff\n",
}

func TestValuesAreThoseOfKubernetes(t *testing.T) {
	texts := append([]string{}, seeds...)
	random := rand.New(rand.NewPCG(1, 1))
	for range *rounds {
		texts = append(texts, manifesttest.RandomYAML(random, random.IntN(3)))
	}
	compared := 0
	for _, text := range texts {
		var want, got any
		wantErr := yaml.Unmarshal([]byte(strings.TrimSuffix(text, "\n")+"\n"), &want)
		docs, err := manifest.ParseLeniently("f", []byte(text))
		// Kubernetes stops reading after a first value that is a string. We parse no empty document.
		_, stopped := want.(string)
		if err != nil && (stopped || refusedOnPurpose.MatchString(err.Error())) || strings.TrimSpace(text) == "" {
			continue
		}
		if len(docs) > 0 {
			got = decoded(docs[0].Root)
			compared++
		}
		if diff := cmp.Diff(want, got); diff != "" || (err == nil) != (wantErr == nil) {
			t.Errorf("ParseLeniently(%q): error %v, but Kubernetes' is %v; -Kubernetes, +got:\n%s", text, err, wantErr, diff)
		}
	}
	if compared < len(texts)/3 {
		t.Errorf("only %d of %d documents are valid", compared, len(texts))
	}
}

func TestReplacing(t *testing.T) {
	const text = ours + "note: a # why\nspec:\n  a: 1 # kept\n  b: [2]\n\nend: 1\n"
	for key, tc := range map[string]struct{ value, want string }{
		"note": {"b", strings.Replace(text, "note: a", "note: b", 1)},
		"spec": {"{c: 3, a: 1}", ours + "note: a # why\nspec:\n  c: 3\n  a: 1 # kept\nend: 1\n"},
	} {
		edit := object.Edit{Key: key, Value: manifesttest.NewPlanner(tc.value).Add, Replaces: true}
		got, err := manifesttest.Rewrite("f.yaml", []byte(text), fixedPlan{edits: []object.Edit{edit}})
		if diff := cmp.Diff(tc.want, string(got)); err != nil || diff != "" {
			t.Errorf("replacing %s: error %v; -want, +got:\n%s", key, err, diff)
		}
	}
}
