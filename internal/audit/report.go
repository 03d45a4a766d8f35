package audit

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// formatVersion rises when a field of the JSON is removed or changes its meaning.
const formatVersion = 1

// Report is what an audit found. docs/audit.md describes its JSON, in which a
// figure that is not known is null.
type Report struct {
	Version   int    `json:"version"`
	Namespace string `json:"namespace,omitempty"`
	Samples   int    `json:"samples"`
	// Policy names the policy that was judged. Judge leaves it to its caller, who loaded it.
	Policy string `json:"policy"`
	// History says how much history the peaks come from, if they do.
	History string `json:"history,omitempty"`
	// Workspaces has the fullest first, and Nodes those most at risk.
	Workspaces []Workspace `json:"workspaces"`
	Nodes      []Node      `json:"nodes"`
	Findings   []Finding   `json:"findings"`
	// Unknown says what could not be measured, and why.
	Unknown []string `json:"unknown"`

	fit fit
}

// Workspace is one workspace's use and sizes.
type Workspace struct {
	Ref
	Pod       string `json:"pod,omitempty"`
	Node      string `json:"node,omitempty"`
	UsedBytes *int64 `json:"usedBytes"`
	// VolumeUsedBytes has the emptyDirs on disk, and ContainerUsedBytes what counts toward each container's limit.
	VolumeUsedBytes    map[string]int64 `json:"volumeUsedBytes,omitempty"`
	ContainerUsedBytes map[string]int64 `json:"containerUsedBytes,omitempty"`
	// Installed says that its use is that of a whole install, so that sizes can rest on it.
	Installed bool `json:"installed"`
	// Evictions has the oldest first, with one entry for each cause.
	Evictions []Eviction `json:"evictions,omitempty"`
	// Unknown says why the last sample could not measure its pod.
	Unknown string `json:"unknown,omitempty"`
	Sizes
	Fullest *Cap `json:"fullestCap,omitempty"`
	// Policy is what the policy would give it.
	Policy    Sizes  `json:"policy"`
	Profile   string `json:"profile,omitempty"`
	Skipped   bool   `json:"skipped"`
	HasRecord bool   `json:"hasRecord"`
	// UnrecordedSizes says that it has sizes where we would add them, but no record of who
	// did. They count as its own, so Policy cannot show how the policy would change them.
	UnrecordedSizes bool `json:"unrecordedSizes"`
	// Gone says that it was deleted while the audit ran.
	Gone bool `json:"gone,omitempty"`
}

// Cause is what a pod was evicted for.
type Cause string

// The causes. The first three are caps.
const (
	VolumeSizeLimit Cause = "sizeLimit"
	PodLimit        Cause = "limit"
	ContainerLimit  Cause = "containerLimit"
	NodeDisk        Cause = "nodeDisk"
	NodeInodes      Cause = "nodeInodes"
)

// Eviction is a workspace's evictions for one cause.
type Eviction struct {
	Cause Cause `json:"cause"`
	// Name is that of the volume or container whose cap was passed, and CapBytes that cap.
	Name     string `json:"name,omitempty"`
	CapBytes int64  `json:"capBytes,omitempty"`
	// Node and Time are those of the latest.
	Node  string    `json:"node,omitempty"`
	Time  time.Time `json:"time"`
	Count int       `json:"count"`
	// Mended says that the cause is gone, so that it fails no check.
	Mended bool `json:"mended"`
}

// Sizes are a pod's totals, and the size limit of each emptyDir. 0 is none.
type Sizes struct {
	RequestBytes   int64            `json:"requestBytes"`
	LimitBytes     int64            `json:"limitBytes"`
	SizeLimitBytes map[string]int64 `json:"sizeLimitBytes"`
}

// Cap is the cap that a workspace is nearest to.
type Cap struct {
	Name      string `json:"name"`
	UsedBytes int64  `json:"usedBytes"`
	SizeBytes int64  `json:"sizeBytes"`
	// FromPolicy says that the workspace has no cap, and that this is one it would get.
	FromPolicy bool `json:"fromPolicy"`
}

// fill returns how full the workspace is: against its fullest cap, or else its request.
func (w Workspace) fill() float64 {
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

// Node is the disk of a node that runs workspaces.
type Node struct {
	Name             string `json:"name"`
	Workspaces       int    `json:"workspaces"`
	AllocatableBytes int64  `json:"allocatableBytes"`
	FreeBytes        *int64 `json:"freeBytes"`
	// ThresholdBytes is the free disk below which the kubelet evicts. RoomBytes is how much
	// workspaces can use in all before that.
	ThresholdBytes *int64 `json:"thresholdBytes"`
	RoomBytes      *int64 `json:"roomBytes"`
	// UncertainBytes is how much more room there may be, as installs in progress write faster than they are measured.
	UncertainBytes int64 `json:"uncertainBytes"`
	// UsedBytes is what its workspaces use, and MayTakeBytes what their requests let them add.
	UsedBytes    *int64 `json:"usedBytes"`
	MayTakeBytes *int64 `json:"mayTakeBytes"`
	// ExpectedBytes is what they will use, with the MoreWorkspaces that the scheduler would still place there.
	ExpectedBytes  *int64 `json:"expectedBytes"`
	MoreWorkspaces int    `json:"moreWorkspaces"`
	// DefaultThresholds says that the node's own could not be read, so the kubelet's defaults stand in.
	DefaultThresholds bool `json:"defaultThresholds"`
	// Evicting says that it is below a threshold, or reports DiskPressure.
	Evicting bool `json:"evicting"`
	AtRisk   bool `json:"atRisk"`

	tightest filesystem
}

// shortfall returns how much room the node lacks, or 0.
func (n Node) shortfall() int64 {
	return max(0, orZero(n.ExpectedBytes)-orZero(n.RoomBytes), n.tightest.threshold-n.tightest.free)
}

// urgency ranks a node that evicts now above one that will.
func (n Node) urgency() int {
	if n.Evicting {
		return 1
	}
	return 0
}

func orZero(bytes *int64) int64 {
	if bytes == nil {
		return 0
	}
	return *bytes
}

// Finding is something to mend.
type Finding struct {
	Code string `json:"code"`
	Ref
	// Message continues a sentence that starts with the workspace or node.
	Message string `json:"message"`
	// Fix is one line of advice. Any further lines are for a POSIX shell.
	Fix string `json:"fix"`
	// Severity is a warning if it fails a check.
	Severity plan.Severity `json:"severity"`

	fix fix
}

// Check returns an error if there is a warning whose code is not ignored, or if something is unknown.
func (r *Report) Check(ignored ...string) error {
	var faults []string
	warnings := 0
	for _, f := range r.Findings {
		if f.Severity == plan.Warning && !slices.Contains(ignored, f.Code) {
			warnings++
		}
	}
	if warnings > 0 {
		faults = append(faults, report.Plural(warnings, "finding"))
	}
	if len(r.Unknown) > 0 {
		faults = append(faults, r.Unknown[0])
	}
	if len(faults) == 0 {
		return nil
	}
	return errors.New("check failed: " + strings.Join(faults, ", and "))
}

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(printableJSON{w})
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// printableJSON escapes what a terminal could act on, as the encoder escapes only the
// first 32 control characters. Each write must be whole JSON.
type printableJSON struct{ io.Writer }

func (w printableJSON) Write(text []byte) (int, error) {
	out := bufio.NewWriter(w.Writer)
	for _, c := range string(text) {
		if c == '\n' || strconv.IsPrint(c) {
			_, _ = out.WriteRune(c) // Flush reports the error.
			continue
		}
		for _, unit := range utf16.Encode([]rune{c}) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return len(text), out.Flush()
}
