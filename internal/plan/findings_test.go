package plan

import (
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

func TestDocsListEveryCode(t *testing.T) {
	codesIn := func(path, pattern string) map[string]string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		codes := map[string]string{}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			codes[match[1]] = strings.ToLower(match[2])
		}
		return codes
	}
	declared := codesIn("findings.go", `Code\{"(\w+)", (\w+)\}`)
	maps.Copy(declared, codesIn("../audit/model/finding.go", `define\("(\w+)", plan\.(\w+),`))
	documented := codesIn("../../docs/troubleshooting.md", "(?m)^\\| `(\\w+)` \\| (\\w+) \\|")
	if diff := cmp.Diff(declared, documented); diff != "" || declared[Unreadable.Name] != string(Unreadable.Severity) {
		t.Errorf("-declared, +documented:\n%s", diff)
	}
}

func TestReportsEachFindingOnce(t *testing.T) {
	p := New(object.NewMap())
	p.Report(ZeroRequest, "a %s", "fault")
	p.Report(HiddenEnv, "a note")
	p.Report(ZeroRequest, "a fault")
	got := [][]string{p.Findings.Messages(Warning), p.Findings.Messages(Note)}
	if diff := cmp.Diff([][]string{{"a fault"}, {"a note"}}, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}
