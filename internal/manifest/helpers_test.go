package manifest_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/manifesttest"
)

const ours = "apiVersion: pulumi.com/v1\n"

// diffCase gives its input and output as one diff: after the tabs, each line
// starts with a space, "-" or "+".
type diffCase struct {
	reason, add, diff string
}

func (c diffCase) texts() (before, after string) {
	for line := range strings.Lines(strings.TrimPrefix(c.diff, "\n")) {
		line = strings.TrimLeft(line, "\t")
		if !strings.HasSuffix(line, "\n") {
			line += "\n"
		}
		mark, text := line[0], line[min(1, len(line)-1):]
		if mark != '+' {
			before += text
		}
		if mark != '-' {
			after += text
		}
	}
	return before, after
}

// runDiffs checks each case, after head, with both kinds of line end.
func runDiffs(t *testing.T, head string, cases map[string]diffCase) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			before, after := tc.texts()
			for _, newline := range []string{"\n", "\r\n"} {
				got := rewrite(t, strings.ReplaceAll(head+before, "\n", newline), tc.add)
				if diff := cmp.Diff(strings.ReplaceAll(head+after, "\n", newline), got); diff != "" {
					t.Errorf("%s\nRewrite() with %q line ends: -want, +got:\n%s", tc.reason, newline, diff)
				}
			}
		})
	}
}

func rewrite(t *testing.T, text, add string) string {
	t.Helper()
	got, err := manifesttest.Rewrite("f.yaml", []byte(text), manifesttest.NewPlanner(add))
	if err != nil {
		t.Fatalf("Rewrite(%q): %v", text, err)
	}
	return string(got)
}

// kubectlReads returns the objects of a stream, by the decoder that kubectl uses.
func kubectlReads(text string) ([]any, error) {
	var objects []any
	decoder := kyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if value != nil {
			objects = append(objects, value)
		}
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
