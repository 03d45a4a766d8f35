package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
)

// inPromise returns the policy of each container that runs our Kratix step, in a Promise or
// a PromiseRevision. A delete workflow is left out, as the step reads no policy there.
func inPromise(promise object.Node) []Embedded {
	spec := promise.Get("spec")
	if groupKindOf(promise).kind == "PromiseRevision" {
		spec = object.Lookup(spec, "promiseSpec")
	}
	var found []Embedded
	for _, workflow := range []string{"promise", "resource"} {
		for _, pipeline := range entriesAt(spec, "workflows", workflow, "configure") {
			for _, e := range inPipeline(pipeline) {
				e.Holder = promise
				e.Place = fmt.Sprintf("%s pipeline %q, %s", workflow, object.StringAt(pipeline, "metadata", "name"), e.Place)
				found = append(found, e)
			}
		}
	}
	return found
}

// inPipeline does the same for one Pipeline. kratix init --split writes a list of them to workflow.yaml.
func inPipeline(pipeline object.Node) []Embedded {
	var found []Embedded
	containers := entriesAt(pipeline, "spec", "containers")
	for i, container := range containers {
		e, ours := inContainer(container)
		if ours {
			e.Holder, e.Place = pipeline, fmt.Sprintf("container %q", object.StringAt(container, "name"))
			e.Misplaced = misplacement(containers[:i], containers[i+1:], "name")
			found = append(found, e)
		}
	}
	return found
}

// inContainer reads the policy from a container's command line.
func inContainer(container object.Node) (e Embedded, ours bool) {
	var words []string
	for _, word := range slices.Concat(entriesAt(container, "command"), entriesAt(container, "args")) {
		words = append(words, word.Text())
	}
	subcommand := slices.Index(words, "kratix")
	if subcommand < 0 {
		return e, false
	}
	flags := words[subcommand+1:]
	inline, hasInline := flagValue(flags, "--policy-inline")
	file, hasFile := flagValue(flags, "--policy")
	switch {
	case hasInline:
		text, unknown := expand(inline, container)
		if unknown != "" {
			e.Elsewhere = fmt.Sprintf("takes its policy from the variable %s, whose value the Promise does not show", unknown)
		} else {
			e.Policy, e.Err = loadText(text)
		}
	case hasFile:
		e.Elsewhere = fmt.Sprintf("reads its policy from %s in the container", file)
	// Kratix's own command-line tool is called kratix too, and takes a subcommand.
	case len(flags) == 0 || strings.HasPrefix(flags[0], "--"):
		e.Policy, e.Err = loadText("{apiVersion: " + v1beta1.APIVersion + ", kind: " + v1beta1.Kind + "}")
	default:
		return e, false
	}
	return e, true
}

// flagValue returns the value of a flag, which follows it or is joined to it by =.
func flagValue(words []string, flag string) (value string, found bool) {
	for i, word := range words {
		name, joined, isJoined := strings.Cut(word, "=")
		switch {
		case name != flag:
		case !isJoined && i+1 < len(words):
			return words[i+1], true
		default:
			return joined, true
		}
	}
	return "", false
}

// variableReference matches what Kubernetes replaces in a container's arguments.
var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) in an argument as Kubernetes does. unknown names a
// variable that the result depends on, but that the cluster supplies.
func expand(argument string, container object.Node) (text, unknown string) {
	text = variableReference.ReplaceAllStringFunc(argument, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		name := reference[len("$(") : len(reference)-len(")")]
		variable := object.NewPath("env").Named(name).Find(container)
		switch {
		case variable == nil && len(entriesAt(container, "envFrom")) == 0:
			return reference
		case variable == nil || !object.Absent(variable.Get("valueFrom")):
			unknown = name
		}
		return object.StringAt(variable, "value")
	})
	return text, unknown
}
