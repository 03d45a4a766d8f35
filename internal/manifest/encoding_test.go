package manifest_test

import (
	stdcmp "cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
)

func utf16Text(text string, bigEndian bool) string {
	var order binary.AppendByteOrder = binary.LittleEndian
	if bigEndian {
		order = binary.BigEndian
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// savedAs holds the ways in which editors and shells save a text.
var savedAs = map[string]func(string) string{
	"Clean":          func(s string) string { return s },
	"CRLF":           crlf,
	"CR":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"ByteOrderMark":  func(s string) string { return "\ufeff" + s },
	"PowerShell":     func(s string) string { return utf16Text("\ufeff"+crlf(s), false) },
	"UTF16BigEndian": func(s string) string { return utf16Text("\ufeff"+s, true) },
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	for _, tc := range []struct{ before, after string }{
		{ours + "a: é😀\n", ours + "a: é😀\nb: \"ü\"\n"},
		{"---\n" + ours, "---\n" + ours + "b: \"ü\"\n"},
		{"{\n \"apiVersion\": \"pulumi.com/v1\"\n}\n", "{\n \"apiVersion\": \"pulumi.com/v1\",\n \"b\": \"ü\"\n}\n"},
	} {
		for name, save := range savedAs {
			// A file that changes keeps its mark and its line ends, but is UTF-8.
			want := stdcmp.Or(map[string]string{"PowerShell": "\ufeff" + crlf(tc.after), "UTF16BigEndian": "\ufeff" + tc.after}[name], save(tc.after))
			if got := rewrite(t, save(tc.before), "b: ü"); got != want {
				t.Errorf("%s: Rewrite() = %q, want %q", name, got, want)
			}
			if got := rewrite(t, save(tc.after), "b: ü"); got != save(tc.after) {
				t.Errorf("%s: with nothing to add, Rewrite() = %q", name, got)
			}
		}
	}
}

func TestMarksOfJoinedFiles(t *testing.T) {
	for _, joint := range []string{"---\n\ufeff", "\ufeff---\n"} {
		if diff := cmp.Diff(ours+"a: 1\n"+joint+ours+"a: 1\n", rewrite(t, ours+joint+ours, "a: 1")); diff != "" {
			t.Errorf("Rewrite(): -want, +got:\n%s", diff)
		}
	}
}

func TestSkim(t *testing.T) {
	const (
		encrypted = "apiVersion: ENC[AES256_GCM,data:AAAAAAAAAAAAAAAAAA==,iv:AA==]\n"
		overLimit = manifest.MaxFileSize + 1
	)
	cases := map[string]struct {
		reason, text string
		size         int64
		load         bool
		warnings     int
	}{
		"Ours":           {reason: "It must not pass, at any size.", text: ours, size: overLimit, load: true},
		"EscapedSlash":   {reason: "Some JSON writers escape it.", text: `{"apiVersion":"pulumi.com\/v1"}`, size: overLimit, load: true},
		"Comment":        {reason: "What is commented out doesn't count.", text: "# " + ours},
		"Others":         {reason: "The planner sees other people's objects too.", text: "apiVersion: v1\n", load: true},
		"HugeOthers":     {reason: "The limit is for our files.", text: "apiVersion: v1\n", size: overLimit},
		"Encrypted":      {reason: "Its documents get their own warnings.", text: encrypted, load: true},
		"HugeEncryption": {reason: "It may hide one of ours.", text: encrypted, size: overLimit, warnings: 1},
	}
	for name, tc := range cases {
		for form, save := range savedAs {
			// The entry crosses the start of the second window, and the end of the first.
			for _, edge := range []int{32000, 32256, 32512} {
				for pad := edge - 60; pad < edge+5; pad += 7 {
					data := save(strings.Repeat("\n", pad) + tc.text + strings.Repeat("\n", 600))
					p := manifesttest.NewPlanner("a: 1")
					f, err := manifest.Skim("f", tc.size, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(data)), nil }, p)
					if err != nil || (f == nil) != tc.load || len(p.Warnings) != tc.warnings {
						t.Fatalf("%s, %s, after %d lines: %s\nSkim(): load %t, error %v, warnings %q", name, form, pad, tc.reason, f == nil, err, p.Warnings)
					}
				}
			}
		}
	}
}

func TestParseAll(t *testing.T) {
	all, err := manifest.ParseAll("p.yaml", []byte("a: 1\n---\n---\n# c\nb:\n- 2\n"))
	if err != nil || len(all) != 2 {
		t.Fatalf("ParseAll() = %v, %v; want two documents", all, err)
	}
	got := []int{all[1].LineOf(all[1].Root.Get("b")), all[1].Line, all[0].LineOf(all[0].Root.Get("a"))}
	if diff := cmp.Diff([]int{6, 5, 1}, got); diff != "" {
		t.Errorf("lines: -want, +got:\n%s", diff)
	}
}

func TestParseOne(t *testing.T) {
	const want = `{"a":{"big":18446744073709551616,"date":"2001-12-14","float":1000,"mode":493,"true":true},"b":{"mode":493}}`
	for _, text := range []string{
		"# policy\n---\n--- # here\nb: &b {mode: 0755}\na:\n  <<: *b\n  on: yes\n  date: 2001-12-14\n  float: 1e3\n  big: 18446744073709551616\n...\n---\n",
		want + "\n",
	} {
		for name, save := range savedAs {
			root, err := manifest.ParseOne("p.yaml", []byte(save(text)))
			if err != nil {
				t.Fatalf("%s: ParseOne(): %v", name, err)
			}
			value := object.ToGo(root).(map[string]any)
			value["a"].(map[string]any)["big"] = json.Number(object.Lookup(root, "a", "big").Text())
			got, _ := json.Marshal(value)
			if string(got) != want {
				t.Errorf("%s: ParseOne() = %s, want %s", name, got, want)
			}
		}
	}
}

func TestParseOneErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "p.yaml:1: expected one document, but it is empty",
		"# comment\n---\n":           "p.yaml:1: expected one document, but it is empty",
		"a: 1\n---\n\nb: 2\n":        "p.yaml:4: expected one document, but a second starts here",
		strings.Repeat("#", 4<<20+1): "p.yaml:1: the document is larger than the limit of 4 MiB",
		"{}\n{}":                     "p.yaml:2: expected one document, but a second starts here",
		"a: 1\na: 2\n":               `p.yaml:2: duplicate key "a": keep one of the two`,
		"a:\n\tb: 1\n":               "p.yaml:2: invalid YAML or JSON: found character that cannot start any token",
	} {
		if _, err := manifest.ParseOne("p.yaml", []byte(text)); errorText(err) != want {
			t.Errorf("ParseOne(%.40q) error = %q, want %q", text, errorText(err), want)
		}
	}
}
