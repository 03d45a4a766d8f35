// Package admission compiles a policy's storage rules to MutatingAdmissionPolicies,
// with which the API server sizes workspace pods as they are created.
package admission

import (
	"encoding/json"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// Annotation holds a Record on each pod that was given a size at admission.
// A pod that was given nothing has none.
const Annotation = "workspacedefaults.fn.crossplane.io/admitted"

// Label is "true" on the same pods, as selectors cannot read annotations.
const Label = Annotation

const recordVersion = 1

// Record says which of a pod's sizes were added at admission. The pod holds their
// values. It is stored data: docs/admission.md gives the format, and a change
// needs a new version and a reader for this one.
type Record struct {
	Version int `json:"v"`
	// Profile is empty if no profile matched.
	Profile string `json:"profile"`
	// Requests and Limits name containers.
	Requests []string `json:"requests"`
	Limits   []string `json:"limits"`
	// SizeLimits names emptyDir volumes.
	SizeLimits []string `json:"sizeLimits"`
}

// ReadRecord reads a pod's annotations. It reports false if they hold no record
// that this version can read, and then all the pod's sizes count as its own.
func ReadRecord(annotations map[string]string) (Record, bool) {
	var r Record
	err := json.Unmarshal([]byte(annotations[Annotation]), &r)
	if err != nil || r.Version != recordVersion {
		return Record{}, false
	}
	return r, true
}

// Added reports whether admission set the field of the named container or volume.
func (r Record) Added(field plan.Field, name string) bool {
	names := map[plan.Field][]string{plan.Request: r.Requests, plan.Limit: r.Limits, plan.SizeLimit: r.SizeLimits}
	return slices.Contains(names[field], name)
}
