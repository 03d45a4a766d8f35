// Package audit measures the disk that a cluster's workspaces use, and judges a
// policy by it.
//
// Read is the only part that talks to a cluster. It returns a Fleet, from which
// Judge makes a report and Suggest makes a policy.
package audit

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// Ref names a workspace or a node. The fleet as a whole has only a kind.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String names the object for people.
func (r Ref) String() string {
	if r.Name == "" {
		return "The " + strings.ToLower(r.Kind)
	}
	return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

func (r Ref) compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}

// podOwner returns the name that a workspace's pod goes by. A Stack's pod is
// labelled only with its Workspace, which has the Stack's name.
func (r Ref) podOwner() Ref {
	if r.Kind == policy.Stack.Name {
		r.Kind = policy.Workspace.Name
	}
	return r
}

// Fleet is what was read from a cluster.
type Fleet struct {
	// namespace is empty if all were read.
	namespace string
	// kubectl is the command that reaches the same cluster.
	kubectl []string
	// now is the time of the last sample.
	now     time.Time
	samples int
	// admissionInUse says that admission has sized some pod.
	admissionInUse bool
	// admittedKinds are those that admission has a binding for, if bindingsRead says that we could look.
	admittedKinds []string
	bindingsRead  bool
	// history is nil unless the peaks come from there.
	history *History

	workspaces []*workspace
	nodes      map[string]*node
	// rules is keyed by namespace.
	rules map[string]namespaceRules
	// pods, peaks and gaps are keyed by Ref.podOwner. Peaks and gaps outlive their pods.
	pods  map[Ref]*pod
	peaks map[Ref]*peak
	gaps  map[Ref]gap
	// traces is keyed by pod owner for what pods show, and by podStem for what events show.
	traces map[Ref]map[string]trace

	// missed has the reason for each sample that failed as a whole.
	missed []string
	// unread has the reason for each list that the audit had to do without.
	unread map[string]string
	// unseen has the owners of pods that came and went before their objects could be read.
	unseen []string
}

// newFleet returns a fleet with nothing read yet.
func newFleet(o Options) *Fleet {
	return &Fleet{
		namespace: o.Namespace,
		kubectl:   o.Kubectl,
		nodes:     map[string]*node{},
		peaks:     map[Ref]*peak{},
		gaps:      map[Ref]gap{},
		traces:    map[Ref]map[string]trace{},
		unread:    map[string]string{},
	}
}

// workspace is a Stack, a Workspace that has no Stack, or a DevWorkspace.
type workspace struct {
	Ref
	// manifest is the object without its status. It stays JSON until it is
	// planned, as a decoded object takes several times the memory.
	manifest []byte
	// podStem is the part of a name that all its pods share.
	podStem string
	// changed is when anything but its status was last written.
	changed time.Time
	// gone says that it was deleted while the audit ran.
	gone bool
	status
}

func (w *workspace) isPulumi() bool { return w.Kind != policy.DevWorkspace.Name }

// pod is a workspace's current pod.
type pod struct {
	name, uid, node string
	// started is zero until a node has taken the pod.
	created, started time.Time
	disk             plan.Pod
	// mounted names the emptyDirs on disk that a container uses. The kubelet measures no others.
	mounted []string
	// admitted is nil unless admission gave it a size.
	admitted *admission.Record
	// initialized says that its install has ended well.
	initialized bool
	// starting says that the kubelet may have no figures for it yet.
	starting bool
	// unplaced is the scheduler's condition, if it has found no node for the pod.
	unplaced *corev1.PodCondition
	// unknown says why the last sample has no figures for it, if it should have.
	unknown string
}

// Usage is the bytes that a pod uses, in the three ways that the kubelet caps.
type Usage struct {
	Total int64
	// Volumes and Containers are keyed by name.
	Volumes, Containers map[string]int64
}

// peak is the most that a workspace's pods have used.
type peak struct {
	Usage
	// whole says that some sample had every figure. Until then, the total is only a lower bound.
	whole bool
	// installedPod is the UID of the first pod that was measured after its install.
	// measuredAt is when the kubelet last measured that pod, if it said.
	installedPod string
	measuredAt   time.Time
}

// gap counts the samples that could not measure a workspace. It has the last one's node and reason.
type gap struct {
	node, reason string
	samples      int
}

// node is one node of the cluster.
type node struct {
	// address has only what is needed to reach the kubelet. It is nil if the node was not listed.
	address *corev1.Node
	// capacity, allocatable and maxPods are what the scheduler is told.
	capacity, allocatable, maxPods int64
	// cordoned and tainted say that new workspaces are kept off it, unless they tolerate that.
	cordoned, tainted bool
	// underPressure says that it reported DiskPressure in some sample.
	underPressure bool
	// firstEviction is when it first evicted a pod for lack of disk, as far as traces go back.
	firstEviction time.Time
	// thresholds is nil until the node has been asked for them.
	thresholds *thresholds
	// disk is the sample that came nearest to an eviction, or nil if there is none.
	disk *nodeDisk
}

// node returns the node of that name, which it adds if need be.
func (f *Fleet) node(name string) *node {
	if f.nodes[name] == nil {
		f.nodes[name] = &node{}
	}
	return f.nodes[name]
}
