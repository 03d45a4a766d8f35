//go:build e2e

package karpenter

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Without roll-nodes a full pool stays drifted, and so does a decorated one with
// room. A third pool, which Karpenter acts on meanwhile, shows that it had its chance,
// and that a zero budget with no reasons in its list stops nothing.
func karpenterAlone(t *testing.T, e *env) {
	full := e.newPool(t, &pool{name: "gpu-undecorated", undecorated: true})
	handedOver := e.newPool(t, &pool{name: "gpu-handed-over", size: 1, headroom: 1})
	control := e.newPool(t, &pool{name: "gpu-control", size: 1, headroom: 1, undecorated: true, budgets: `[{nodes: "0", reasons: []}]`})
	for _, p := range []*pool{full, handedOver, control} {
		p.drift(goodImage)
	}
	await(t, func() error {
		if !slices.ContainsFunc(control.claims(), func(c claim) bool { return c.image == goodImage }) {
			return errors.New("no replacement was launched in the pool with room")
		}
		return nil
	})

	for _, p := range []*pool{full, handedOver} {
		p.wantCost(cost{})
		claims := p.claims()
		if len(claims) != p.size || slices.ContainsFunc(claims, func(c claim) bool { return !c.drifted }) {
			t.Errorf("%s: want %d claims, all drifted, got %+v", p.name, p.size, claims)
		}
	}
	r := full.pass()
	if r.code != 1 || !strings.Contains(r.stderr.String(), "no opted-in NodePool") {
		t.Errorf("a pass over an undecorated pool: want a refusal, got %s", r)
	}
	full.wantCost(cost{})
}

func fullPool(t *testing.T, e *env) {
	p := e.newPool(t, &pool{name: "gpu-full", sharesRecords: true})
	p.drift(goodImage)
	p.wantSuccess(p.passUntil("would delete", "--dry-run"))
	record := p.record()
	if record != "" {
		t.Errorf("a dry run wrote a record: %s", record)
	}
	p.wantCost(cost{})

	p.wantSuccess(p.passUntil("  deleted"))
	// GitOps applies everything again and again.
	p.MustApply(t, example(t, "access.yaml")...)
	p.apply()
	if p.record() == "" {
		t.Error("applying the example again dropped the record")
	}

	p.finish(1)
	p.wantCost(cost{Deleted: 4, MostNodesOut: 1, MostPodsOut: 1})
	deleted, replaced := p.events("RollNodeDeleted"), p.events("RollNodeReplaced")
	if deleted != 4 || replaced != 4 {
		t.Errorf("want 4 events of each kind, got %d deleted and %d replaced", deleted, replaced)
	}
}

// The budget allows three nodes and the PDB two pods, but the canary goes alone.
func pdbSetsThePace(t *testing.T, e *env) {
	p := e.newPool(t, &pool{name: "gpu-pace", sharesRecords: true, budgets: `[{nodes: 75%}, {nodes: "0", reasons: [Empty]}]`, maxUnavailable: 2})
	p.drift(goodImage)
	p.passUntil("soaking until")
	p.wantCost(cost{Deleted: 1, MostNodesOut: 1, MostPodsOut: 1})

	p.finish(1)
	// Whether both pods are missing at one moment is up to the timing of the drains.
	c := p.cost()
	if c.Deleted != 4 || c.MostNodesOut != 2 || c.MostPodsOut > 2 {
		t.Errorf("want 4 nodes deleted, 2 of them at once, got %+v", c)
	}
}

func dynamicPool(t *testing.T, e *env) {
	p := e.newPool(t, &pool{name: "gpu-dynamic", dynamic: true})
	p.drift(goodImage)
	p.finish(1)
	p.wantCost(cost{Deleted: 4, MostNodesOut: 1, MostPodsOut: 1})
}

// The CronJob's pod passes the restricted Pod Security level, and the scheduler
// keeps it off nodes that have room for it but are Karpenter's.
func cronJobStaysClear(t *testing.T, e *env) {
	e.newPool(t, &pool{name: "gpu-roomy", size: 1})
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "now"}, Spec: e.cronJob.Spec.JobTemplate.Spec}
	must(e.Client.BatchV1().Jobs(e.cronJob.Namespace).Create(t.Context(), job, metav1.CreateOptions{}))(t)
	await(t, func() error {
		pods := must(e.Client.CoreV1().Pods(e.cronJob.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "job-name=now"}))(t)
		for _, pod := range pods.Items {
			if pod.Spec.NodeName != "" {
				t.Fatalf("the CronJob's pod was scheduled on %s", pod.Spec.NodeName)
			}
			if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Reason == corev1.PodReasonUnschedulable && strings.Contains(c.Message, "node affinity")
			}) {
				return nil
			}
		}
		return fmt.Errorf("the scheduler has refused none of the Job's %d pods", len(pods.Items))
	})
}
