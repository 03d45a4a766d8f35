package audit

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// codeMeaning explains a code in the text report.
type codeMeaning struct {
	code    plan.Code
	meaning string
}

// codes has audit's own, the most urgent first.
var codes = []codeMeaning{
	{plan.BrokenInstall, "updates fail on a full disk or half an install"},
	{plan.Locked, "updates fail on a lock that was left behind"},
	{plan.UpdateHung, "the Stack waits for an update that will not end"},
	{plan.UpdateFailed, "the last update was cut off"},
	{plan.Unschedulable, "no node has disk for the pod"},
	{plan.OutOfSync, "the Stack's sizes will not reach its Workspace"},
	{plan.Evicted, "evicted for disk"},
	{plan.NodeAtRisk, "the node evicts now, or will as workspaces install"},
	{plan.WouldNotFit, "the policy's requests are more than the nodes hold"},
	{plan.WouldBeEvicted, "use is above a cap that the policy would give"},
	{plan.WouldBeRefused, "the policy's pod could not be made or placed"},
	{plan.NearCap, "use is above 80% of a cap"},
	{plan.NoRequest, "the pod reserves no disk"},
	{plan.OverRequest, "use is above the request: first to be evicted"},
	{plan.Stale, "the defaults are not those that the policy gives"},
	{plan.Held, "older defaults are held; this fails no check"},
}

// plannerCodes are the warnings that the planner can have about a live workspace.
var plannerCodes = []plan.Code{
	plan.Unreadable, plan.UnknownName, plan.RequestAboveLimit, plan.TinyLimit, plan.ZeroRequest, plan.ShadowedSize,
	plan.CappedBySidecar, plan.SizeLimitAboveLimit, plan.ShareNotEmptyDir, plan.UndeclaredVolume, plan.TemplateConflict,
	plan.EmptyClaim, plan.UnreadableRecord, plan.StuckWorkspace, plan.RecordTooLarge,
}

// Codes returns the names of the codes that a report can have, the most urgent first.
func Codes() []string {
	var names []string
	for _, c := range codes {
		names = append(names, c.code.Name)
	}
	for _, code := range plannerCodes {
		names = append(names, code.Name)
	}
	return names
}

// rank returns a code's index in codes. The planner's come after those.
func rank(code string) int {
	i := slices.IndexFunc(codes, func(c codeMeaning) bool { return c.code.Name == code })
	if i < 0 {
		return len(codes)
	}
	return i
}

func meaningOf(code string) string {
	if rank(code) == len(codes) {
		return "a fault in the object's own values"
	}
	return codes[rank(code)].meaning
}
