package policy

import (
	"cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
)

// nodePools checks the policy's nodePools entries and fills in their defaults.
func (l loader) nodePools(specs []v1beta1.NodePool) []nodePool {
	pools := make([]nodePool, 0, len(specs))
	for i, spec := range specs {
		at := object.NewPath("nodePools").At(i)
		if l.problems.Has(at) {
			continue
		}
		if spec.Drift == "" {
			l.problems.Add(at.Key("drift"), "is required")
		}
		l.problems.OneOf(at.Key("drift"), spec.Drift, karpenter.TerminateFirst)
		if spec.Match.Namespaces != nil {
			l.problems.Add(at.Key("match", "namespaces"), "a NodePool has no namespace; match on names or labels")
		}
		drift := karpenter.Drift{
			Soak:    cmp.Or(spec.Soak, karpenter.DefaultSoak),
			Timeout: cmp.Or(spec.Timeout, karpenter.DefaultTimeout),
			Layer:   plan.Layer(at.String()),
		}
		// A soak of the wrong type has been reported already, so the timeout is not compared with it.
		if l.problems.Has(at.Key("soak")) {
			drift.Soak = "0s"
		}
		karpenter.ParseTiming(drift.Soak, drift.Timeout, func(setting, fault string) {
			l.problems.Add(at.Key(setting), "%s", fault)
		})
		pools = append(pools, nodePool{
			match: compileMatch(spec.Match, []string{karpenter.Kind}, at.Key("match"), l.problems),
			drift: drift,
		})
	}
	return pools
}
