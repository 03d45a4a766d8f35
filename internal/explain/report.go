// Package explain says what decorate would do, and why.
package explain

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// formatVersion changes only if a field of the JSON changes its meaning.
const formatVersion = 1

// Report is the whole answer. Its JSON is an interface: fields may be added,
// but never removed or renamed.
type Report struct {
	Version int      `json:"version"`
	Objects []Object `json:"objects"`
	Totals  Totals   `json:"totals"`
	// Warnings holds every warning, also those about documents that were not read.
	Warnings []string    `json:"warnings"`
	Against  *Comparison `json:"against,omitempty"`
	Nodes    *Capacity   `json:"nodes,omitempty"`

	// unread holds the warnings that no object shows.
	unread []string
}

// Ref says which object, and where it starts.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	File      string `json:"file"`
	Line      int    `json:"line"`

	title string
}

// Object is the plan for one object.
type Object struct {
	Ref
	Profile          string   `json:"profile"`
	Skipped          bool     `json:"skipped"`
	Changed          bool     `json:"changed"`
	Values           []Value  `json:"values"`
	DiskRequestBytes int64    `json:"diskRequestBytes"`
	Volumes          []Volume `json:"volumes,omitempty"`
	NeedsClaim       *bool    `json:"needsClaim,omitempty"`
	Warnings         []string `json:"warnings"`
	Notes            []string `json:"notes"`

	workspace bool
}

// Value is the fate of one value that the policy offers.
type Value struct {
	Outcome plan.Outcome `json:"outcome"`
	Path    string       `json:"path"`
	Value   any          `json:"value,omitempty"`
	Layer   plan.Layer   `json:"layer"`
	Reason  string       `json:"reason"`

	// section and field are the two halves of Path.
	section, field string
}

// Volume is one volume of a DevWorkspace.
type Volume struct {
	Name    string       `json:"name"`
	Backing plan.Backing `json:"backing"`
	Size    string       `json:"size,omitempty"`
}

// Totals sums up the objects.
type Totals struct {
	Workspaces         int    `json:"workspaces"`
	NodePools          int    `json:"nodePools"`
	Changed            int    `json:"changed"`
	DiskRequested      string `json:"diskRequested"`
	DiskRequestedBytes int64  `json:"diskRequestedBytes"`

	phrase string
}

// Comparison lists the objects whose spec differs from what an older policy gives.
type Comparison struct {
	Changes []Change `json:"changes"`

	onChange bool
}

// Change is one object whose spec would change.
type Change struct {
	Ref
	Effect      string       `json:"effect"`
	Differences []Difference `json:"differences"`
}

// Difference is one value under the two policies. Null stands for none.
type Difference struct {
	Path string `json:"path"`
	Old  any    `json:"old"`
	New  any    `json:"new"`
}

// Capacity says how the fleet fits on nodes of one size, counting disk only.
type Capacity struct {
	DiskBytes int64 `json:"diskBytes"`
	// Sizes is ordered by request.
	Sizes []SizeFit `json:"sizes"`
	// Needed nodes are enough. Fewer than AtLeast are not.
	Needed  int   `json:"needed"`
	AtLeast int   `json:"atLeast"`
	FitNone []Ref `json:"fitNone"`
	// Unrequested counts the workspaces that request no disk, and so are left out.
	Unrequested int `json:"unrequested"`
}

// SizeFit is about the workspaces that have one request.
type SizeFit struct {
	RequestBytes int64 `json:"requestBytes"`
	Workspaces   int   `json:"workspaces"`
	PerNode      int64 `json:"perNode"`
}
