package manifest_test

import "testing"

var anchorCases = map[string]diffCase{
	"OwnValues": {"What an alias or a merge key gives is not added again.", `{b.x: 2, c.x: 2, d: 2}`, `
		 a: &a {x: &one 1}
		 b: *a
		 c:
		   <<: *a
		 d: *one`},
	"BesideAMerge": {"A map that merges can simply gain a key.", `b.z: 2`, `
		 a: &a
		   x: 1
		 b:
		   <<: *a
		+  z: 2`},
	"UnusedAnchor": {"With no alias there is nothing to leak into.", `a.z: 2`, `
		 a: &a
		   x: 1
		+  z: 2`},
	"ThroughAlias": {"The alias becomes a copy, and the anchor is left alone.", `{b.z: 2, b.m.z: 3}`, `
		 a: &a
		   x: 1
		   m: {mode: 0755}
		-b: *a # why
		+b: # why
		+  x: 1
		+  m: {mode: 0755, z: 3}
		+  z: 2`},
	"ThroughListAlias": {"So does that of a list.", `b.+: 2`, `
		 a: &a [1]
		-b: *a
		+b: [1, 2]`},
	"Inherited": {"An inherited value is overridden by a copy.", `{b.m.z: 2, b.e: 3}`, `
		 a: &a
		   m: {x: yes}
		   e: null
		 b:
		   <<: *a
		+  m: {x: yes, z: 2}
		+  e: 3`},
	"IntoAnchor": {"Every other use keeps the old value, in a document printed anew.", `a.m.z: 2`, `
		 # about a
		-a: &a
		+a:
		-  m: &m
		+  m:
		     x: 1
		+    z: 2
		-  k: &k 1 # why
		+  k: 1 # why
		-b: *a
		+b:
		+  m:
		+    x: 1
		+  k: 1 # why
		 c:
		-  <<: *m
		+  x: 1
		-d: [*m, *k]
		+d: [{x: 1}, 1]`},
	"IntoBoth": {"Each use gets only its own addition.", `{a.p: 1, b.q: 2}`, `
		-a: &a {}
		+a:
		+  p: 1
		-b: *a
		+b:
		+  q: 2
		-c: *a
		+c: {}`},
	"AnchoredNull": {"A null is a value that aliases share too.", `a: 1`, `
		-a: &a
		+a: 1
		-b: *a
		+b: null`},
	"Redefined": {"An alias refers to the latest anchor of its name.", `a.z: 2`, `
		 a: &a
		   x: 1
		+  z: 2
		 b: &a {x: 3}
		 c: *a`},
	"AliasInAnchor": {"An anchor changes when an alias in it does.", `b.m.z: 2`, `
		-a: &a {x: 1}
		+a: {x: 1}
		-b: &b {m: *a}
		+b: {m: {x: 1, z: 2}}
		-c: *b
		+c: {m: {x: 1}}`},
}

func TestAnchors(t *testing.T) { runDiffs(t, ours, anchorCases) }
