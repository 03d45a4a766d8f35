package decorate

import (
	"fmt"

	"github.com/workspace-defaults/function-workspace-defaults/internal/manifest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/planner"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// functionConfig returns a ResourceList's own policy, else fallback.
func functionConfig(doc manifest.Document, fallback *policy.Policy) (*policy.Policy, error) {
	config := doc.Root.Get("functionConfig")
	if object.Absent(config) || object.IsEmptyMap(config) || isEmptyConfigMap(config) {
		return fallback, nil
	}
	return policy.FromNode(fmt.Sprintf("%s:%d: functionConfig", doc.File, doc.Line), config)
}

// isEmptyConfigMap recognises what kpt gives a function that has no config.
func isEmptyConfigMap(config object.Node) bool {
	data := config.Get("data")
	empty := object.Absent(data) || object.IsEmptyMap(data)
	return object.StringAt(config, "kind") == "ConfigMap" && empty
}

// resultsOf gives an object's messages the shape of the KRM function spec.
func resultsOf(r planner.Result) []object.Node {
	ref := []object.Field{
		{Key: "apiVersion", Value: object.NewString(object.StringAt(r.Object, "apiVersion"))},
		{Key: "kind", Value: object.NewString(r.Kind())},
		{Key: "name", Value: object.NewString(r.Name)},
	}
	if r.Namespace != "" {
		ref = append(ref, object.Field{Key: "namespace", Value: object.NewString(r.Namespace)})
	}
	var results []object.Node
	add := func(severity string, messages []string) {
		for _, message := range messages {
			results = append(results, object.NewMap(
				object.Field{Key: "message", Value: object.NewString(message)},
				object.Field{Key: "severity", Value: object.NewString(severity)},
				object.Field{Key: "resourceRef", Value: object.NewMap(ref...)},
			))
		}
	}
	add("warning", r.Findings.Messages(plan.Warning))
	add("info", r.Findings.Messages(plan.Note))
	return results
}

// resultEdits adds the results that the ResourceList doesn't have yet.
func resultEdits(list object.Node, results []object.Node) []object.Edit {
	const field = "results"
	if len(results) == 0 {
		return nil
	}
	existing := list.Get(field)
	if object.Absent(existing) {
		return []object.Edit{{Key: field, Value: object.NewList(results...)}}
	}
	known := map[string]bool{}
	for i := range existing.Len() {
		known[identify(existing.Index(i))] = true
	}
	var edits []object.Edit
	for _, result := range results {
		if existing.Kind() == object.List && !known[identify(result)] {
			edits = append(edits, object.Edit{Parent: object.NewPath(field), Value: result})
		}
	}
	return edits
}

// identify gives the same key to two results with the same message about the same object.
func identify(result object.Node) string {
	ref := result.Get("resourceRef")
	return fmt.Sprintf("%q", []string{object.StringAt(result, "message"), object.StringAt(ref, "kind"), object.StringAt(ref, "namespace"), object.StringAt(ref, "name")})
}
