package manifest_test

import "testing"

var flowCases = map[string]diffCase{
	"OneLine": {"Only the entry that changes is printed anew.", `{a.x: {u: "a:b", l: [1, 2]}, b.+: 4Gi, l.0.b.x: 1}`, `
		-a: { b: 'q' } # why
		+a: {b: 'q', x: {u: 'a:b', l: [1, 2]}} # why

		 same: { b: 1 }
		-b: [1, ]
		+b: [1, 4Gi]
		 l:
		-- b: {c: 010}
		+- b: {c: 010, x: 1}
		   d:   1`},
	"Gaps": {"Nulls and empty collections are filled, or stay what they are.", `{a.b.x: 1, a.c: 2, a.d: 3, a.e.+: 4, a.g: 5}`, `
		-a: {b: {}, c: , d, e: ~, f: }
		+a: {b: {x: 1}, c: 2, d: 3, e: [4], f: null, g: 5}`},
	"Pair": {"A map without braces needs them to grow.", `a.0.c: 2`, `
		-a: [b: 1]
		+a: [{b: 1, c: 2}]`},
	"SeveralLines": {"They become block style, with their comments.", `a.x: {z: 1}`, `
		-a: {
		+a:
		   # about b
		-  b: 1, # why
		+  b: 1 # why
		-}
		+  x:
		+    z: 1
		 c:   1`},
}

func TestFlowStyle(t *testing.T) { runDiffs(t, ours, flowCases) }

var jsonCases = map[string]diffCase{
	"Indented": {"Key order, indentation and numbers are kept.", `{spec.x: {l: [a, {}], "n": 12345678901234567890123}, m.a: "<\N\n"}`, `
		 {
		     "spec": {
		         "z": 12345678901234567890123,
		-        "a": 1.0e0
		+        "a": 1.0e0,
		+        "x": {
		+            "l": [
		+                "a",
		+                {}
		+            ],
		+            "n": 12345678901234567890123
		+        }
		     },
		-    "m": null,
		+    "m": {
		+        "a": "<\u0085\n"
		+    },
		-    "apiVersion": "pulumi.com\/v1",
		+    "apiVersion": "pulumi.com/v1",
		-    "emoji": "\ud83d\ude00"
		+    "emoji": "😀"
		 }`},
	"Tabs": {"JSON may be indented with tabs.", `s.a: 1`, `
		 {
		 	"apiVersion": "pulumi.com/v1",
		-	"s": {}
		+	"s": {
		+		"a": 1
		+	}
		 }`},
	"Concatenated": {"Each value is a document, on its own line or not.", `s: {a: 1, b: [2, 3]}`, `
		-{"apiVersion":"pulumi.com/v1"}{"kind": "Secret"}
		+{"apiVersion":"pulumi.com/v1","s":{"a":1,"b":[2,3]}}{"kind": "Secret"}
		-{"apiVersion": "pulumi.com/v1"}
		+{"apiVersion":"pulumi.com/v1","s":{"a":1,"b":[2,3]}}`},
	"InAStream": {"JSON may be one document among YAML.", `a: b`, `
		 --- # JSON
		-{"apiVersion": "pulumi.com/v1"} # why
		+{"apiVersion":"pulumi.com/v1","a":"b"} # why
		 ---
		 apiVersion: pulumi.com/v1
		+a: b`},
	"NotQuite": {"kubectl takes comments and trailing commas as YAML.", `a: b`, `
		-{
		-  # why
		+# why
		-  "apiVersion": "pulumi.com/v1",
		+"apiVersion": "pulumi.com/v1"
		+a: b
		-}`},
	"OnTheMarkersLine": {"The marker stays.", `a: b`, `
		 kind: Secret
		---- {apiVersion: pulumi.com/v1}
		+---
		+apiVersion: pulumi.com/v1
		+a: b`},
}

func TestJSON(t *testing.T) { runDiffs(t, "", jsonCases) }
