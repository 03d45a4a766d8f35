package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
)

const (
	stack     = "apiVersion: pulumi.com/v1\n"
	decorated = stack + "a: 1\n"
	broken    = stack + "a: [\n"
	unclosed  = "invalid YAML or JSON: did not find expected node content"
)

// tree maps paths to content, or to "-> target" for a link.
type tree map[string]string

func planner() *manifesttest.Planner { return manifesttest.NewPlanner("a: 1") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// enter makes the files in a new working directory.
func enter(t *testing.T, files tree) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range files {
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		target, ok := strings.CutPrefix(content, "-> ")
		if ok {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
}

func expect(t *testing.T, want tree) {
	t.Helper()
	got := tree{}
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Type().IsRegular():
			var data []byte
			data, err = os.ReadFile(path)
			got[path] = string(data)
		case entry.Type() == fs.ModeSymlink:
			var target string
			target, err = os.Readlink(path)
			got[path] = "-> " + target
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files: -want, +got:\n%s", diff)
	}
}

func TestPrintAndVisit(t *testing.T) {
	files := tree{"d/b.YML": stack, "d/a/x.yaml": "b: 2", "d/notes.txt": stack, "d/z.json": "-> b.YML", "bad.yaml": broken}
	cases := map[string]struct {
		reason    string
		paths     []string
		want, err string
		seen      []string
	}{
		"NoPath":    {reason: "No path means stdin.", want: decorated, seen: []string{"<stdin>:1"}},
		"Directory": {reason: "Manifests are read in order, each once.", paths: []string{"d", "./d/b.YML"}, want: "b: 2\n---\n" + decorated, seen: []string{"d/b.YML:1"}},
		"Named": {
			reason: "A named file needs no extension.", paths: []string{"d/notes.txt", "-", "-"},
			want: decorated + "---\n" + decorated, seen: []string{"d/notes.txt:1", "<stdin>:1"},
		},
		"Missing": {reason: "Paths are checked first.", paths: []string{"d", "no.yaml"}, err: "cannot read no.yaml: no such file or directory"},
		"Broken": {
			reason: "Nothing is printed if anything fails.", paths: []string{"-", "bad.yaml"},
			err: "bad.yaml:2: " + unclosed, seen: []string{"<stdin>:1"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			enter(t, files)
			var out strings.Builder
			printer, visitor := planner(), planner()
			printErr := Print(tc.paths, strings.NewReader(stack), &out, printer)
			visitErr := Visit(tc.paths, strings.NewReader(stack), visitor)
			want := []any{tc.want, tc.err, tc.err, tc.seen, tc.seen}
			if diff := cmp.Diff(want, []any{out.String(), errorText(printErr), errorText(visitErr), printer.Seen, visitor.Seen}); diff != "" {
				t.Errorf("%s\noutput, errors and planned documents: -want, +got:\n%s", tc.reason, diff)
			}
			expect(t, files)
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestPrintStreamFailures(t *testing.T) {
	r, closed := io.Pipe()
	must(t, r.Close())
	for want, err := range map[string]error{
		"cannot write the output: io: read/write on closed pipe":         Print(nil, strings.NewReader(stack), closed, planner()),
		"cannot read <stdin>: gone":                                      Print(nil, iotest.ErrReader(errors.New("gone")), io.Discard, planner()),
		"<stdin>: the file is larger than the limit of 64 MiB: split it": Print(nil, endless{}, io.Discard, planner()),
	} {
		if errorText(err) != want {
			t.Errorf("Print() error = %v, want %s", err, want)
		}
	}
}

func TestRewrite(t *testing.T) {
	leftover := func(name string) string { return temporaryPrefix + nameHash(name) + "-KILLED00" + temporarySuffix }
	long := strings.Repeat("x", 250) + ".yaml"
	cases := map[string]struct {
		reason        string
		paths         []string
		before, after tree
		changed       []string
		err           string
		warnings      int
	}{
		"Directory": {
			reason: "Only manifests with something to add change.", paths: []string{"."},
			before:  tree{"a/b/.s.Yaml": stack, "done.yml": decorated, "s.txt": stack, "t.yaml": "{{ x }}", long: stack},
			after:   tree{"a/b/.s.Yaml": decorated, "done.yml": decorated, "s.txt": stack, "t.yaml": "{{ x }}", long: decorated},
			changed: []string{"a/b/.s.Yaml", long},
		},
		"Broken": {
			reason: "Everything is planned before anything is written.", paths: []string{"."},
			before: tree{"a.yaml": stack, "b.yaml": broken}, after: tree{"a.yaml": stack, "b.yaml": broken},
			err: "b.yaml:2: " + unclosed,
		},
		"LeftoversInDirectory": {
			reason: "A restart clears up after a killed run, even with nothing left to do.", paths: []string{"."},
			before: tree{"d/a.yaml": decorated, "d/" + leftover("gone.yaml"): stack}, after: tree{"d/a.yaml": decorated},
		},
		"LeftoversOfFile": {
			reason: "Another file's may belong to a run that is going on.", paths: []string{"a.yaml"},
			before: tree{"a.yaml": stack, leftover("a.yaml"): "", leftover("b.yaml"): ""}, after: tree{"a.yaml": decorated, leftover("b.yaml"): ""},
			changed: []string{"a.yaml"},
		},
		"NamedLink": {
			reason: "The link stays, and its target changes once.", paths: []string{"l", "d/a.yaml", "dl"},
			before: tree{"l": "-> d/a.yaml", "dl": "-> d", "d/a.yaml": stack}, after: tree{"l": "-> d/a.yaml", "dl": "-> d", "d/a.yaml": decorated},
			changed: []string{"l"},
		},
		"FoundLinks": {
			reason: "A link is followed within the directory only, and never to another directory.", paths: []string{"d"},
			before:  tree{"d/in.yaml": "-> s", "d/s": stack, "d/out.yaml": "-> ../o.yaml", "o.yaml": stack, "d/up.yaml": "-> ..", "d/loop.yaml": "-> loop.yaml", "d/no.yaml": "-> x"},
			after:   tree{"d/in.yaml": "-> s", "d/s": decorated, "d/out.yaml": "-> ../o.yaml", "o.yaml": stack, "d/up.yaml": "-> ..", "d/loop.yaml": "-> loop.yaml", "d/no.yaml": "-> x"},
			changed: []string{"d/in.yaml"}, warnings: 1,
		},
		"PatchInDoubt": {
			reason: "A kustomization that does not parse stops nothing, but what it may patch with gets a warning.", paths: []string{"."},
			before:  tree{"kustomization.yaml": "resources: [a.yaml]\npatches: [p.yaml", "a.yaml": stack, "p.yaml": stack},
			after:   tree{"kustomization.yaml": "resources: [a.yaml]\npatches: [p.yaml", "a.yaml": decorated, "p.yaml": stack},
			changed: []string{"a.yaml"}, warnings: 1,
		},
		"PatchFarBelow": {
			reason: "A kustomization counts at any depth of a named directory.", paths: []string{"."},
			before: tree{"a/b/c/d/e/Kustomization": "patches: [../../../../../p.yaml]", "p.yaml": stack},
			after:  tree{"a/b/c/d/e/Kustomization": "patches: [../../../../../p.yaml]", "p.yaml": stack},
		},
		"PatchByLink": {
			reason: "The kustomization is beside the link, and far from its target.", paths: []string{"x/y/l"},
			before: tree{"x/y/Kustomization": "patches: [l]", "x/y/l": "-> ../../a/b/p", "a/b/p": stack},
			after:  tree{"x/y/Kustomization": "patches: [l]", "x/y/l": "-> ../../a/b/p", "a/b/p": stack},
		},
		"Stdin": {reason: "There is no file to replace.", paths: []string{"-"}, after: tree{}, err: "cannot rewrite standard input in place: name a file or a directory"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			enter(t, tc.before)
			p := planner()
			changed, err := Rewrite(tc.paths, p)
			if diff := cmp.Diff([]any{tc.changed, tc.err, tc.warnings}, []any{changed, errorText(err), len(p.Warnings)}); diff != "" {
				t.Errorf("%s\nRewrite() changed, error and warnings: -want, +got:\n%s", tc.reason, diff)
			}
			expect(t, tc.after)
		})
	}
}

// meddler saves b.yaml, as someone's editor might, while it is being planned.
type meddler struct{ *manifesttest.Planner }

func (m meddler) Plan(doc manifest.Document) ([]object.Edit, error) {
	if doc.File == "b.yaml" {
		if err := os.WriteFile(doc.File, []byte("mine"), 0o644); err != nil {
			return nil, err
		}
	}
	return m.Planner.Plan(doc)
}

func TestRewriteLosesNoChange(t *testing.T) {
	enter(t, tree{"a.yaml": stack, "b.yaml": stack})
	_, err := Rewrite([]string{"."}, meddler{planner()})
	if want := "cannot replace b.yaml: it changed while it was being decorated: run again"; errorText(err) != want {
		t.Errorf("Rewrite() error = %v, want %s", err, want)
	}
	expect(t, tree{"a.yaml": stack, "b.yaml": "mine"})
}

func TestLargeFiles(t *testing.T) {
	enter(t, tree{"other/data.json": `{"see": "pulumi.com/v1"}`, "ours.yaml": stack})
	must(t, os.Truncate("other/data.json", manifest.MaxFileSize+1))
	must(t, os.Truncate("ours.yaml", manifest.MaxFileSize+1))

	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	changed, err := Rewrite([]string{"other"}, planner())
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || len(changed) > 0 || allocated > 1<<20 {
		t.Errorf("Rewrite() = %q, %v, having allocated %d bytes; want it to pass the file without loading it", changed, err, allocated)
	}
	if err := Visit([]string{"ours.yaml"}, nil, planner()); errorText(err) != errorText(manifest.TooLarge("ours.yaml")) {
		t.Errorf("Visit() error = %v, want the limit", err)
	}
}

func TestRewriteStaysWithinTheLimit(t *testing.T) {
	const tooLarge = "s.yaml: with the additions, the file would be larger than the limit of 64 MiB: split it"
	added := len(decorated) - len(stack)
	for room, want := range map[int]string{added: "", added - 1: tooLarge} {
		text := stack + "---\n"
		text += strings.Repeat("#", manifest.MaxFileSize-len(text)-room)
		enter(t, tree{"s.yaml": text})
		// The second run reads what the first wrote.
		for range 2 {
			_, err := Rewrite([]string{"."}, planner())
			if errorText(err) != want {
				t.Errorf("Rewrite() with room for %d bytes: error = %v, want %q", room, err, want)
			}
		}
		data, err := os.ReadFile("s.yaml")
		must(t, err)
		if strings.HasPrefix(string(data), decorated) != (want == "") {
			t.Errorf("with room for %d bytes, the file starts with %.40q", room, data)
		}
	}
}

func TestPrintLargeOtherFile(t *testing.T) {
	other := strings.Repeat("- x\n", large)
	enter(t, tree{"a.yaml": stack, "b.yaml": "\ufeff" + other})
	for path, want := range map[string]string{"b.yaml": "\ufeff" + other, ".": decorated + "---\n" + other + "\n"} {
		var out strings.Builder
		must(t, Print([]string{path}, nil, &out, planner()))
		if out.String() != want {
			t.Errorf("Print(%s) wrote %d bytes, starting with %.50q; want %d", path, out.Len(), out.String(), len(want))
		}
	}
}
