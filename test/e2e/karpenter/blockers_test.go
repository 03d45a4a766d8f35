//go:build e2e

package karpenter

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Each blocker, on its own, keeps all four nodes. Once the last is lifted one goes.
func blockers(t *testing.T, e *env) {
	p := e.newPool(t, &pool{name: "gpu-blocked"})
	p.drift(goodImage)
	budgets := p.budgets
	// It began an hour ago, and has an hour or more to run.
	schedule := fmt.Sprintf("0 %d * * *", time.Now().UTC().Add(-time.Hour).Hour())

	for _, tc := range []struct {
		reason       string
		impose, lift func()
	}{{
		reason: "PodDisruptionBudget gpu-blocked/trainer has disruptionsAllowed 0, and the node needs 1",
		impose: func() { p.maxUnavailable = 0; p.apply() },
		lift:   func() { p.maxUnavailable = 1; p.apply() },
	}, {
		reason: "the node is annotated karpenter.sh/do-not-disrupt",
		impose: func() { p.pinNodes(`"true"`, p.claims()...) },
		lift:   func() { p.pinNodes("null", p.claims()...) },
	}, {
		reason: "is annotated karpenter.sh/do-not-disrupt until",
		impose: func() { p.pinPods(`"2h"`) },
		lift:   func() { p.pinPods("null") },
	}, {
		reason: "is annotated karpenter.sh/do-not-disrupt\n",
		impose: func() { p.pinPods(`"true"`) },
		lift:   func() { p.pinPods("null") },
	}, {
		reason: fmt.Sprintf(`budgets[1] (nodes "0", schedule %q for 3h) allows no disruption now`, schedule),
		impose: func() {
			p.budgets = fmt.Sprintf(`[{nodes: "1"}, {nodes: "0", reasons: [Drifted], schedule: %q, duration: 3h}]`, schedule)
			p.apply()
		},
		lift: func() { p.budgets = budgets; p.apply() },
	}} {
		p.passUntil("would delete", "--dry-run")
		tc.impose()
		r := p.passUntil(tc.reason)
		p.wantSuccess(r)
		n := strings.Count(r.stdout.String(), tc.reason)
		if n != p.size {
			t.Errorf("want %q of all %d nodes, got %s", tc.reason, p.size, r)
		}
		p.wantCost(cost{})
		tc.lift()
	}

	p.passUntil("would delete", "--dry-run")
	const future = `{"version":3}`
	patch := fmt.Appendf(nil, `{"data":{%q:%q}}`, p.name, future)
	must(p.records().Patch(t.Context(), "roll-nodes", types.MergePatchType, patch, metav1.PatchOptions{}))(t)
	r := p.passUntil("blocked by its record")
	if r.code != 1 || p.record() != future {
		t.Errorf("want a failure that leaves the record alone, got record %q and %s", p.record(), r)
	}
	p.wantCost(cost{})

	p.runPrintedCommand(r)
	p.passUntil("  deleted")
}

func doNotDisrupt(value string) []byte {
	return fmt.Appendf(nil, `{"metadata":{"annotations":{"karpenter.sh/do-not-disrupt":%s}}}`, value)
}

func (p *pool) pinNodes(value string, claims ...claim) {
	for _, c := range claims {
		must(p.Client.CoreV1().Nodes().Patch(p.t.Context(), c.node, types.MergePatchType, doNotDisrupt(value), metav1.PatchOptions{}))(p.t)
	}
}

func (p *pool) pinPods(value string) {
	pods := p.Client.CoreV1().Pods(p.name)
	for _, pod := range must(pods.List(p.t.Context(), metav1.ListOptions{}))(p.t).Items {
		must(pods.Patch(p.t.Context(), pod.Name, types.MergePatchType, doNotDisrupt(value), metav1.PatchOptions{}))(p.t)
	}
}
