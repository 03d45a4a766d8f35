package storage

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/cel"
)

// This file is rules.go, pod.go and Size.String in CEL. A change to either side
// needs the same change to the other; test/e2e/admission compares the two.

// CEL returns the storage rules for the pod in object. They read variables.workspace,
// which is a container, and variables.profile, which holds what Defaults.CEL gives.
// Their results are variables.sizes and variables.unsizedVolumes.
func CEL() []cel.Variable {
	return slices.Concat(celPod, celRules, celSpelling)
}

// CEL returns the defaults that apply to a pod, as entries of a CEL map.
func (d Defaults) CEL() string {
	return fmt.Sprintf(`"request": %q, "limit": %q, "emptyDirSizeLimit": %q`, d.Request.text(), d.Limit.text(), d.EmptyDirSizeLimit.text())
}

// text spells a default as a policy does.
func (d Default) text() string {
	if !d.Set {
		return "none"
	}
	return d.String()
}

// celBytes rounds the quantity q up to whole bytes. CEL's own asInteger fails
// on sizes such as 1.1Gi and 100Ti.
const celBytes = `int(q.asApproximateFloat()) + q.compareTo(quantity(string(int(q.asApproximateFloat()))))`

// celContainerBytes maps each container's name to its own disk size. side is requests or limits.
func celContainerBytes(side string) string {
	return `variables.containers
  .transformMapEntry(i, c, {c.name: quantity(c.resources.?` + side + `[?"ephemeral-storage"].orValue("0"))})
  .transformMap(name, q, ` + celBytes + `)`
}

var celPod = []cel.Variable{
	{
		Name:    "defaults",
		Comment: "The profile's sizes in bytes, with 0 for none.",
		Expression: `variables.profile
  .transformMap(field, size, field != "name", quantity(size == "none" ? "0" : size))
  .transformMap(field, q, ` + celBytes + `)`,
	},
	{Name: "initContainers", Expression: `object.spec.?initContainers.orValue([])`},
	{Name: "containers", Expression: `object.spec.containers + variables.initContainers`},
	{Name: "ownRequests", Comment: "Each container's own disk request and limit in bytes, or 0.", Expression: celContainerBytes("requests")},
	{Name: "ownLimits", Expression: celContainerBytes("limits")},
	{
		Name:       "hasOwnRequest",
		Comment:    "Kubernetes has already copied a lone limit to the request.",
		Expression: `variables.workspace.resources.?requests[?"ephemeral-storage"].hasValue()`,
	},
	{Name: "hasOwnLimit", Expression: `variables.workspace.resources.?limits[?"ephemeral-storage"].hasValue()`},
	{
		Name:       "diskVolumes",
		Comment:    "The emptyDirs that are on the node's disk.",
		Expression: `object.spec.?volumes.orValue([]).filter(v, has(v.emptyDir) && !has(v.emptyDir.medium))`,
	},
	{Name: "unsizedVolumes", Expression: `variables.diskVolumes.filter(v, !has(v.emptyDir.sizeLimit))`},
	{
		Name:    "ownSizeLimits",
		Comment: "Their own size limits in bytes. The kubelet reads 0 as none.",
		Expression: `variables.diskVolumes
  .map(v, quantity(v.emptyDir.?sizeLimit.orValue("0")))
  .map(q, ` + celBytes + `)`,
	},
	{
		Name:    "running",
		Comment: "The containers that run together once the pod has started.",
		Expression: `(object.spec.containers + variables.initContainers.filter(c, c.?restartPolicy.orValue("") == "Always"))
  .map(c, c.name)`,
	},
	{
		Name:    "phases",
		Comment: "Those, and each init container with the sidecars before it. A pod's total is that of its busiest phase.",
		Expression: `[variables.running] + variables.initContainers.transformList(i, current,
  variables.initContainers.transformList(j, c, j == i || j < i && c.name in variables.running, c.name))`,
	},
	{Name: "ownTotalRequest", Expression: `variables.phases.map(names, names.map(name, int(variables.ownRequests[name])).sum()).max()`},
	{Name: "ownTotalLimit", Expression: `variables.phases.map(names, names.map(name, int(variables.ownLimits[name])).sum()).max()`},
}

var celRules = []cel.Variable{
	{
		Name:       "request",
		Comment:    "The request to add, in bytes. Here and below, 0 adds nothing.",
		Expression: `variables.hasOwnRequest ? 0 : variables.defaults.request`,
	},
	{
		Name: "totalRequest",
		Expression: `[
  variables.running.map(name, int(variables.ownRequests[name])).sum() + variables.request,
  variables.ownTotalRequest
].max()`,
	},
	{
		Name:    "requestExcess",
		Comment: "How much more than the default the pod requests.",
		Expression: `[0, variables.totalRequest -
  (variables.defaults.request > 0 ? variables.defaults.request : variables.defaults.emptyDirSizeLimit)].max()`,
	},
	{
		Name:    "volumeExcess",
		Comment: "How much more than the default its emptyDirs may hold. Those without a size limit count as one default.",
		Expression: `0 in variables.ownSizeLimits ? variables.ownSizeLimits.sum() : variables.ownSizeLimits.sum() -
  (variables.defaults.emptyDirSizeLimit > 0 ? variables.defaults.emptyDirSizeLimit : variables.defaults.limit)`,
	},
	{
		Name:    "limit",
		Comment: "The limit to add: the default, raised by the larger excess.",
		Expression: `variables.hasOwnLimit || variables.defaults.limit == 0 ? 0 :
variables.defaults.limit + [variables.requestExcess, variables.volumeExcess].max()`,
	},
	{
		Name:    "sizeLimit",
		Comment: "The size limit to add: the pod's own limit, or else the raised default, but never less than the pod asks for.",
		Expression: `variables.unsizedVolumes == [] || variables.defaults.emptyDirSizeLimit == 0 ? 0 :
variables.hasOwnLimit ? variables.ownTotalLimit :
[
  variables.defaults.emptyDirSizeLimit + variables.requestExcess,
  variables.ownTotalRequest,
  variables.ownLimits.map(name, variables.ownLimits[name]).max()
].max()`,
	},
}

var celSpelling = []cel.Variable{
	{
		Name:    "spellings",
		Comment: "Each size to add, in every unit that divides it.",
		Expression: `{"requests": variables.request, "limits": variables.limit, "sizeLimit": variables.sizeLimit}
  .transformMap(field, n, n > 0, [1099511627776, 1073741824, 1048576, 1024, 1000000000000, 1000000000, 1000000, 1000, 1]
    .transformList(i, unit, n % unit == 0, string(n / unit) + ["Ti", "Gi", "Mi", "Ki", "T", "G", "M", "k", ""][i]))`,
	},
	{
		Name:    "sizes",
		Comment: "The sizes to add, each in its shortest spelling, such as 4Gi.",
		Expression: `variables.spellings.transformMap(field, texts,
  texts[texts.map(text, size(text)).indexOf(texts.map(text, size(text)).min())])`,
	},
}
