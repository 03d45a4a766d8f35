package model

import (
	"errors"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Report is what an audit found. docs/audit.md describes its JSON, in which a figure that is not known is null.
type Report struct {
	Namespace string `json:"namespace,omitempty"`
	Samples   int    `json:"samples"`
	// Policy names the policy that was judged, if any. Whoever loaded it sets this.
	Policy  string `json:"policy"`
	History string `json:"history,omitempty"`
	// Workspaces has the fullest first, and Nodes those most at risk.
	Workspaces []WorkspaceRow `json:"workspaces"`
	Nodes      []NodeRow      `json:"nodes"`
	Findings   []Finding      `json:"-"`
	// Unknown says what could not be measured, which fails a check. Notes say what is assumed.
	Unknown []string `json:"unknown"`
	Notes   []string `json:"notes,omitempty"`
}

// WorkspaceRow is one workspace's use and sizes.
type WorkspaceRow struct {
	Ref
	Pod       string `json:"pod,omitempty"`
	Node      string `json:"node,omitempty"`
	UsedBytes *int64 `json:"usedBytes"`
	// VolumeUsedBytes has the emptyDirs on disk, and ContainerUsedBytes what counts toward each container's limit.
	VolumeUsedBytes    map[string]int64 `json:"volumeUsedBytes,omitempty"`
	ContainerUsedBytes map[string]int64 `json:"containerUsedBytes,omitempty"`
	Installed          bool             `json:"installed"`
	// Evictions has one entry for each cause.
	Evictions []Eviction `json:"evictions,omitempty"`
	Unknown   string     `json:"unknown,omitempty"`
	Sizes
	Fullest *Cap `json:"fullestCap,omitempty"`
	// Policy is what the policy would give it. Without one, it is what it has.
	Policy    Sizes  `json:"policy"`
	Profile   string `json:"profile,omitempty"`
	Skipped   bool   `json:"skipped"`
	HasRecord bool   `json:"hasRecord"`
	// UnrecordedSizes says that it has sizes where we would add them, but no record of who did.
	UnrecordedSizes bool `json:"unrecordedSizes"`
	Gone            bool `json:"gone,omitempty"`
}

// Cap is the cap that a workspace is nearest to.
type Cap struct {
	Name      string `json:"name"`
	UsedBytes int64  `json:"usedBytes"`
	SizeBytes int64  `json:"sizeBytes"`
	// FromPolicy says that the workspace has no cap, and that this is one it would get.
	FromPolicy bool `json:"fromPolicy"`
}

// Fill returns how full the workspace is: against its fullest cap, or else its request.
func (w WorkspaceRow) Fill() float64 {
	switch {
	case w.Fullest != nil:
		return float64(w.Fullest.UsedBytes) / float64(w.Fullest.SizeBytes)
	case w.UsedBytes == nil:
		return -1
	case w.RequestBytes > 0:
		return float64(*w.UsedBytes) / float64(w.RequestBytes)
	}
	return 0
}

// NodeRow is the disk of a node that runs workspaces.
type NodeRow struct {
	Name             string `json:"name"`
	Workspaces       int    `json:"workspaces"`
	AllocatableBytes int64  `json:"allocatableBytes"`
	FreeBytes        *int64 `json:"freeBytes"`
	// ThresholdBytes is the free disk below which the kubelet evicts. DefaultThresholds says that it is a guess.
	ThresholdBytes    *int64 `json:"thresholdBytes"`
	DefaultThresholds bool   `json:"defaultThresholds"`
	// RoomBytes is how much workspaces can use in all. There may be UncertainBytes more, which
	// installs have written and the kubelet has yet to measure.
	RoomBytes      *int64 `json:"roomBytes"`
	UncertainBytes int64  `json:"uncertainBytes"`
	// UsedBytes is what its workspaces use, and MayTakeBytes what their requests let them add.
	UsedBytes    *int64 `json:"usedBytes"`
	MayTakeBytes *int64 `json:"mayTakeBytes"`
	// ExpectedBytes is what they will use, with the MoreWorkspaces that the scheduler would still place there.
	ExpectedBytes  *int64 `json:"expectedBytes"`
	MoreWorkspaces int    `json:"moreWorkspaces"`
	Evicting       bool   `json:"evicting"`
	AtRisk         bool   `json:"atRisk"`
}

// Check returns an error if there is a warning whose code is not ignored, or if something is unknown.
func (r *Report) Check(ignored ...string) error {
	var faults []string
	warnings := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		return f.Code.Severity != plan.Warning || slices.Contains(ignored, f.Code.Name)
	})
	if len(warnings) > 0 {
		faults = append(faults, report.Plural(len(warnings), "finding"))
	}
	if len(r.Unknown) > 0 {
		faults = append(faults, r.Unknown[0])
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New("check failed: " + strings.Join(faults, ", and "))
}
