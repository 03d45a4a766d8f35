package noderoll

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/noderoll/record"
)

const (
	// doNotDisrupt is Karpenter's annotation that pins a node or a pod.
	doNotDisrupt = "karpenter.sh/do-not-disrupt"
	// disruptedTaint is the NoSchedule taint on a node that Karpenter is removing.
	disruptedTaint = "karpenter.sh/disrupted"
)

// apiPool is the part of a NodePool that we read.
type apiPool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template   template            `json:"template"`
		Replicas   *int                `json:"replicas"`
		Limits     corev1.ResourceList `json:"limits"`
		Disruption struct {
			Budgets []karpenter.Budget `json:"budgets"`
		} `json:"disruption"`
	} `json:"spec"`
	Status struct {
		Resources           corev1.ResourceList `json:"resources"`
		NodeClassGeneration int64               `json:"nodeClassObservedGeneration"`
		Conditions          []metav1.Condition  `json:"conditions"`
	} `json:"status"`
}

// A template is a NodePool's spec.template. We hash it ourselves, because
// Karpenter's hash comes later than the edit and leaves out requirements.
type template struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Requirements []karpenter.Requirement `json:"requirements"`
	} `json:"spec"`
	sum [sha256.Size]byte
}

// UnmarshalJSON hashes the whole template, also the fields that we don't read.
func (t *template) UnmarshalJSON(text []byte) error {
	type fields template
	t.sum = sha256.Sum256(text)
	return json.Unmarshal(text, (*fields)(t))
}

// requirements returns the template's requirements. Karpenter treats its labels as
// requirements too, which matters for those that choose capacity.
func (t *template) requirements() []karpenter.Requirement {
	all := t.Spec.Requirements
	for _, key := range []string{karpenter.CapacityTypeLabel, corev1.LabelInstanceTypeStable, corev1.LabelTopologyZone, corev1.LabelArchStable} {
		value, ok := t.Metadata.Labels[key]
		if ok {
			all = append(all, karpenter.Requirement{Key: key, Operator: "In", Values: []string{value}})
		}
	}
	return all
}

// apiClaim is the part of a NodeClaim that we read.
type apiClaim struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		NodeName   string             `json:"nodeName"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// condition returns the condition of a type, which is zero if there is none.
func condition(conditions []metav1.Condition, conditionType string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(conditions, conditionType), metav1.Condition{})
}

// templateHash reads Karpenter's hash from a pool's or a claim's annotations.
func templateHash(annotations map[string]string) Hash {
	return Hash{Version: annotations["karpenter.sh/nodepool-hash-version"], Value: annotations["karpenter.sh/nodepool-hash"]}
}

// newPool keeps what a decision needs of a NodePool. So do the other new functions below.
func newPool(p *apiPool) Pool {
	return Pool{
		Name:         p.Name,
		UID:          string(p.UID),
		Annotations:  p.Annotations,
		Deleting:     p.DeletionTimestamp != nil,
		Revision:     fmt.Sprintf("%.8x-%d", p.Spec.Template.sum, p.Status.NodeClassGeneration),
		Hash:         templateHash(p.Annotations),
		NotReady:     whyNotReady(p),
		Replicas:     p.Spec.Replicas,
		Limits:       p.Spec.Limits,
		Usage:        p.Status.Resources,
		Requirements: p.Spec.Template.requirements(),
		Budgets:      p.Spec.Disruption.Budgets,
	}
}

// whyNotReady says why a pool's conditions show that Karpenter would launch no node.
func whyNotReady(p *apiPool) string {
	ready := condition(p.Status.Conditions, "Ready")
	registration := condition(p.Status.Conditions, "NodeRegistrationHealthy")
	switch {
	case ready.Status != metav1.ConditionTrue:
		return "it is not Ready (" + cmp.Or(ready.Message, ready.Reason, "Karpenter has not reported on it") + ")"
	// Early releases of Karpenter leave the generation out.
	case ready.ObservedGeneration != 0 && ready.ObservedGeneration < p.Generation:
		return "Karpenter has not seen its latest change"
	// This condition is no part of Ready, and can outlive its cause.
	case registration.Status == metav1.ConditionFalse:
		return "NodeRegistrationHealthy is False (" + cmp.Or(registration.Message, registration.Reason) +
			"); once the cause is fixed, reset it with any edit of the pool's spec, such as a budget, or of its NodeClass"
	}
	return ""
}

func newClaim(c *apiClaim) Claim {
	drifted := condition(c.Status.Conditions, karpenter.DriftedReason)
	return Claim{
		Name:            c.Name,
		UID:             string(c.UID),
		ResourceVersion: c.ResourceVersion,
		Pool:            c.Labels["karpenter.sh/nodepool"],
		Node:            c.Status.NodeName,
		Labels:          c.Labels,
		Created:         c.CreationTimestamp.Time,
		Hash:            templateHash(c.Annotations),
		DoNotDisrupt:    c.Annotations[doNotDisrupt] == "true",
		Launched:        meta.IsStatusConditionTrue(c.Status.Conditions, "Launched"),
		LaunchError:     launchError(condition(c.Status.Conditions, "Launched")),
		Initialized:     meta.IsStatusConditionTrue(c.Status.Conditions, "Initialized"),
		Deleting:        c.DeletionTimestamp != nil,
		Terminating:     meta.IsStatusConditionTrue(c.Status.Conditions, "InstanceTerminating"),
		Drifted:         drifted.Status == metav1.ConditionTrue,
		DriftReason:     drifted.Reason,
		DriftedSince:    drifted.LastTransitionTime.Time,
	}
}

// launchError returns the reason in a Launched condition that shows a failure.
// Karpenter leaves the condition Unknown while it retries.
func launchError(launched metav1.Condition) string {
	if launched.Status == metav1.ConditionTrue || launched.Reason == "AwaitingReconciliation" {
		return ""
	}
	return cmp.Or(launched.Message, launched.Reason)
}

func newNode(n *corev1.Node) Node {
	tainted := slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == disruptedTaint })
	node := Node{
		Name:         n.Name,
		Disrupted:    n.DeletionTimestamp != nil || tainted,
		DoNotDisrupt: n.Annotations[doNotDisrupt] == "true",
		Extended:     map[string]int64{},
	}
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady {
			node.Ready = c.Status == corev1.ConditionTrue
			node.ReadySince = c.LastTransitionTime.Time
		}
	}
	for key, amount := range n.Status.Allocatable {
		// Kubernetes' own resources have no domain, or its own.
		name := string(key)
		if strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix) && !amount.IsZero() {
			node.Extended[name] = amount.Value()
		}
	}
	return node
}

// apiPod is the part of a pod that we read.
type apiPod struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		NodeName    string              `json:"nodeName"`
		Tolerations []corev1.Toleration `json:"tolerations"`
	} `json:"spec"`
	Status struct {
		Phase      corev1.PodPhase    `json:"phase"`
		StartTime  metav1.Time        `json:"startTime"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func newPod(p *apiPod) Pod {
	ready := condition(p.Status.Conditions, "Ready")
	pod := Pod{
		Namespace:    p.Namespace,
		Name:         p.Name,
		Node:         p.Spec.NodeName,
		Labels:       p.Labels,
		DoNotDisrupt: p.Annotations[doNotDisrupt],
		Pending:      p.Status.Phase == corev1.PodPending,
		Ready:        ready.Status == metav1.ConditionTrue,
		ReadySince:   ready.LastTransitionTime.Time,
		Created:      p.CreationTimestamp.Time,
		Started:      p.Status.StartTime.Time,
	}
	owner := ownerOf(p)
	static := owner.Group == "" && owner.Kind == "Node"
	pod.Daemon = static || owner.Kind == "DaemonSet"
	pod.Stays = static || (pod.Daemon && slices.ContainsFunc(p.Spec.Tolerations, toleratesDisruption))
	if !pod.Daemon {
		pod.Owner = owner
	}
	return pod
}

// ownerOf returns a pod's controller. It looks through a Deployment's ReplicaSet,
// so that a rollout in the middle of a roll is still the same workload.
func ownerOf(p *apiPod) record.Owner {
	ref := metav1.GetControllerOfNoCopy(p)
	if ref == nil {
		return record.Owner{}
	}
	group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
	deployment, hashed := strings.CutSuffix(ref.Name, "-"+p.Labels["pod-template-hash"])
	if hashed && group == "apps" && ref.Kind == "ReplicaSet" {
		return record.Owner{Group: group, Kind: "Deployment", Namespace: p.Namespace, Name: deployment}
	}
	return record.Owner{Group: group, Kind: ref.Kind, Namespace: p.Namespace, Name: ref.Name}
}

// toleratesDisruption reports whether a toleration keeps Karpenter from evicting its pod.
func toleratesDisruption(t corev1.Toleration) bool {
	return (t.Key == "" || t.Key == disruptedTaint) &&
		(t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) &&
		(t.Operator == corev1.TolerationOpExists || t.Value == "")
}
