package planner

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// readPatches returns the fields of an Object's manifest that provider-kubernetes
// will set after we have run.
func readPatches(references object.Node) ([]object.Path, error) {
	if object.Absent(references) {
		return nil, nil
	}
	var patches []object.Path
	list := object.Read(references)
	for i, reference := range list.Items() {
		if !reference.Field("patchesFrom").Present() {
			continue
		}
		patch := parseFieldPath(cmp.Or(reference.Field("toFieldPath").Text(), reference.Field("patchesFrom", "fieldPath").Text()))
		if len(patch) == 0 {
			return nil, fmt.Errorf("spec.references[%d] of its Object has no valid field path", i)
		}
		patches = append(patches, patch)
	}
	if list.Err() != nil {
		return nil, errors.New("spec.references of its Object is not a list of references")
	}
	return patches, nil
}

var fieldPathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// parseFieldPath reads Crossplane's a.b[0][c.d] form. Crossplane's own parser
// would bring a Kubernetes client into the imports of package defaults.
func parseFieldPath(text string) object.Path {
	var path object.Path
	for _, step := range fieldPathStep.FindAllString(text, -1) {
		key := strings.Trim(step, `[]'"`)
		index, err := strconv.ParseUint(strings.Trim(step, "[]"), 10, 31)
		if err == nil && step[0] == '[' {
			path = append(path, object.Step{InList: true, Index: int(index)})
		} else {
			path = append(path, object.Step{Key: key})
		}
	}
	return path
}

// isPatched reports whether a reference sets the field, or something around it.
func (t Target) isPatched(field object.Path) bool {
	return slices.ContainsFunc(t.patches, field.HasPrefix)
}

// patchesOfManifest passes the patches that an outer Object makes to this
// Object on to its manifest. An empty path stands for the whole manifest.
func (t Target) patchesOfManifest() []object.Path {
	var patches []object.Path
	for _, patch := range t.patches {
		switch {
		case patch.HasPrefix(manifestPath):
			patches = append(patches, patch[len(manifestPath):])
		case manifestPath.HasPrefix(patch), patch.HasPrefix(object.NewPath("spec", "references")):
			patches = append(patches, object.Path{})
		}
	}
	return patches
}

// dependsOn reports whether the plan rests on a field that a reference patches.
// To find out, it plans again with a tripwire on the field. planErr is the first plan's error.
func (t Target) dependsOn(patch object.Path, p *policy.Policy, planErr error) bool {
	// Such a patch would replace our record.
	if record.Path.HasPrefix(patch) {
		return true
	}
	probed, wire := withTripwire(t.Object, patch)
	_, err := t.applyRules(probed, p, nil)
	return wire.tripped || err != nil && planErr == nil
}

// tripwire stands for a value that the provider will patch. It notes whether
// any rule looks at it.
type tripwire struct {
	object.Node
	tripped bool
}

func (w *tripwire) Kind() object.Kind {
	w.tripped = true
	return object.Null
}

// withTripwire returns a view of obj with a tripwire at the patched field.
func withTripwire(obj object.Node, patch object.Path) (object.Node, *tripwire) {
	// A patch past the end of a list lands on the entries that we append, so
	// the whole list counts as patched.
	for i, step := range patch {
		if i > 0 && step.InList && patch[:i+1].Find(obj) == nil {
			patch = patch[:i]
			break
		}
	}
	wire := &tripwire{Node: object.NewMap()}
	return object.Replaced(obj, patch, wire), wire
}
