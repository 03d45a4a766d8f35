package planner

import (
	"cmp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

var manifestPath = object.NewPath("spec", "forProvider", "manifest")

// isWrapper reports whether obj is a provider-kubernetes Object.
func isWrapper(obj object.Node) bool {
	group, _ := groupVersion(obj)
	return object.StringAt(obj, "kind") == "Object" && (group == "kubernetes.crossplane.io" || group == "kubernetes.m.crossplane.io")
}

// unwrap returns the manifest of an Object. A manifest inherits its Object's
// name, but never its namespace.
func (t Target) unwrap() Target {
	patches, err := readPatches(object.Lookup(t.Object, "spec", "references"))
	partial := cmp.Or(t.partial, cannotCreate(t.Object))
	return Target{
		Path:     slices.Concat(t.Path, manifestPath),
		Object:   manifestPath.Find(t.Object),
		Name:     t.Name,
		wrappers: t.wrappers + 1,
		patches:  append(patches, t.patchesOfManifest()...),
		fault:    cmp.Or(t.fault, err),
		partial:  partial,

		cannotCreate: t.cannotCreate || partial != t.partial,
	}
}

// cannotCreate says why an Object may not create its resource, if it may not.
// Its manifest then holds only the fields that it watches or changes.
func cannotCreate(wrapper object.Node) string {
	spec := object.Read(wrapper).Field("spec")
	// Version v1alpha1 has this field instead of managementPolicies.
	// Its other values, Default and ObserveCreateUpdate, allow Create.
	old := spec.Field("managementPolicy").Text()
	if old == "Observe" || old == "ObserveDelete" {
		return "the managementPolicy of its Object does not allow Create"
	}
	policies := spec.Field("managementPolicies")
	creates := func(action *object.Cursor) bool { return action.Text() == "*" || action.Text() == "Create" }
	if policies.Is(object.List) && !slices.ContainsFunc(policies.Items(), creates) {
		return "the managementPolicies of its Object do not allow Create"
	}
	return ""
}
