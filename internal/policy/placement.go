package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// Our step sees only what the steps before it have generated.

// InputBeforeOurStep reports whether path leads into the input of a Composition's step
// that runs before ours. It returns the path of that input.
func InputBeforeOurStep(obj object.Node, path object.Path) (input object.Path, ok bool) {
	pipeline := object.NewPath("spec", "pipeline")
	isComposition := strings.HasPrefix(groupKindOf(obj).kind, "Composition")
	if !isComposition || !path.HasPrefix(pipeline) || len(path) < len(pipeline)+2 {
		return nil, false
	}
	step := path[len(pipeline)].Index
	return path[:len(pipeline)+2], slices.ContainsFunc(Find(obj), func(ours Embedded) bool { return ours.step > step })
}

// misplacement says why our step will miss workspaces, given the steps or containers before
// and after it. It returns "" if there is no sign of that. nameField is what names a step.
func misplacement(before, after []object.Node, nameField string) string {
	for _, later := range after {
		if hasText(later, isWorkspaceTemplate) || hasText(later, isStackGenerator) {
			return fmt.Sprintf("it runs before %q, whose workspaces get no defaults; move it after that", object.StringAt(later, nameField))
		}
	}
	if !slices.ContainsFunc(before, mayGenerate) {
		return "nothing that could generate a workspace runs before it; move it after the generator"
	}
	return ""
}

// mayGenerate is true of every step but one that only loads the environment.
func mayGenerate(step object.Node) bool {
	return groupKindOf(step.Get("input")).group != "environmentconfigs.fn.crossplane.io"
}

// These match a workspace's header in YAML, JSON and the languages of other functions.
var (
	workspaceGroup = regexp.MustCompile(`apiVersion["']?\s*[:=]\s*["']?((auto\.)?pulumi\.com|workspace\.devfile\.io)/`)
	workspaceKind  = regexp.MustCompile(`kind["']?\s*[:=]\s*["']?(Stack|Workspace|DevWorkspace)\b`)
)

// isWorkspaceTemplate reports whether a template or a script spells out a workspace.
func isWorkspaceTemplate(text string) bool {
	return workspaceGroup.MatchString(text) && workspaceKind.MatchString(text)
}

// isStackGenerator recognises the name or the command of the container with which
// kratix init pulumi-component-promise writes a Stack.
func isStackGenerator(text string) bool {
	return strings.TrimPrefix(text, "/") == "pulumi-stack-generator"
}

// hasText reports whether any string in a tree passes the test.
func hasText(n object.Node, test func(string) bool) bool {
	children := object.Entries(n)
	for _, key := range n.Keys() {
		children = append(children, n.Get(key))
	}
	return test(n.Text()) || slices.ContainsFunc(children, func(child object.Node) bool { return hasText(child, test) })
}
