package policy

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
)

// candidate is a policy in a file, and the line of the object that holds it.
type candidate struct {
	Embedded
	line int
}

// choose returns the one policy that a file's documents hold. It never guesses,
// as the wrong policy would change every workspace.
func choose(path string, docs []manifest.Document) (*Policy, error) {
	var found []candidate
	for _, doc := range docs {
		// A stray --- cuts a policy in two, and the second half must not be lost.
		// A Kratix workflow.yaml has no kind either, but it is a list.
		if object.StringAt(doc.Root, "kind") == "" && doc.Root.Kind() != object.List {
			return nil, fmt.Errorf("%s:%d: this document has no kind; if it is part of the policy, remove the --- before it", path, doc.Line)
		}
		for _, e := range Find(doc.Root) {
			found = append(found, candidate{e, doc.LineOf(e.Holder)})
		}
	}
	inUse, err := followReferences(path, found)
	if err != nil {
		return nil, err
	}
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("%s: found no policy; give a %s, a Composition or Promise that runs this step, or an EnvironmentConfig", path, v1beta1.Kind)
	case len(inUse) == 0:
		return nil, fmt.Errorf("%s: found no policy: no key under data looks like one; give it apiVersion and kind, or add the Composition that names the key to this file", path)
	}
	first := inUse[0]
	for _, c := range inUse {
		switch {
		case c.Err != nil:
			return nil, fmt.Errorf("%s:%d: %s: %w", path, c.line, c, c.Err)
		case c.Elsewhere != "":
			return nil, fmt.Errorf("%s:%d: %s: %s; give that policy instead", path, c.line, c, c.Elsewhere)
		case c.Policy.Difference(first.Policy) != "":
			return nil, fmt.Errorf("%s: found different policies in %s (line %d) and in %s (line %d); give a file with only one", path, first, first.line, c, c.line)
		}
	}
	return first.Policy, nil
}

// followReferences replaces each step that has fromEnvironment with the environment keys
// that it names. If no step names any, every key that looks like a policy counts.
func followReferences(path string, found []candidate) ([]candidate, error) {
	var inUse, markedKeys []candidate
	referred := false
	for _, c := range found {
		switch {
		case c.Unmarked:
		case c.Key != "":
			markedKeys = append(markedKeys, c)
		case c.Policy == nil || c.Policy.FromEnvironment == "":
			inUse = append(inUse, c)
		default:
			key := c.Policy.FromEnvironment
			named := slices.DeleteFunc(slices.Clone(found), func(other candidate) bool { return other.Key != key })
			if len(named) == 0 {
				return nil, fmt.Errorf("%s:%d: %s: takes its policy from the environment key %q; give the EnvironmentConfig that has it", path, c.line, c, key)
			}
			inUse, referred = append(inUse, named...), true
		}
	}
	if referred {
		return inUse, nil
	}
	return append(inUse, markedKeys...), nil
}
