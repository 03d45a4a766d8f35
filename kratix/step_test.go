package kratix

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

const (
	stack     = "# generated\napiVersion: pulumi.com/v1\nkind: Stack\nmetadata: {name: a}\nspec:\n  stack: dev\n"
	decorated = "# generated\napiVersion: pulumi.com/v1\nkind: Stack\nmetadata: {name: a, annotations: {" + record.Annotation + ": " + quotedRecord + `}}
spec:
  stack: dev
  workspaceTemplate:
    spec:
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              requests:
                ephemeral-storage: 4Gi
              limits:
                ephemeral-storage: 8Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 6Gi
`
	quotedRecord = `'{"v":1,"spec":"93990a8db753029fb15f75a5557dfad7","by":"kratix","noNamespace":true,"added":[` +
		inPod + `"containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],` +
		inPod + `"containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],` +
		inPod + `"volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'`
	inPod     = `["spec","workspaceTemplate","spec","podTemplate","spec",`
	ourStatus = `workspaceDefaults:
  diskRequested: 4Gi
  held: 0
  holds: []
  message: 1 workspace requesting 4Gi of disk
  notes: []
  pipelines:
    default:
      diskRequested: 4Gi
      held: 0
      holds: []
      message: 1 workspace requesting 4Gi of disk
      notes: []
      warnings: []
      workspaces: 1
  version: 2
  warnings: []
  workspaces: 1
`
)

type tree map[string]string

func (files tree) write(t *testing.T) (root string) {
	root = t.TempDir()
	for _, dir := range []string{"output/sub", "metadata"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func readTree(t *testing.T, root string) tree {
	files := tree{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(root, name))
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestRun(t *testing.T) {
	const path, status = "output/sub/stack.yaml", "metadata/status.yaml"
	badPolicy := new("kind: Other")
	for reason, c := range map[string]struct {
		step         Step
		before       tree
		changes      tree
		log, failure string
	}{
		"Stacks are decorated at any depth, and other files pass.": {
			before:  tree{path: stack, "output/README.md": "pulumi.com/v1: [", "output/values.yaml": "a: {{ b }}\n\tc", "metadata/workflow-control.yaml": "a: b"},
			changes: tree{path: decorated, status: ourStatus}, log: "1 workspace requesting 4Gi",
		},
		"What others wrote in the status stays.": {
			before:  tree{path: stack, status: "# theirs\nmessage: 'hi'\nport: 0755\nworkspaceDefaults: {stale: true}\nlast: on\n"},
			changes: tree{path: decorated, status: "# theirs\nmessage: 'hi'\nport: 0755\n" + ourStatus + "last: on\n"},
		},
		"A folded scalar and a null in braces stay as they are.": {
			before:  tree{path: stack, status: "message: >\n  Run:\n    cmd\nb: {c: }\n"},
			changes: tree{path: decorated, status: "message: >\n  Run:\n    cmd\nb: {c: }\n" + ourStatus},
		},
		"An alias of our key keeps its value.": {before: tree{path: stack, status: "workspaceDefaults: &w {a: 1}\nother: *w\n"}, changes: tree{path: decorated, status: "other:\n  a: 1\n" + ourStatus}},
		"So does a status in JSON.":            {before: tree{path: stack, status: `{"a": null}` + "\n"}, changes: tree{path: decorated, status: "a: null\n" + ourStatus}},
		"So does a last line with no newline.": {before: tree{path: stack, status: "a: |\n  b"}, changes: tree{path: decorated, status: "a: b\n" + ourStatus}},
		"A suspended pipeline may have no output yet.": {
			step: Step{WorkflowType: "promise"}, before: tree{"metadata/workflow-control.yaml": "retryAfter: 1m"}, log: "suspended or will retry",
		},
		"A missing request writes nothing.":   {step: Step{InputDir: "nowhere"}, before: tree{path: stack}, failure: "--input-dir"},
		"An empty status is no fault.":        {before: tree{path: stack, status: "---\n"}, changes: tree{path: decorated, status: ourStatus}},
		"A Promise's status takes no key.":    {step: Step{WorkflowType: "promise"}, before: tree{path: stack}, changes: tree{path: decorated}},
		"A delete is left alone, regardless.": {step: Step{Action: "delete", PolicyInline: badPolicy}, before: tree{path: stack}, log: "nothing to do"},
		"No workspace is a hint, not a failure.": {
			step: Step{WorkflowType: "promise"}, before: tree{"output/a.yaml": "kind: Other"}, log: "this step may be in the wrong place",
		},
		"A bad policy writes nothing.":    {step: Step{PolicyInline: badPolicy}, before: tree{path: stack}, failure: "--policy-inline: invalid policy"},
		"A bad manifest writes nothing.":  {before: tree{"output/a.yaml": stack, path: stack + "  a: [\n"}, failure: "stack.yaml:"},
		"A bad status writes nothing.":    {before: tree{path: stack, status: "a: ["}, failure: "status.yaml: yaml: line 1"},
		"A status is a map.":              {before: tree{path: stack, status: "- a"}, failure: "status.yaml:1: it is not a map"},
		"A second status is not dropped.": {before: tree{path: stack, status: "a: b\n---\n---\nc: d\n"}, failure: "more than one document"},
	} {
		t.Run(reason, func(t *testing.T) {
			root := c.before.write(t)
			c.step.OutputDir, c.step.MetadataDir = filepath.Join(root, "output"), filepath.Join(root, "metadata")
			want := readTree(t, root)
			maps.Copy(want, c.changes)
			// Kratix restarts a pipeline over its own output.
			for range 2 {
				var log strings.Builder
				err := c.step.Run(&log)
				if (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) || !strings.Contains(log.String(), c.log) {
					t.Errorf("got error %v and log %q", err, &log)
				}
				if diff := cmp.Diff(want, readTree(t, root)); diff != "" {
					t.Errorf("-want, +got:\n%s", diff)
				}
			}
		})
	}
}
