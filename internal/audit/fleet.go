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
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

// Ref names a workspace or a node.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String names the object for people.
func (r Ref) String() string {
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
	samples int
	history *History
	// missed has the reason for each sample that failed as a whole.
	missed []string

	workspaces []*workspace
	nodes      map[string]*node
	// rules is keyed by namespace.
	rules map[string]namespaceRules
	// pods and peaks are keyed by Ref.podOwner. A peak outlives its pod.
	pods  map[Ref]*pod
	peaks map[Ref]*Usage
	// evictions holds the latest of each pod owner and of each podStem.
	evictions map[Ref]eviction
}

// newFleet returns a fleet with nothing read yet.
func newFleet(namespace string, kubectl []string) *Fleet {
	return &Fleet{
		namespace: namespace,
		kubectl:   kubectl,
		nodes:     map[string]*node{},
		peaks:     map[Ref]*Usage{},
		evictions: map[Ref]eviction{},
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
	// failure is nil unless its install is broken.
	failure  *installFailure
	updating bool
}

func (w *workspace) isPulumi() bool { return w.Kind != policy.DevWorkspace.Name }

// pod is a workspace's current pod.
type pod struct {
	name, uid, node string
	created         time.Time
	priorityClass   string
	layout
	// admitted is nil unless admission gave it a size.
	admitted *admission.Record
	// starting says that the kubelet may have no figures for it yet.
	starting bool
	// unknown says why the last sample has no figures for it, if it should have.
	unknown string
}

// Usage is the bytes that a pod uses, in the three ways that the kubelet caps.
type Usage struct {
	Total int64
	// Volumes and Containers are keyed by name.
	Volumes, Containers map[string]int64
}

// node is one node of the cluster.
type node struct {
	// capacity and allocatable are what the scheduler is told.
	capacity, allocatable int64
	object                *corev1.Node
	// disk is the sample with the least free disk, or nil if there is none.
	disk *nodeDisk
}

// nodeDisk is a node's disk at one moment.
type nodeDisk struct {
	free int64
	// workspaceBytes also counts the workspaces of namespaces that were not read.
	workspaceBytes int64
	// used has each workspace that was there, keyed by Ref.podOwner. One that
	// the kubelet had no figures for has taken nothing yet.
	used map[Ref]int64
}
