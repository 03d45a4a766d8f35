package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/upstream"
)

// upstreamObjects returns the objects of the other projects' own manifests.
func upstreamObjects(t *testing.T) map[string][]map[string]any {
	paths := upstream.Files(t, "manifests/*/*.yaml")
	objects := map[string][]map[string]any{}
	for _, path := range paths {
		for _, document := range regexp.MustCompile(`(?m)^---.*$`).Split(string(must(os.ReadFile(path))), -1) {
			var obj map[string]any
			if yaml.Unmarshal([]byte(document), &obj) == nil && obj != nil {
				objects[filepath.Base(path)] = append(objects[filepath.Base(path)], obj)
			}
		}
	}
	return objects
}

func TestUpstreamManifests(t *testing.T) {
	hosts, seen := allHosts(t), map[any]int{}
	for file, objects := range upstreamObjects(t) {
		for _, obj := range objects {
			seen[obj["kind"]]++
			for _, h := range hosts {
				got, err := h.run(t, "", obj)
				if err != nil || got.warned {
					t.Fatalf("%s in %s: %v %s", h.name, file, err, got.messages)
				}
				if err := checkKept("", obj, got.object); err != nil {
					t.Errorf("%s in %s: %v", h.name, file, err)
				}
				checkUpstream(t, h.name+" in "+file, obj, got)
			}
		}
	}
	if seen["Stack"] < 10 || seen["Workspace"] < 1 || seen["DevWorkspace"] < 8 {
		t.Errorf("too few objects were read: %v", seen)
	}
}

func checkUpstream(t *testing.T, where string, obj map[string]any, got output) {
	switch obj["kind"] {
	case "Stack", "Workspace":
		const sizes = "4Gi 8Gi 6Gi"
		if added := strings.Join(addedLeaves(obj, got.object), " "); added != sizes {
			t.Errorf("%s: want only %s added, got %s", where, sizes, added)
		}
	case "DevWorkspace":
		if added := addedLeaves(obj, got.object); !cmp.Equal(added, []string{"4Gi"}) && (added != nil || got.messages == "") {
			t.Errorf("%s: want a request added or a reason given, got %v and %q", where, added, got.messages)
		}
	default:
		if diff := cmp.Diff(obj, got.object); diff != "" {
			t.Errorf("%s: another kind was changed:\n%s", where, diff)
		}
	}
}

// addedLeaves returns the new values other than names: requests, limits, then volumes.
func addedLeaves(before, after any) []string {
	var added []string
	switch after := after.(type) {
	case map[string]any:
		own, _ := before.(map[string]any)
		ordered := []string{"requests", "limits", "containers", "volumes"}
		for _, key := range ordered {
			added = append(added, addedLeaves(own[key], after[key])...)
		}
		for key := range after {
			if key != "name" && !slices.Contains(ordered, key) {
				added = append(added, addedLeaves(own[key], after[key])...)
			}
		}
	case []any:
		own, _ := before.([]any)
		own = append(slices.Clone(own), make([]any, len(after))...)
		for i := range after {
			added = append(added, addedLeaves(own[i], after[i])...)
		}
	default:
		if before != after {
			added = append(added, fmt.Sprint(after))
		}
	}
	return added
}
