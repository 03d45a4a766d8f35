package manifest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
)

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

func nested(levels int, inner string) string {
	return strings.Repeat("[", levels) + inner + strings.Repeat("]", levels)
}

func TestRefusals(t *testing.T) {
	const (
		template = "an unrendered template: render the file first"
		invalid  = "invalid YAML or JSON: "
		colon    = invalid + "mapping values are not allowed in this context"
		control  = invalid + "control characters are not allowed"
		deep     = "nesting is deeper than the limit of 200 levels"
		aliases  = "aliases stand for more than the limit of 200000 values or 8 MiB"
		large    = "the document is larger than the limit of 4 MiB"
	)
	huge := strings.Repeat("x", 4<<20)
	cases := map[string]struct{ text, want string }{
		"DuplicateKey":       {"a: 1\n---\n" + ours + "spec:\n  a: hunter2\n  'a': 2\n", `6: duplicate key "a": keep one of the two`},
		"DuplicateJSONKey":   {"{\"apiVersion\": \"pulumi.com/v1\",\n\"a\": 1,\n\"a\": 2}", `3: duplicate key "a": keep one of the two`},
		"MissingMarker":      {ours + "kind: Stack\napiVersion: v1\nkind: Secret\n", `3: duplicate key "apiVersion": put "---" between two objects`},
		"Tab":                {ours + "spec:\n\ta: hunter2\n", "3: " + invalid + "found character that cannot start any token"},
		"TabAfterValue":      {ours + "spec:\n  a: 1\n\tb: 2\n", "4: " + invalid + "found a tab character that violates indentation"},
		"TemplateValue":      {ours + "name: {{ .Values.hunter2 }}\n", "2: " + template},
		"TemplateAround":     {"{{- if .Values.on }}\n" + ours + "{{- end }}\n", "1: " + template},
		"TemplateLine":       {ours + "labels:\n  a: b\n  {{- include \"l\" . | nindent 2 }}\n", "4: " + template},
		"TemplateAfterValue": {ours + "a: b\n{% if x %}\n", "3: " + template},
		"TemplateInJSON":     {"{\"apiVersion\": \"pulumi.com/v1\",\n\"a\": {{ .x }}}", "2: " + template},
		"TerraformAround":    {"%{ if on }\n" + ours + "%{ endif }\n", "1: " + template},
		"TerraformLine":      {ours + "a: b\n%{ if on ~}\nc: d\n%{ endif ~}\n", "3: " + template},
		"TerraformLoop":      {ours + "a:\n  %{~ for x in xs ~}\n  - ${x}\n  %{~ endfor ~}\n", "3: " + template},
		"TerraformValue":     {ours + "a: %{ if on }b%{ endif }\n", "2: " + template},
		"TerraformInList":    {ours + "a: [${b}]\n", "2: " + template},
		"TerraformBlock":     {ours + "a: b\n${yamlencode(c)}\n", "3: " + template},
		"Indentation":        {ours + "a:\n    b: 1\n  c: 2\n", "4: " + invalid + "did not find expected key"},
		"Colon":              {ours + "a: hunter2: x\n", "2: " + colon},
		"ConflictMarker":     {ours + "<<<<<<< HEAD\n", "2: " + invalid + "could not find expected ':'"},
		"JoinedByCat":        {"{}\ufeff" + ours, "1: " + invalid + "unexpected text after the end of the document"},
		"NoColon":            {ours + "hunter2\n", "2: " + invalid + "could not find expected ':'"},
		"CodeFence":          {"```yaml\n" + ours + "```\n", "1: " + invalid + "found character that cannot start any token"},
		"NoBreakSpace":       {"apiVersion:\u00a0pulumi.com/v1\nkind: Stack\n", "2: " + colon},
		"JSONComment":        {"{\n  // why\n  \"apiVersion\": \"pulumi.com/v1\"}", "2: " + invalid + "did not find expected ',' or '}'"},
		"OpenQuote":          {ours + "a: \"hunter2\nb: 1\n", "2: " + invalid + "found unexpected end of stream"},
		"OpenBracket":        {ours + "a: [hunter2,\n", "2: " + invalid + "did not find expected node content"},
		"CutJSON":            {"{\n\"apiVersion\": \"pulumi.com/v1\",\n\"a\": [1\n", "3: " + invalid + "did not find expected ',' or ']'"},
		"JSONComma":          {"{\n\"apiVersion\": \"pulumi.com/v1\"\n\"a\": 1}", "2: " + invalid + "did not find expected ',' or '}'"},
		"UnknownAlias":       {ours + "a: *hunter2\n", "2: " + invalid + "unknown anchor referenced"},
		"AliasLoop":          {ours + "a: &a [*a]\n", "2: " + deep},
		"Latin1":             {ours + "# caf\xe9\n", "2: " + invalid + "incomplete UTF-8 octet sequence"},
		"ControlCharacter":   {ours + "a: \x1b[0m\n", "2: " + control},
		"LateMergeKey": {
			ours + "base: &base {spec: {}}\nspec: {}\n<<: *base\n",
			`2: YAML readers disagree on whether this "spec" overrides the one above the merge key: put << first in its map`,
		},
		"BrokenNeighbourAbove": {"kind: Secret\ntoken: <a: hunter2>\n---\n" + ours, "2: " + colon},
		"BrokenNeighbourBelow": {ours + "---\nkind: Secret\ntoken: <a: hunter2>\n", "4: " + colon},

		"Deep":             {ours + "a: " + nested(200, ""), "2: " + deep},
		"DeepJSON":         {`{"apiVersion": "pulumi.com/v1", "a": ` + nested(1<<20, "") + "}", "1: " + invalid + "exceeded max depth of 10000"},
		"DeepBlock":        {ours + "a:\n" + strings.Repeat("- ", 1<<20), "2: " + invalid + "exceeded max depth of 10000"},
		"DeepByAliases":    {ours + "a: &a " + nested(100, "") + "\nb: " + nested(100, "*a"), "3: " + deep},
		"AliasBomb":        {ours + aliasBomb(), "17: " + aliases},
		"LongAliases":      {ours + "a: &a " + huge[:1<<20] + "\nb: [*a, *a, *a, *a, *a, *a, *a, *a, *a]", "3: " + aliases},
		"LargeDocument":    {"a: 1\n---\n" + ours + "a: " + huge, "3: " + large},
		"LargeJSON":        {`{"apiVersion": "pulumi.com/v1", "a": "` + huge + `"}`, "1: " + large},
		"LargeOnceAddedTo": {ours + "a: " + huge[len(ours)+5:], "1: with the additions, " + large},
		"LargeFile":        {ours + strings.Repeat("---\n", 16<<20), " the file is larger than the limit of 64 MiB: split it"},
		"UTF16NoMark":      {utf16Text(ours, false), "1: " + control},
		"WrongTag":         {ours + "a: !!int hunter2\n", "2: a value does not suit its tag, !!int"},
		"NullKey":          {ours + "~: 1\n", "2: a key must be a string, a number or a boolean"},
		"MergedScalar":     {ours + "<<: 1\n", "2: the merge key << takes a map or a list of maps"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := manifesttest.Rewrite("f.yaml", []byte(tc.text), manifesttest.NewPlanner("spec.a: 1"))
			if diff := cmp.Diff("f.yaml:"+tc.want, errorText(err)); diff != "" {
				t.Errorf("Rewrite() error: -want, +got:\n%s", diff)
			}
		})
	}
}

func TestPassesThrough(t *testing.T) {
	const broken = "a: {{ .b }}\n"
	cases := map[string]struct{ reason, text string }{
		"Empty":        {"There is nothing to do.", ""},
		"Binary":       {"It is no manifest.", "\x00\x01\xff\xfe pulumi.com"},
		"OthersBroken": {"A broken file is not ours to judge.", "apiVersion: v1\n" + broken},
		"URL":          {"A link is no apiVersion.", "url: https://pulumi.com/v1/docs\n" + broken},
		"OtherKey":     {"Only apiVersion counts.", "target: pulumi.com/v1\nxapiVersion: pulumi.com/v1\n" + broken},
		"Comment":      {"What is commented out doesn't count.", "# " + ours + "a: 1 # " + ours + broken},
		"OtherGroup":   {"A group is matched whole.", "apiVersion: not.pulumi.com/v1\n" + broken},
		"InAString":    {"A ConfigMap that holds a Stack is a ConfigMap.", "data:\n  f: |\n    " + ours + "---\n" + broken},
		"Reference":    {"Nor does a reference make an object ours.", "a: 1\na: 2\nowners:\n- " + ours},
		"Scalar":       {"Text is a valid document.", "see pulumi.com/v1\n"},
		"Large":        {"Limits are for our files.", "note: pulumi.com/v1\n---\n" + strings.Repeat("- x\n", 15<<20)},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := manifesttest.NewPlanner("added: 1")
			got, err := manifesttest.Rewrite("f.yaml", []byte(tc.text), p)
			if err != nil || string(got) != tc.text || len(p.Seen)+len(p.Warnings) > 0 {
				t.Errorf("%s\nRewrite(): error %v, changed %t, planned %q, warned %q", tc.reason, err, string(got) != tc.text, p.Seen, p.Warnings)
			}
		})
	}
}

// What Kubernetes takes in other people's documents must not stop ours.
func TestOddNeighbours(t *testing.T) {
	for name, other := range map[string]string{
		"DuplicateKey":   "a: 1\na: 2\n",
		"Deep":           "a: " + nested(300, "") + "\n",
		"Large":          "a: " + strings.Repeat("x", 5<<20) + "\n",
		"CarriageReturn": "a: 1\r\r\n",
	} {
		got := rewrite(t, other+"---\n"+ours, "a: 1")
		if got != other+"---\n"+ours+"a: 1\n" {
			t.Errorf("%s: Rewrite() ends in %q", name, got[max(len(got)-100, 0):])
		}
	}
}

func TestAtTheLimits(t *testing.T) {
	for name, text := range map[string]string{
		"Depth": ours + "a: " + nested(199, "") + "\n",
		"Size":  ours + "a: " + strings.Repeat("x", 4<<20-100) + "\n",
	} {
		got := rewrite(t, text, "b: 1")
		if got != text+"b: 1\n" {
			t.Errorf("%s: Rewrite() ends in %q", name, got[len(got)-100:])
		}
	}
}

type fixedPlan struct {
	*manifesttest.Planner
	edits []object.Edit
	err   error
}

func (p fixedPlan) Plan(manifest.Document) ([]object.Edit, error) { return p.edits, p.err }

func TestFaultyPlans(t *testing.T) {
	one := object.NewScalar(object.Number, "1")
	misread := "f.yaml:1: cannot add to this document: the result would not read as planned"
	cases := map[string]struct {
		plan fixedPlan
		want string
	}{
		"Error":     {plan: fixedPlan{err: errors.New("as it is")}, want: "as it is"},
		"NoParent":  {plan: fixedPlan{edits: []object.Edit{{Parent: object.NewPath("a"), Key: "b", Value: one}}}, want: `f.yaml:1: cannot add under "a": there is no such place`},
		"Overwrite": {plan: fixedPlan{edits: []object.Edit{{Key: "apiVersion", Value: one}}}, want: `f.yaml:1: cannot add "apiVersion": there is a value in the way`},
		// This shows that the result is parsed again.
		"ReadsDifferently": {plan: fixedPlan{edits: []object.Edit{{Key: "a", Value: object.NewScalar(object.Number, "010")}}}, want: misread},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := manifesttest.Rewrite("f.yaml", []byte(ours), tc.plan)
			if diff := cmp.Diff(tc.want, errorText(err)); diff != "" {
				t.Errorf("Rewrite() error: -want, +got:\n%s", diff)
			}
		})
	}
}
