// Package check judges a snapshot. Each check returns findings, and reads no other check's.
package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/capacity"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// fleet is what the checks read.
type fleet struct {
	*model.Snapshot
	// hasPolicy is false if the fleet is judged as it is.
	hasPolicy bool
	// ignored has the codes that the owner accepts. With an autoscaler, no fix need wait for WouldNotFit.
	ignored   []string
	previews  []preview.Preview
	forecasts []capacity.Forecast
	// shares is keyed by workspace, and has those of every forecast.
	shares   map[model.Ref]int64
	fit      capacity.Fit
	refusals map[model.Ref]*capacity.Refusal
}

// Report judges a fleet under a policy, or as it is if p is nil.
func Report(s *model.Snapshot, p *policy.Policy, ignored ...string) *model.Report {
	f := &fleet{Snapshot: s, hasPolicy: p != nil, ignored: ignored, previews: preview.All(s, p), shares: map[model.Ref]int64{}}
	f.forecasts, f.refusals = capacity.Forecasts(s, f.previews), capacity.Refusals(s, f.previews)
	if f.hasPolicy {
		f.fit = capacity.FitOf(s, f.previews)
	}
	r := &model.Report{Namespace: s.Namespace, Samples: s.Samples, History: s.History, Unknown: append([]string{}, s.Unknown...)}
	r.Workspaces, r.Nodes = []model.WorkspaceRow{}, []model.NodeRow{}

	var guessed []string
	for _, n := range f.forecasts {
		r.Nodes = append(r.Nodes, n.NodeRow)
		maps.Copy(f.shares, n.Shares)
		if n.DefaultThresholds {
			guessed = append(guessed, n.Name)
		}
	}
	if slices.Sort(guessed); len(guessed) > 0 {
		r.Notes = append(r.Notes, "the eviction thresholds of "+words.Some(guessed)+` are a guess, as the kubelet's configuration could not be read; `+
			`that takes "get" on "nodes/proxy", or from Kubernetes 1.33 on "nodes/configz"`)
	}

	for _, v := range f.previews {
		r.Workspaces = append(r.Workspaces, f.row(v))
		r.Findings = append(r.Findings, slices.Concat(f.use(v), f.evicted(v))...)
		if !v.Gone {
			r.Findings = append(r.Findings, slices.Concat(f.refused(v), f.defaults(v), warnings(v), f.unschedulable(v), f.down(v))...)
		}
	}
	r.Findings = slices.Concat(r.Findings, f.nodesAtRisk(), f.capsAboveRoom(), f.wouldNotFit())
	sortReport(r)
	return r
}

// sortReport puts the fullest workspaces first. Findings go by code, then warnings before notes, and then as their workspaces do.
func sortReport(r *model.Report) {
	slices.SortStableFunc(r.Workspaces, func(a, b model.WorkspaceRow) int {
		return cmp.Or(cmp.Compare(b.Fill(), a.Fill()), cmp.Compare(*cmp.Or(b.UsedBytes, new(int64)), *cmp.Or(a.UsedBytes, new(int64))))
	})
	position, codes := map[model.Ref]int{}, Codes()
	for i, w := range r.Workspaces {
		position[w.Ref] = i
	}
	slices.SortStableFunc(r.Findings, func(a, b model.Finding) int {
		byCode := cmp.Compare(slices.Index(codes, a.Code.Name), slices.Index(codes, b.Code.Name))
		return cmp.Or(byCode, cmp.Compare(b.Code.Severity, a.Code.Severity), cmp.Compare(position[a.Ref()], position[b.Ref()]))
	})
}

// Codes returns the names of the codes that a report can have: audit's own, and then the planner's.
func Codes() []string {
	names := slices.Clone(model.Codes)
	for _, code := range []plan.Code{
		plan.Unreadable, plan.UnknownName, plan.RequestAboveLimit, plan.TinyLimit, plan.ZeroRequest, plan.ShadowedSize,
		plan.CappedBySidecar, plan.SizeLimitAboveLimit, plan.ShareNotEmptyDir, plan.UndeclaredVolume, plan.TemplateConflict,
		plan.EmptyClaim, plan.UnreadableRecord, plan.RecordTooLarge,
	} {
		names = append(names, code.Name)
	}
	return names
}

// row gives a workspace's entry in the report.
func (f *fleet) row(v preview.Preview) model.WorkspaceRow {
	w := model.WorkspaceRow{
		Ref: v.Ref, Node: v.Node(), Gone: v.Gone, Installed: v.Installed(), Unknown: v.Unknown, Evictions: f.evictions(v),
		Sizes: model.SizesOf(v.Has), Policy: model.SizesOf(v.WouldGet), Profile: v.Profile, Skipped: v.Skipped,
		HasRecord: v.HasRecord || v.Admitted, UnrecordedSizes: v.HasUnrecordedSizes(),
	}
	if v.Pod != nil {
		w.Pod = v.Pod.Name
	}
	if v.Use != nil {
		w.VolumeUsedBytes = v.Use.Volumes
	}
	if v.Use == nil || !v.Use.Whole {
		return w
	}
	w.UsedBytes, w.ContainerUsedBytes = &v.Use.Total, v.Use.Containers
	own := model.Gauges(v.Has, v.Use)
	if caps := slices.Concat(own, v.PolicyGauges()); len(caps) > 0 {
		w.Fullest = &model.Cap{Name: caps[0].String(), FromPolicy: len(own) == 0, UsedBytes: caps[0].Used, SizeBytes: caps[0].Size}
	}
	return w
}

// one returns a single finding, as a check does.
func one(code plan.Code, about model.Ref, fix, format string, args ...any) []model.Finding {
	return []model.Finding{model.NewFinding(code, about, fix, format, args...)}
}
