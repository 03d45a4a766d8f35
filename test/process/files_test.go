package process

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func TestLargeEncryptedFilesGetTheirWarning(t *testing.T) {
	t.Parallel()
	const secret = "ENC[AES256_GCM,data:%s,iv:AA==,tag:AA==,type:str]"
	for name, size := range map[string]int{"Parsed": 2 << 20, "TooLargeToParse": 5 << 20, "TooLargeToLoad": 65 << 20} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			text := fmt.Sprintf("apiVersion: "+secret+"\nspec: "+secret+"\nsops: {mac: x}\n", strings.Repeat("A", 20), strings.Repeat("A", size))
			tools.WriteFile(t, filepath.Join(dir, "s.yaml"), []byte(text))
			got := execute(t, dir, "", "decorate", "-w", ".")
			if got.code != 0 || strings.Count(got.stderr, "warning: s.yaml:1: a SOPS-encrypted") != 1 {
				t.Errorf("want one warning and success, got %+v", got)
			}
		})
	}
}

// Each of these would be an error in a file with one of our objects.
func TestOtherPeoplesFilesPass(t *testing.T) {
	t.Parallel()
	const nested = "apiVersion: example.org/v1\nkind: Wrapper\nspec:\n  inner: {apiVersion: pulumi.com/v1, kind: Stack, spec: {stack: a}}\n"
	const text = nested + "status: 1\nstatus: 2\n---\nbroken: {{ .x }}\n"
	got := execute(t, t.TempDir(), text, "decorate")
	if got.code != 0 || got.stdout != text || !strings.Contains(got.stderr, "nested inside this Wrapper") {
		t.Errorf("want it unchanged, with a warning; got %+v", got)
	}
}

func TestABrokenNeighbourStopsAWrappedStack(t *testing.T) {
	t.Parallel()
	const inner = "{apiVersion: pulumi.com/v1, kind: Stack, spec: {stack: a}}"
	for _, holder := range []string{
		"{apiVersion: v1, kind: List, items: [" + inner + "]}",
		"{apiVersion: kubernetes.crossplane.io/v1alpha2, kind: Object, spec: {forProvider: {manifest: " + inner + "}}}",
	} {
		got := execute(t, t.TempDir(), holder+"\n---\nbroken: {{ .x }}\n", "decorate")
		if got.code != 1 || !strings.Contains(got.stderr, "<stdin>:3: an unrendered template") {
			t.Errorf("%s: want an error for line 3, got %+v", holder, got)
		}
	}
}

func TestAMistypedKindGetsOneWarning(t *testing.T) {
	t.Parallel()
	const workspace = "{apiVersion: workspace.devfile.io/v1alpha2, kind: Devworkspace}"
	for text, want := range map[string]int{
		workspace: 1,
		"{apiVersion: v1, kind: List, items: [" + workspace + "]}": 1,
		"{apiVersion: pulumi.com/v1, kind: STACK}":                 1,
		"{apiVersion: pulumi.com/v1, kind: ' Stack.'}":             1,
		"{apiVersion: pulumi.com/v1, kind: Ｓｔａｃｋ}":                 1,
		"{apiVersion: pulumi.com/v1, kind: Program}":               0,
		"{apiVersion: example.org/v1, kind: stack}":                0,
	} {
		got := execute(t, t.TempDir(), text, "decorate")
		if got.code != 0 || got.stdout != text || strings.Count(got.stderr, "kind is mistyped") != want {
			t.Errorf("%s: want it unchanged, with %d warnings; got %+v", text, want, got)
		}
	}
}
