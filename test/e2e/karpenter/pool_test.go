//go:build e2e

package karpenter

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

var nodeClaims = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodeclaims"}

// A pool is the example's NodePool on the kwok provider, with a Deployment that
// fills it and a PDB, in a namespace of the same name. Change a field, then apply.
type pool struct {
	*env
	t *testing.T

	name           string
	size, headroom int
	dynamic        bool
	undecorated    bool
	image          string
	budgets        string
	// requirements are added to the one that names the instance type.
	requirements   string
	timeout        string
	maxUnavailable int
	// sharesRecords keeps the pool's record in the example's own ConfigMap. Other pools have
	// one each, as passes that write to the same one keep making each other start over.
	sharesRecords bool

	watch *watch
}

// newPool makes a pool, with four nodes and a budget and PDB of one unless p says
// otherwise, and waits until it is full and healthy.
func (e *env) newPool(t *testing.T, p *pool) *pool {
	p.env, p.t, p.image, p.timeout = e, t, firstImage, "1h"
	p.size, p.maxUnavailable, p.budgets = cmp.Or(p.size, 4), cmp.Or(p.maxUnavailable, 1), cmp.Or(p.budgets, `[{nodes: "1"}]`)
	p.apply()
	if !p.sharesRecords {
		p.copyRecordAccess()
	}
	await(t, p.whole)
	p.watch = startWatch(p)
	return p
}

// copyRecordAccess puts the example's ConfigMap, and the CronJob's rights to it, in the pool's namespace.
func (p *pool) copyRecordAccess() {
	for _, object := range example(p.t, "access.yaml") {
		if object.GetNamespace() == p.cronJob.Namespace && object.GetKind() != "ServiceAccount" {
			object.SetNamespace(p.name)
			p.MustApply(p.t, object)
		}
	}
}

// records returns the client for the namespace that holds the pool's record.
func (p *pool) records() corev1client.ConfigMapInterface {
	if p.sharesRecords {
		return p.Client.CoreV1().ConfigMaps(p.cronJob.Namespace)
	}
	return p.Client.CoreV1().ConfigMaps(p.name)
}

const workload = `
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trainer, namespace: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: trainer}}
  template:
    metadata: {labels: {app: trainer}}
    spec:
      nodeSelector: {karpenter.sh/nodepool: %[1]s}
      containers: [{name: trainer, image: trainer, resources: {limits: %[3]s}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: trainer, namespace: %[1]s}
spec: {maxUnavailable: %[4]d, selector: {matchLabels: {app: trainer}}}
`

// apply applies everything server-side, as Crossplane or GitOps would.
func (p *pool) apply() {
	manifest := must(p.nodePool().MarshalJSON())(p.t)
	if !p.undecorated {
		policy := example(p.t, "policy.yaml")[0]
		entry := policy.Object["nodePools"].([]any)[0].(map[string]any)
		entry["soak"], entry["timeout"] = "2s", p.timeout
		decorate := exec.Command(p.product, "decorate", "--policy-inline", string(must(policy.MarshalJSON())(p.t)))
		decorate.Stdin = bytes.NewReader(manifest)
		manifest = tools.Output(p.t, decorate)
	}
	p.MustApply(p.t, cluster.Parse(p.t, manifest)...)

	// Either way a pod fills a node. No kwok instance type has a GPU, so Karpenter
	// would launch nothing for a pod that asked for one.
	limits := "{nvidia.com/gpu: 1}"
	if p.dynamic {
		limits = "{cpu: 3}"
	}
	p.MustApply(p.t, cluster.Parse(p.t, fmt.Appendf(nil, workload, p.name, p.size, limits, p.maxUnavailable))...)
}

func (p *pool) nodePool() *unstructured.Unstructured {
	nodePool := example(p.t, "nodepool.yaml")[0]
	nodePool.SetName(p.name)
	set := func(path, text string) {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			p.t.Fatal(err)
		}
		if err := unstructured.SetNestedField(nodePool.Object, value, strings.Split(path, ".")...); err != nil {
			p.t.Fatal(err)
		}
	}
	set("spec.disruption.budgets", p.budgets)
	set("spec.template.metadata.labels", fmt.Sprintf("{%s: %s}", imageLabel, p.image))
	set("spec.template.spec.nodeClassRef", "{group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}")
	set("spec.template.spec.requirements", "[{key: node.kubernetes.io/instance-type, operator: In, values: [small]}, "+p.requirements+"]")
	set("spec.template.spec.taints", "[]")
	set("spec.replicas", fmt.Sprint(p.size))
	set("spec.limits", fmt.Sprintf("{nodes: %d}", p.size+p.headroom))
	if p.dynamic {
		unstructured.RemoveNestedField(nodePool.Object, "spec", "replicas")
		set("spec.limits", fmt.Sprintf("{cpu: %d}", 4*p.size))
	}
	return nodePool
}

// drift gives the pool a new image, and waits until Karpenter has marked its nodes.
func (p *pool) drift(image string) {
	p.image = image
	p.apply()
	await(p.t, func() error {
		i := slices.IndexFunc(p.claims(), func(c claim) bool { return c.image != image && !c.drifted })
		if i >= 0 {
			return fmt.Errorf("%s has a claim that is not yet drifted", p.name)
		}
		return nil
	})
}

type claim struct {
	name, node, image, capacityType, driftReason string
	initialized, drifted, deleting               bool
}

func (c claim) up() bool { return c.initialized && !c.deleting }

func (p *pool) selector() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: "karpenter.sh/nodepool=" + p.name}
}

func (p *pool) claims() (claims []claim) {
	for _, item := range must(p.Dynamic.Resource(nodeClaims).List(p.t.Context(), p.selector()))(p.t).Items {
		claims = append(claims, readClaim(&item))
	}
	return claims
}

func readClaim(u *unstructured.Unstructured) claim {
	c := claim{name: u.GetName(), image: u.GetLabels()[imageLabel], deleting: u.GetDeletionTimestamp() != nil}
	c.capacityType = u.GetLabels()["karpenter.sh/capacity-type"]
	c.node, _, _ = unstructured.NestedString(u.Object, "status", "nodeName")
	conditions, _, _ := unstructured.NestedSlice(u.Object, "status", "conditions")
	for _, condition := range conditions {
		condition := condition.(map[string]any)
		if condition["status"] == "True" {
			c.initialized = c.initialized || condition["type"] == "Initialized"
			c.drifted = c.drifted || condition["type"] == "Drifted"
			if condition["type"] == "Drifted" {
				c.driftReason = condition["reason"].(string)
			}
		}
	}
	return c
}

// running counts the initialized nodes of an image that aren't being deleted.
func (p *pool) running(image string) int {
	return len(slices.DeleteFunc(p.claims(), func(c claim) bool { return c.image != image || !c.up() }))
}

// whole returns nil once every node has the pool's image and every pod is Ready.
func (p *pool) whole() error {
	pdb := must(p.Client.PolicyV1().PodDisruptionBudgets(p.name).Get(p.t.Context(), "trainer", metav1.GetOptions{}))(p.t)
	nodes, pods := p.running(p.image), int(pdb.Status.CurrentHealthy)
	if nodes != p.size || pods != p.size || len(p.claims()) != p.size {
		return fmt.Errorf("%s has %d nodes of image %s and %d Ready pods, want %d", p.name, nodes, p.image, pods, p.size)
	}
	return nil
}
