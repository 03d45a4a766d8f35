package manifest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/manifesttest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest/splice"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	return text
}

func ones(n int) string { return strings.Repeat("1,", n) }

func nested(levels int, inner string) string {
	return strings.Repeat("[", levels) + inner + strings.Repeat("]", levels)
}

func TestRefusals(t *testing.T) {
	const (
		template = "an unrendered template: render the file first"
		tab      = "a tab is used for indentation: use spaces"
		colon    = `unexpected ":": quote a value that holds ": ", or correct the indentation`
		deep     = "nesting is deeper than the limit of 200 levels"
		many     = "the document has more keys and values than the limit of 200000: split it"
		large    = "the document is larger than the limit of 4 MiB"
	)
	huge := strings.Repeat("x", 4<<20)
	cases := map[string]struct{ text, want string }{
		"DuplicateKey":       {"a: 1\n---\n" + ours + "spec:\n  a: hunter2\n  'a': 2\n", `6: duplicate key "a": keep one of the two`},
		"DuplicateJSONKey":   {"{\"apiVersion\": \"pulumi.com/v1\",\n\"a\": 1,\n\"a\": 2}", `3: duplicate key "a": keep one of the two`},
		"MissingMarker":      {ours + "kind: Stack\napiVersion: v1\nkind: Secret\n", `3: duplicate key "apiVersion": put "---" between two objects`},
		"Tab":                {ours + "spec:\n\ta: hunter2\n", "3: " + tab},
		"TabAfterValue":      {ours + "spec:\n  a: 1\n\tb: 2\n", "4: " + tab},
		"TabInBlockScalar":   {ours + "a: |\n\thunter2\n", "3: " + tab},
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
		"Indentation":        {ours + "a:\n    b: 1\n  c: 2\n", "4: this line's indentation matches no map or list above it"},
		"Colon":              {ours + "a: hunter2: x\n", "2: " + colon},
		"ConflictMarker":     {ours + "<<<<<<< HEAD\n", "2: a merge conflict: resolve it"},
		"JoinedByCat":        {"{}\ufeff" + ours, "1: unexpected text after a complete value: quote the whole value"},
		"NoColon":            {ours + "hunter2\n", `2: expected a key followed by ": "`},
		"CodeFence":          {"```yaml\n" + ours + "```\n", "1: a Markdown code fence: remove it"},
		"NoBreakSpace":       {"apiVersion:\u00a0pulumi.com/v1\nkind: Stack\n", "1: a no-break space (U+00A0) follows a colon: use a plain space"},
		"JSONComment":        {"{\n  // why\n  \"apiVersion\": \"pulumi.com/v1\"}", "2: JSON and YAML have no // or /* comments: remove it"},
		"JSONCommentFirst":   {"// why\n{\n  \"apiVersion\": \"pulumi.com/v1\"}", "1: JSON and YAML have no // or /* comments: remove it"},
		"OpenQuote":          {ours + "a: \"hunter2\nb: 1\n", "2: the quote on this line is never closed"},
		"OpenBracket":        {ours + "a: [hunter2,\n", `2: the "[" on this line is never closed`},
		"CutJSON":            {"{\n\"apiVersion\": \"pulumi.com/v1\",\n\"a\": [1\n", `3: the JSON ends too soon: expected "," or "]"`},
		"JSONComma":          {"{\n\"apiVersion\": \"pulumi.com/v1\"\n\"a\": 1}", `3: invalid JSON: expected "," or "}"`},
		"UnknownAlias":       {ours + "a: *hunter2\n", `2: an alias has no anchor earlier in its document: define one, or quote a value that starts with "*"`},
		"AliasLoop":          {ours + "a: &a [*a]\n", "2: an alias is used inside its own anchor"},
		"Latin1":             {ours + "# caf\xe9\n", "2: the text is not UTF-8: save the file as UTF-8"},
		"ControlCharacter":   {ours + "a: \x1b[0m\n", "2: the control character U+001B is not allowed: remove it, or escape it in double quotes"},
		"LateMergeKey": {
			ours + "base: &base {spec: {}}\nspec: {}\n<<: *base\n",
			`3: cannot add to "spec": YAML readers disagree on whether the merge key below it overrides it: put << first`,
		},
		"BrokenNeighbourAbove": {"kind: Secret\ntoken: <a: hunter2>\n---\n" + ours, "2: " + colon},
		"BrokenNeighbourBelow": {ours + "---\nkind: Secret\ntoken: <a: hunter2>\n", "4: " + colon},

		"Deep":             {ours + "a: " + nested(200, ""), "2: " + deep},
		"DeepJSON":         {`{"apiVersion": "pulumi.com/v1", "a": ` + nested(1<<20, "") + "}", "1: " + deep},
		"DeepBlock":        {ours + "a:\n" + strings.Repeat("- ", 1<<20), "3: " + deep},
		"DeepByAliases":    {ours + "a: &a " + nested(100, "") + "\nb: " + nested(100, "*a"), "3: " + deep},
		"AliasBomb":        {ours + aliasBomb(), "1: " + many},
		"LongAliases":      {ours + "a: &a " + huge[:1<<20] + "\nb: [*a, *a, *a, *a, *a, *a, *a, *a]", "3: alias expansion is over the limit of 8 MiB"},
		"ManyValues":       {ours + "a: [" + ones(200_000) + "]", "1: " + many},
		"ManyOnceAddedTo":  {ours + "a: [" + ones(200_000-4) + "]", "1: cannot add to this document: with the additions, " + many},
		"ManyInAnItem":     {"kind: List\nitems:\n- " + ours + "- a: [" + ones(200_000) + "]", "4: " + many},
		"LargeDocument":    {"a: 1\n---\n" + ours + "a: " + huge, "3: " + large},
		"LargeJSON":        {`{"apiVersion": "pulumi.com/v1", "a": "` + huge + `"}`, "1: " + large},
		"LargeItem":        {"kind: List\nitems:\n- " + ours + "- " + ours + "  a: " + huge, "4: " + large},
		"LargeOnceAddedTo": {ours + "a: " + huge[len(ours)+5:], "1: cannot add to this document: with the additions, " + large},
		"LargeFile":        {ours + strings.Repeat("---\n", 16<<20), " the file is larger than the limit of 64 MiB: split it"},
		"CutUTF16":         {utf16Text(ours, false)[:2*len(ours)-1], " the file starts as UTF-16LE (Ignore BOM) but is not valid in that encoding: save it as UTF-8"},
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
		"Depth":  ours + "a: " + nested(199, "") + "\n",
		"Values": ours + "a: [" + ones(200_000-6) + "]\n",
		"Size":   ours + "a: " + strings.Repeat("x", 4<<20-100) + "\n",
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
	misread := "f.yaml:1: cannot add to this document: " + splice.ErrMisread.Error()
	cases := map[string]struct {
		text string
		plan fixedPlan
		want string
	}{
		"Error":     {plan: fixedPlan{err: errors.New("as it is")}, want: "as it is"},
		"NoParent":  {plan: fixedPlan{edits: []object.Edit{{Parent: object.NewPath("a"), Key: "b", Value: one}}}, want: `f.yaml:1: cannot add under "a": there is no such place`},
		"Overwrite": {plan: fixedPlan{edits: []object.Edit{{Key: "apiVersion", Value: one}}}, want: `f.yaml:1: cannot add "apiVersion": there is a value in the way`},
		// The next two show that the result is parsed again.
		"ReadsDifferently": {plan: fixedPlan{edits: []object.Edit{{Key: "a", Value: object.NewScalar(object.Number, "010")}}}, want: misread},
		"KubernetesRefuses": {
			text: "a: 1 # \u2028b: 2\u2028\n", want: misread,
			plan: fixedPlan{edits: []object.Edit{{Key: "c", Value: object.NewScalar(object.Number, ".inf")}}},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := manifesttest.Rewrite("f.yaml", []byte(ours+tc.text), tc.plan)
			if diff := cmp.Diff(tc.want, errorText(err)); diff != "" {
				t.Errorf("Rewrite() error: -want, +got:\n%s", diff)
			}
		})
	}
}
