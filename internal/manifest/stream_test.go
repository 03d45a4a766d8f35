package manifest_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
	"github.com/workspace-defaults/function-workspace-defaults/test/upstream"
)

func TestWhatThePlannerHears(t *testing.T) {
	const sops = "sops: {mac: x}\n"
	text := "# 1\n\n" + ours +
		"--- # 4\nkind: Secret\n" + sops +
		"---\n" + ours + sops +
		"---\nkind: List\nitems:\n- " + ours + "  " + sops + "- " + ours +
		"---\nspec: {}\n" + ours
	p := manifesttest.NewPlanner("a: 1")
	got, err := manifesttest.Rewrite("f.yaml", []byte(text), p)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.NewReplacer("--- # 4", "a: 1\n--- # 4", "---\nspec", "  a: 1\n---\nspec").Replace(text) + "a: 1\n"
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("Rewrite(): -want, +got:\n%s", diff)
	}
	if diff := cmp.Diff([]string{"f.yaml:3", "f.yaml:11", "f.yaml:15", "f.yaml:17"}, p.Seen); diff != "" {
		t.Errorf("planned documents: -want, +got:\n%s", diff)
	}
	const warning = "a SOPS-encrypted document is left alone, as an edit would break its checksum: decorate it before it is encrypted"
	if diff := cmp.Diff([]string{"f.yaml:8: " + warning, "f.yaml:13: " + warning}, p.Warnings); diff != "" {
		t.Errorf("warnings: -want, +got:\n%s", diff)
	}
}

// The stand-in answers other people's documents with edits and an error.
func TestOtherDocumentsAreShownButNotChanged(t *testing.T) {
	const text = "kind: Composition\n---\n# empty\n---\nb: {{ .broken }}\n---\nb: 1\nb: 2\n---\n- a list\n"
	p := manifesttest.NewPlanner("a: 1")
	got, err := manifesttest.Rewrite("f.yaml", []byte(text), p)
	if err != nil || string(got) != text {
		t.Errorf("Rewrite() = %q, %v; want it unchanged", got, err)
	}
	if diff := cmp.Diff([]string{"f.yaml:1", "f.yaml:7", "f.yaml:10"}, p.Others); diff != "" {
		t.Errorf("planned documents: -want, +got:\n%s", diff)
	}
}

func TestWhollyEncrypted(t *testing.T) {
	// These are as long as "v1" and "pulumi.com/v1".
	const text = `apiVersion: ENC[AES256_GCM,data:AAA=,iv:AA==,tag:AA==,type:str]
sops: {mac: x}
---
apiVersion: ENC[AES256_GCM,data:AAAAAAAAAAAAAAAAAA==,iv:AA==,tag:AA==,type:str]
sops: {mac: x}
`
	p := manifesttest.NewPlanner("a: 1")
	got, err := manifesttest.Rewrite("f.yaml", []byte(text), p)
	if err != nil || string(got) != text || len(p.Warnings) != 1 || !strings.HasPrefix(p.Warnings[0], "f.yaml:4: a SOPS-encrypted") {
		t.Errorf("Rewrite() = %q, %v, with warnings %q; want it unchanged, with a warning for the second", got, err, p.Warnings)
	}
}

// The limit on a document does not apply to a List.
func TestHugeList(t *testing.T) {
	pad := strings.Repeat("x", 1000)
	cases := map[string]struct{ head, before, after, tail string }{
		"Block":   {"items:\n", "- " + ours + "  s:\n    p: %s\n", "- " + ours + "  s:\n    p: %s\n    a: 1\n", "kind: List\n"},
		"Aliases": {"v: &v pulumi.com/v1\nitems:\n", "- apiVersion: *v\n  s: {p: %s}\n", "- apiVersion: *v\n  s: {p: %s, a: 1}\n", "kind: List\n"},
		"JSON":    {`{"items":[`, `{"apiVersion":"pulumi.com/v1","s":{"p":"%s"}},`, `{"apiVersion":"pulumi.com/v1","s":{"p":"%s","a":1}},`, `{}],"kind":"List"}`},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			list := func(item string) string { return tc.head + strings.Repeat(fmt.Sprintf(item, pad), 5000) + tc.tail }
			got := rewrite(t, list(tc.before), "s.a: 1")
			if got != list(tc.after) {
				t.Errorf("Rewrite() starts with %q", got[:1200])
			}
		})
	}
}

func TestJoin(t *testing.T) {
	const json, decoratedJSON = `{"apiVersion":"pulumi.com/v1"}`, `{"apiVersion":"pulumi.com/v1","a":1}`
	const yaml = ours + "a: 1\n"
	cases := map[string]struct {
		reason  string
		files   []string
		want    string
		objects int
	}{
		"YAML":      {"A marker goes between files that lack one.", []string{ours, "", "b: 2", "---\n" + ours}, yaml + "---\nb: 2\n---\n" + yaml, 3},
		"JSON":      {"JSON stays JSON.", []string{json + "\n" + json, "\ufeff{}"}, decoratedJSON + "\n" + decoratedJSON + "\n{}\n", 3},
		"Mixed":     {"Among YAML, each JSON value needs a marker.", []string{json + "{}\n{}", ours}, "---\n" + decoratedJSON + "\n---\n{}\n---\n{}\n---\n" + yaml, 4},
		"Comment":   {"With a comment it is no longer JSON.", []string{json + " # c\n", "{}"}, "---\n" + decoratedJSON + " # c\n---\n{}\n", 2},
		"Encodings": {"A stream has one encoding.", []string{"\ufeff" + ours, utf16Text("\ufeff"+ours, false), utf16Text("\ufeffb: 2\n", true)}, yaml + "---\n" + yaml + "---\nb: 2\n", 3},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var files []*manifest.File
			for _, text := range tc.files {
				f, err := manifest.Decorate("f", text, manifesttest.NewPlanner("a: 1"))
				if err != nil {
					t.Fatal(err)
				}
				files = append(files, f)
			}
			var got strings.Builder
			if err := manifest.Join(&got, files); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, got.String()); diff != "" {
				t.Errorf("%s\nJoin(): -want, +got:\n%s", tc.reason, diff)
			}
			if objects, err := kubectlReads(got.String()); err != nil || len(objects) != tc.objects {
				t.Errorf("kubectl reads %d objects, error %v; want %d", len(objects), err, tc.objects)
			}
		})
	}
}

// TestUpstreamFiles edits other projects' manifests and CRDs at random.
func TestUpstreamFiles(t *testing.T) {
	for _, path := range append(upstream.Files(t, "manifests/*/*.yaml"), upstream.Files(t, "crds/*.yaml")...) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// Make each document ours, so that it is parsed, edited and compared.
		text := strings.ReplaceAll("\n"+string(data), "\napiVersion: ", "\n"+ours+"was: ")
		_, want := kubectlReads(text)
		_, err = manifesttest.Rewrite(path, []byte(text), manifesttest.NewPlanner("a: 1"))
		if (err == nil) != (want == nil) && !strings.Contains(errorText(err), `:181: duplicate key "patches"`) {
			t.Errorf("Rewrite(%s) error = %v, but kubectl's is %v", path, err, want)
		}
		checkEdits(t, text, 1)
	}
}
