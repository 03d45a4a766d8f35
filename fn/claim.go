package fn

import (
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// claimConditionType is a condition of its own, as a claim would get the composite's whole
// message. That names composed resources, profiles and namespaces which its owner may not see.
const claimConditionType = "WorkspaceSettings"

// forClaims words the warnings that a claim's own values can cause, without any name.
var forClaims = map[plan.Code]string{
	plan.RequestAboveLimit:   "a workspace's disk request is above its limit, so its pod cannot be created",
	plan.TinyLimit:           "a workspace has a disk limit or size under 1Mi, which may lack a unit such as Gi",
	plan.ZeroRequest:         "a workspace requests less than 1Mi of disk, which may lack a unit such as Gi",
	plan.SizeLimitAboveLimit: "a workspace has a volume that is larger than its disk limit",
	plan.Unreadable:          "a workspace has a field that cannot be read, such as a size that is no quantity",
}

// claimCondition tells a claim's owner which warnings its workspaces have.
func claimCondition(findings plan.Findings) *fnv1.Condition {
	var warnings []string
	for _, f := range findings {
		// A finding without a kind is about the policy, which is not the owner's concern.
		if f.Code.Severity == plan.Warning && f.Subject.Kind != "" {
			warnings = append(warnings, strings.TrimSuffix(f.Code.Name+": "+forClaims[f.Code], ": "))
		}
	}
	c := &fnv1.Condition{
		Type: claimConditionType, Status: fnv1.Status_STATUS_CONDITION_TRUE, Reason: reasonNoWarnings, Target: fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum(),
	}
	if len(warnings) > 0 {
		slices.Sort(warnings)
		c.Status, c.Reason = fnv1.Status_STATUS_CONDITION_FALSE, reasonWarnings
		c.Message = new(strings.Join(slices.Compact(warnings), ". ") + ". The composite's " + conditionType + " condition has the details.")
	}
	return c
}
