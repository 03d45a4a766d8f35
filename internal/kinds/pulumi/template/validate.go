package template

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// The checks in this file keep a policy from loading. They cover mistakes that
// the pod types let through, but the API server refuses.

// validateUnit checks one unit, whose value has type t.
func validateUnit(u Unit, t reflect.Type, at object.Path, problems *schema.Problems) {
	switch u.Role {
	case Request, Limit:
		if u.Name == storage.Resource {
			problems.Add(at, "a template may not set %s; use storage.request and storage.limit", storage.Resource)
		}
	case PullPolicy:
		problems.OneOf(at, u.Value.Text(), "Always", "IfNotPresent", "Never")
	case Env:
		report(problems, at.Key("name"), validation.IsRelaxedEnvVarName(u.Name))
		onlyOne(u.Value, []string{"value", "valueFrom"}, at, problems)
	case Volume:
		validateVolume(u, at, problems)
	case Mount:
		if object.StringAt(u.Value, "mountPath") == "/share" && u.Name != ShareVolume && u.Container == PulumiContainer {
			problems.Add(at.Key("mountPath"), "the operator mounts its share volume at /share; choose another path")
		}
	case Handler:
		if t == reflect.TypeFor[corev1.LifecycleHandler]() {
			onlyOne(u.Value, u.Value.Keys(), at, problems)
		}
	default:
		if t == reflect.TypeFor[corev1.Toleration]() {
			validateToleration(u.Value, at, problems)
		}
	}
}

// validateStruct checks the fields of a struct that is split into several units.
func validateStruct(n object.Node, t reflect.Type, at object.Path, problems *schema.Problems) {
	switch t {
	case specType:
		problems.OneOf(at.Key("securityProfile"), object.StringAt(n, "securityProfile"), "baseline", "restricted")
	case probeType:
		onlyOne(n, Handlers, at, problems)
	case resourcesType:
		validateResources(n, at, problems)
	}
}

// validateResources checks each request against its limit.
func validateResources(n object.Node, at object.Path, problems *schema.Problems) {
	requests := n.Get("requests")
	if requests == nil {
		return
	}
	for _, name := range requests.Keys() {
		request, limit := requests.Get(name), object.Lookup(n, "limits", name)
		switch {
		case limit != nil && exceeds(request, limit):
			problems.Add(at.Key("requests", name), "%s is above the limit of %s; lower it or raise the limit", request.Text(), limit.Text())
		case IsExact(name) && (limit == nil || exceeds(limit, request)):
			problems.Add(at.Key("requests", name), "needs an equal limit, as this resource cannot be overcommitted")
		}
	}
}

// IsExact reports whether a resource's request must equal its limit.
func IsExact(resource string) bool {
	return strings.Contains(resource, "/") || strings.HasPrefix(resource, corev1.ResourceHugePagesPrefix)
}

// validateVolume checks a volume's name, and that it has at most one source.
func validateVolume(u Unit, at object.Path, problems *schema.Problems) {
	report(problems, at.Key("name"), validation.IsDNS1123Label(u.Name))
	sources := slices.DeleteFunc(slices.Clone(u.Value.Keys()), func(key string) bool { return key == "name" })
	onlyOne(u.Value, sources, at, problems)
	if u.Name == ShareVolume && storage.SourceName(object.Read(u.Value)) != "emptyDir" {
		problems.Add(at, "the operator needs share to be an emptyDir; give this volume another name")
	}
	limit := object.Lookup(u.Value, "emptyDir", "sizeLimit")
	if limit != nil {
		_, problem := storage.ParsePolicySize(limit)
		if problem != "" {
			problems.Add(at.Key("emptyDir", "sizeLimit"), "%s", problem)
		}
	}
}

// validateToleration repeats the API server's checks, which would otherwise refuse the pod.
func validateToleration(n object.Node, at object.Path, problems *schema.Problems) {
	operator, effect := object.StringAt(n, "operator"), object.StringAt(n, "effect")
	problems.OneOf(at.Key("operator"), operator, "Exists", "Equal", "Lt", "Gt")
	problems.OneOf(at.Key("effect"), effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	switch {
	case operator == "Exists" && object.StringAt(n, "value") != "":
		problems.Add(at.Key("value"), "must be empty when operator is Exists")
	case operator != "Exists" && object.StringAt(n, "key") == "":
		problems.Add(at.Key("key"), "is required unless operator is Exists")
	case n.Get("tolerationSeconds") != nil && effect != "NoExecute":
		problems.Add(at.Key("tolerationSeconds"), "needs effect NoExecute")
	}
}

// validateContainerName checks a container, given the list that already has one of its name, if any.
func validateContainerName(u Unit, earlierList string, at object.Path, problems *schema.Problems) {
	report(problems, at, validation.IsDNS1123Label(u.Container))
	want := map[string]string{PulumiContainer: "containers", BootstrapContainer: "initContainers", FetchContainer: "initContainers"}[u.Container]
	if want != "" && want != u.List {
		problems.Add(at, "the operator has %s in %s; move it there or rename it", u.Container, want)
	}
	if earlierList != "" && earlierList != u.List {
		problems.Add(at, "names both a container and an init container; rename one")
	}
}

// validateMapEntry checks an entry of the named map.
func validateMapEntry(field, key string, value object.Node, at object.Path, problems *schema.Problems) {
	switch field {
	case "labels", "nodeSelector":
		report(problems, at, append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value.Text())...))
	case "annotations":
		report(problems, at, validation.IsQualifiedName(strings.ToLower(key)))
	}
}

// onlyOne checks that n has at most one of the keys.
func onlyOne(n object.Node, keys []string, at object.Path, problems *schema.Problems) {
	set := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return n.Get(key) == nil })
	if len(set) > 1 {
		problems.Add(at, "sets %s; keep one", strings.Join(set, " and "))
	}
}

// report records the first of a Kubernetes validation's messages, if it has any.
func report(problems *schema.Problems, at object.Path, messages []string) {
	if len(messages) > 0 {
		problems.Add(at, "%s", messages[0])
	}
}
