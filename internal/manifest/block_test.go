package manifest_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

var blockCases = map[string]diffCase{
	"AsTyped": {"Nothing that is there is spelled anew.", `spec.new: {list: [{a: 1, b: 2}]}`, `
		 # head

		 spec:   # why
		   timeout: 3600000
		   mode: 0755
		   'quoted':   "yes"

		   folded: >-
		     one
		     two
		   long: a
		     b
		+  new:
		+    list:
		+    - a: 1
		+      b: 2

		 # about status
		 status: {}`},
	"WideIndentation": {"Added lines copy the document's indentation and list style.", `spec.new: {list: [{a: 1, b: [x]}]}`, `
		 spec:
		     envs:
		         - name: a
		+    new:
		+        list:
		+            - a: 1
		+              b:
		+                - x`},
	"NoListToCopy": {"With wide indentation, lists are indented too.", `spec.l: [x]`, `
		 spec:
		     a: 1
		+    l:
		+        - x`},
	"LayoutOfTheFile": {"A document with no list follows those above it.", `l: [x]`, `
		 l:
		   - a
		 ---
		 apiVersion: pulumi.com/v1
		+l:
		+  - x`},
	"SeveralLevels": {"Additions at one place go from the inside out.", `{top: 1, spec.l.+: {b: 2}, spec.l.0.c: 3, spec.d: 4}`, `
		 spec:
		   l:
		   - a: 1
		+    c: 3
		+  - b: 2
		+  d: 4
		+top: 1`},
	"DeeperComments": {"A comment stays with the lines that it is indented under.", `spec.b: "x\ny\n"`, `
		 spec:
		   a:
		     on: true

		     # off: true
		+  b: |
		+    x
		+    y
		   # about the end`},
	"KeptBlankLines": {"The blank lines of |+ are part of its value.", `b: 1`, `
		 a: |+
		   ---
		   # text

		+b: 1`},
	"Nulls": {"Each spelling of null is filled where it stands.", `{a.x: 1, b.x: 1, c: v, d: v, e.+: 1}`, `
		 a:
		+  x: 1
		-b: null # why
		+b: # why
		+  x: 1
		-c: ~
		+c: v
		-d: # why
		+d: v # why
		-e:
		-  Null
		+e:
		+- 1`},
	"Empties": {"An empty map or list becomes a block.", `{a.x: 1, b.+: {x: 1, z: 2}, c.0.x: 1, c.0.z: 2}`, `
		-a: {}
		+a:
		+  x: 1
		-b: [ ]  # why
		+b: # why
		+- x: 1
		+  z: 2
		 c:
		-- {} # why
		+- # why
		+  x: 1
		+  z: 2`},
	"CommentsInTheWay": {"No comment is lost with the value that it is near.", `{a.x: 1, b.x: 1, c.x: 1}`, `
		 # about a
		 a: # why
		-  {}
		+  x: 1
		 # about b
		-b: {}
		+b:
		+  x: 1
		   # y: 2

		 c:
		+  x: 1
		   # y: 2`},
	"AnchoredBlock": {"A block's position is that of its anchor, which is no guide to its indentation.", `a.+: 2`, `
		 a:   &a
		   # why
		   - 1
		+  - 2`},
	"ExplicitKeys": {"kubectl writes long keys with a question mark.", `a.c: 2`, `
		 ? a
		 : b: 1
		+  c: 2`},
	"Values": {"Any tree can be added.", `v: {m: {}, l: [], z: null, f: 1.5, t: true, nested: [[1, 2], "a\n\nb"], odd: " a\nb", "a: b": c}`, `
		+v:
		+  m: {}
		+  l: []
		+  z: null
		+  f: 1.5
		+  t: true
		+  nested:
		+  - - 1
		+    - 2
		+  - |-
		+    a
		+
		+    b
		+  odd: " a\nb"
		+  "a: b": c`},
	"Markers": {"Markers, directives and other documents stay as they are.", `a: 1`, `
		+a: 1
		 ... # end
		 %YAML 1.1
		 --- # empty
		 ---
		 # only a comment
		 ---
		 kind:   Secret
		 ---#tight
		 apiVersion: "auto.pulumi.com/v1alpha1"
		+a: 1
		 ---`},
}

func TestBlockStyle(t *testing.T) { runDiffs(t, ours, blockCases) }

func TestQuoting(t *testing.T) {
	plain := []string{"4Gi", "100m", "0s", "1h30m", "pulumi/pulumi:3.2-nonroot", "/share", "two words", "a.b/c_d"}
	quoted := []string{
		"", "000", "0", "1e3", "0x1F", "0b1", "1_000", ".5", ".inf", "1:30", "2001-12-14", "2001-12-14T21:59:43Z", "10%", "true", "on", "y", "No",
		"null", "~", "<<", "=", "-", "- a", "a: b", "a:", "a #b", " a", "a ", "*a", "&a", "!a", "{a}", "[a]", "@a", "%a", "'a'", "é",
		`a\"\tb`, `a\\b`, `a\tb`, `a\r\nb`, `a\n\n`, `\0`, `\N`, `\L`, `\uFEFF`,
	}
	want := map[string]string{`{\"a\": \"it's\"}`: `'{"a": "it''s"}'`}
	for _, text := range plain {
		want[text] = text
	}
	for _, text := range quoted {
		want[text] = `"` + text + `"`
	}
	for text, spelling := range want {
		if diff := cmp.Diff(ours+"a: "+spelling+"\n", rewrite(t, ours, `a: "`+text+`"`)); diff != "" {
			t.Errorf("Rewrite() adding %q: -want, +got:\n%s", text, diff)
		}
	}
}

func TestNoFinalNewline(t *testing.T) {
	cases := map[string]struct{ reason, text, add, want string }{
		"Scalar":  {"The last line gets one line break.", "a:\n  b: 1", `{a.c: 2, d: 3}`, "a:\n  b: 1\n  c: 2\nd: 3\n"},
		"Null":    {"The last line can be filled.", "a: {} # why", `{a.c: 2, d: 3}`, "a: # why\n  c: 2\nd: 3\n"},
		"Comment": {"A last comment is left as it is.", "a: 1\n# end", `b: 2`, "a: 1\nb: 2\n# end"},
		"BlockScalar": {
			"kubectl ends the last line too, so it reads the same value.",
			"a:\n  b: |\n    text", `{a.c: 2, d: 3}`, "a:\n  b: |\n    text\n  c: 2\nd: 3\n",
		},
		"StrippedBlockScalar": {"With |- the line break makes no difference.", "a: |-\n  text", `b: 2`, "a: |-\n  text\nb: 2\n"},
		"BlockScalarInList":   {"The same holds in a list.", "a:\n- |\n  text", `a.+: 2`, "a:\n- |\n  text\n- 2\n"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(ours+tc.want, rewrite(t, ours+tc.text, tc.add)); diff != "" {
				t.Errorf("%s\nRewrite(): -want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}
