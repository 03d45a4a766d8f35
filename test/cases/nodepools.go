package cases

import (
	"strings"
	"testing"
)

const baseNodePool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu-a}, spec: {template: {spec: {
  nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}, requirements: []}}}}`

func nodePoolCases(tb testing.TB) []Case {
	const (
		policy   = "nodePools: [{match: {names: [gpu-*]}, drift: TerminateFirst}]"
		prefix   = "workspacedefaults.fn.crossplane.io/"
		marks    = "metadata: {annotations: {" + prefix + "drift: TerminateFirst, " + prefix + "soak: 10m, " + prefix + "timeout: 45m}}"
		handover = "{nodes: '000', reasons: [Drifted]}"
	)
	budgets := func(list string) string { return "spec: {disruption: {consolidateAfter: 1m, budgets: [" + list + "]}}" }
	marked := func(spec string) string { return "{" + marks + ", " + spec + "}" }
	many := func(n int) string { return budgets(strings.Repeat("{nodes: '1'}, ", n)) }
	var cases []Case
	for _, r := range []row{
		{name: "no policy", reason: "Pools are opted in one by one."},
		{name: "another name", reason: "It doesn't match.", policy: policy, own: "metadata: {name: general}"},
		{name: "no disruption", reason: "Karpenter's defaults are spelled out.", policy: policy, adds: marked("spec: {disruption: {consolidateAfter: 0s, budgets: [{nodes: 10%}, " + handover + "]}}")},
		{name: "no budgets", reason: "A list would replace the default 10%.", policy: policy, own: "spec: {disruption: {consolidateAfter: 1m}}", adds: marked(budgets("{nodes: 10%}, " + handover))},
		{name: "empty budgets", reason: "They are the pool's own.", policy: policy, own: budgets(""), adds: marked(budgets(handover))},
		{name: "own freeze", reason: "It is not our spelling.", policy: policy, own: budgets("{nodes: '0', reasons: [Drifted]}"), adds: marked(budgets(handover))},
		{name: "handed over", reason: "One such budget is enough.", policy: policy, own: budgets(handover), adds: marks},
		{name: "49 budgets", reason: "Ours is the last that fits.", policy: policy, own: many(49), adds: marked(budgets(handover))},
		{name: "50 budgets", reason: "Half of the marks would be no use.", policy: policy, own: many(50), warnings: []string{"no room for another disruption budget"}},
		{name: "own annotation", reason: "The budget alone would stop drift for good.", policy: policy, own: "metadata: {annotations: {" + prefix + "drift: Never}}", warnings: []string{"is not TerminateFirst"}},
		{
			name: "own settings", reason: "They stand beside the annotation.", own: budgets(handover), policy: "nodePools: [{drift: TerminateFirst, soak: 0s, timeout: 1h}]",
			adds: "metadata: {annotations: {" + prefix + "drift: TerminateFirst, " + prefix + "soak: 0s, " + prefix + "timeout: 1h}}",
		},
		{name: "budgets not a list", reason: "It passes unchanged.", policy: policy, own: "spec: {disruption: {budgets: 10%}}", warnings: []string{"budgets is a string"}, invalid: true},
		{name: "v1beta1", reason: "Its budgets have no reasons.", policy: policy, own: "apiVersion: karpenter.sh/v1beta1", warnings: []string{"use karpenter.sh/v1"}, invalid: true},
	} {
		cases = append(cases, r.build(tb, "NodePool", baseNodePool))
	}
	return cases
}
