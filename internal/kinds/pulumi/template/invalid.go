package template

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/schema"
)

// The values that this file finds would stop any workspace. Unlike the faults in
// validate.go, they don't keep a policy from loading: each is left out of the
// workspaces that would get it, with a warning.

// AgentVariables are those that the operator appends to the pulumi container,
// each with the kind of source that it has.
var AgentVariables = map[string]string{"POD_NAMESPACE": "fieldRef", "POD_SA_NAME": "fieldRef", "AGENT_MEMLIMIT": "resourceFieldRef"}

// operatorKeys are the pod's labels and annotations by which the operator finds and tracks it.
var operatorKeys = []string{"auto.pulumi.com/component", "auto.pulumi.com/workspace-name", "auto.pulumi.com/initialized", "auto.pulumi.com/revision-hash"}

// whyInvalid says why no workspace pod can have a unit, whose value has type t.
func whyInvalid(u Unit, t reflect.Type) string {
	value := u.Value.Text()
	field := u.Path[len(u.Path)-1].Key
	switch {
	case u.Role == Env:
		return cmp.Or(whyReserved(u), invalidValue(u.Value, t, field))
	case u.Role == Request || u.Role == Limit:
		return invalidResource(u)
	case u.Field == "podTemplate" && slices.Contains(operatorKeys, u.Name):
		return "the operator sets it"
	case slices.Contains([]string{"", "podTemplate", "serviceTemplate", "nodeSelector", "overhead"}, u.Field):
		// The last key is the user's own, and not the name of a field.
		return ""
	case field == "claims" && u.Container == "":
		return "only a container's resources can have claims"
	case u.Field == "activeDeadlineSeconds":
		return "a StatefulSet's pod cannot have it"
	case u.Field == "restartPolicy" && u.List == "containers":
		return "before Kubernetes 1.35, only an init container can have it"
	case field == "successThreshold" && u.Name != "readinessProbe" && value != "0" && value != "1":
		return "it must be 1 in a " + u.Name
	case field == "terminationGracePeriodSeconds" && u.Name == "readinessProbe":
		return "a readinessProbe cannot have it"
	}
	return invalidValue(u.Value, t, field)
}

// whyReserved covers the variables that the operator sets. It cannot apply a
// StatefulSet that lists one twice, and merges a container's into its own.
func whyReserved(u Unit) string {
	source, isAgents := AgentVariables[u.Name]
	merges := u.List != "" && object.Lookup(u.Value, "valueFrom", source) != nil
	if u.Name == "PULUMI_ENV" || isAgents && u.Container == PulumiContainer && !merges {
		return "the operator sets it"
	}
	return ""
}

// invalidResource says why the API server would refuse a resource's name, if it would.
func invalidResource(u Unit) string {
	standard := u.Name == "cpu" || u.Name == "memory" || strings.HasPrefix(u.Name, corev1.ResourceHugePagesPrefix)
	switch {
	case standard:
		return ""
	case u.Container == "":
		return "a pod's own resources can only be cpu, memory and huge pages"
	case !IsExact(u.Name) || len(validation.IsQualifiedName(u.Name)) > 0:
		return "Kubernetes has no such resource; an extended one has a name like example.com/gpu"
	}
	return ""
}

// invalidValue returns the first fault in a value of type t, which is in the named field.
func invalidValue(n object.Node, t reflect.Type, field string) string {
	switch {
	case object.Absent(n) || t.Kind() == reflect.Map:
		return ""
	case n.Kind() == object.List:
		for _, entry := range entries(n) {
			reason := invalidValue(entry, t.Elem(), field)
			if reason != "" {
				return reason
			}
		}
		return ""
	case n.Kind() == object.Map:
		for _, f := range schema.Fields(t) {
			reason := invalidValue(n.Get(f.Name), f.Type, f.Name)
			if reason != "" {
				return reason
			}
		}
		return invalidStruct(n, t)
	case n.Kind() == object.Number:
		return invalidNumber(n.Text(), field)
	}
	return invalidString(n.Text(), t, field)
}

// ranges holds the bounds of numbers by field. No other may be negative.
var ranges = map[string]struct{ least, most int64 }{
	"containerPort": {1, 65535}, "port": {1, 65535}, "hostPort": {0, 65535},
	"weight": {1, 100}, "maxSkew": {1, math.MaxInt32}, "minDomains": {1, math.MaxInt32},
	"defaultMode": {0, 0o777}, "mode": {0, 0o777}, "expirationSeconds": {600, 1 << 32},
	"runAsUser": {0, math.MaxInt32}, "runAsGroup": {0, math.MaxInt32}, "fsGroup": {0, math.MaxInt32},
	"priority": {math.MinInt32, math.MaxInt32}, "tolerationSeconds": {math.MinInt64, math.MaxInt64},
}

// invalidNumber says why a number is out of its field's range, if it is.
func invalidNumber(text, field string) string {
	number, _ := strconv.ParseInt(text, 10, 64) // Checked with the type.
	bounds, bounded := ranges[field]
	switch {
	case bounded && (number < bounds.least || number > bounds.most):
		return fmt.Sprintf("%s must be from %d to %d", field, bounds.least, bounds.most)
	case !bounded && number < 0:
		return field + " must not be negative"
	}
	return ""
}

// choices holds the values that a workspace pod can have, by the name of their Go type.
var choices = map[string][]string{
	"RestartPolicy":                 {"Always"},
	"ContainerRestartPolicy":        {"Always"},
	"OSName":                        {"linux"},
	"DNSPolicy":                     {"ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"},
	"Protocol":                      {"TCP", "UDP", "SCTP"},
	"URIScheme":                     {"HTTP", "HTTPS"},
	"PullPolicy":                    {"Always", "IfNotPresent", "Never"},
	"TerminationMessagePolicy":      {"File", "FallbackToLogsOnError"},
	"MountPropagationMode":          {"None", "HostToContainer", "Bidirectional"},
	"HostPathType":                  {"DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"},
	"PersistentVolumeAccessMode":    {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"},
	"SeccompProfileType":            {"RuntimeDefault", "Localhost", "Unconfined"},
	"AppArmorProfileType":           {"RuntimeDefault", "Localhost", "Unconfined"},
	"ProcMountType":                 {"Default", "Unmasked"},
	"PodFSGroupChangePolicy":        {"Always", "OnRootMismatch"},
	"UnsatisfiableConstraintAction": {"DoNotSchedule", "ScheduleAnyway"},
	"NodeSelectorOperator":          {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
	"LabelSelectorOperator":         {"In", "NotIn", "Exists", "DoesNotExist"},
}

// invalidString says why a field may not hold the text, if it may not.
func invalidString(text string, t reflect.Type, field string) string {
	if text == "" {
		return ""
	}
	allowed := choices[t.Name()]
	if allowed != nil && !slices.Contains(allowed, text) {
		return field + " must be one of: " + strings.Join(allowed, ", ")
	}
	valid := true
	switch field {
	case "serviceAccountName", "serviceAccount", "priorityClassName", "runtimeClassName", "nodeName":
		valid = len(validation.IsDNS1123Subdomain(text)) == 0
	case "hostname", "subdomain":
		valid = len(validation.IsDNS1123Label(text)) == 0
	case "port":
		valid = len(validation.IsValidPortName(text)) == 0
	case "ip", "nameservers":
		valid = net.ParseIP(text) != nil
	case "image":
		valid = text == strings.TrimSpace(text)
	case "subPath", "subPathExpr":
		valid = !path.IsAbs(text) && !slices.Contains(strings.Split(text, "/"), "..")
	}
	if !valid {
		return fmt.Sprintf("Kubernetes refuses %q in %s", text, field)
	}
	return ""
}

// invalidStruct covers the fields of one struct that depend on each other.
func invalidStruct(n object.Node, t reflect.Type) string {
	has := func(field string) bool { return object.StringAt(n, field) != "" }
	switch t.Name() {
	case "ContainerPort":
		return invalidString(object.StringAt(n, "name"), t, "port")
	case "SeccompProfile", "AppArmorProfile":
		if has("localhostProfile") != (object.StringAt(n, "type") == "Localhost") {
			return "type Localhost and localhostProfile go together"
		}
	case "NodeSelectorRequirement", "LabelSelectorRequirement":
		needsValues := !slices.Contains([]string{"Exists", "DoesNotExist"}, object.StringAt(n, "operator"))
		if needsValues != (orNull(n.Get("values")).Len() > 0) {
			return "Exists and DoesNotExist take no values, and the other operators need some"
		}
	case "VolumeMount":
		if has("subPath") && has("subPathExpr") {
			return "a mount cannot have both subPath and subPathExpr"
		}
	case "EnvVarSource", "LifecycleHandler":
		if len(n.Keys()) != 1 {
			return "it needs exactly one source or action"
		}
	case "EnvFromSource":
		if (n.Get("configMapRef") == nil) == (n.Get("secretRef") == nil) {
			return "each entry needs either a configMapRef or a secretRef"
		}
	}
	return ""
}
