// Package model has the plain data that passes between the stages of an audit.
package model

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

// IsPulumi reports whether it names a Stack or a Workspace.
func (r Ref) IsPulumi() bool { return r.Kind != policy.DevWorkspace.Name }

// Snapshot is what is known of a cluster.
type Snapshot struct {
	// Namespace is empty if all were read.
	Namespace string
	// Time is that of the last sample.
	Time    time.Time
	Samples int
	// History says how much history the peaks come from, if they do.
	History string

	// Workspaces are in order of namespace and name.
	Workspaces []Workspace
	Nodes      map[string]Node
	// NodesListed is false if we had no right to list them.
	NodesListed bool
	// LimitRanges and Quotas are keyed by namespace.
	LimitRanges map[string][]*corev1.LimitRange
	Quotas      map[string][]*corev1.ResourceQuota
	// Admission has each kind whose new pods admission sizes, with the time of its last change, if that is known.
	Admission map[string]time.Time

	// Unknown says what could not be seen, and why.
	Unknown []string
}

// Workspace is a Stack, a Workspace that has no Stack, or a DevWorkspace.
type Workspace struct {
	Ref
	// Manifest is the object without its status. As JSON, it takes a fraction of a decoded object's memory.
	Manifest []byte
	// Changed is the last write of anything but its status, and Sized the last by an owner of its disk sizes.
	Created, Changed, Sized time.Time
	// Deleting says that it waits for its finalizers, and Gone that it went while the audit ran.
	Deleting, Gone bool
	Status

	// Pod and Use are nil if there is none. Unknown says why a figure is missing that should be there.
	Pod     *Pod
	Use     *Use
	Unknown string
	// Evictions has an entry for each trace of one, the oldest first.
	Evictions []Eviction
}

// Node returns the node of the workspace's pod, or "".
func (w Workspace) Node() string { return cmp.Or(w.Pod, &Pod{}).Node }

// Peak returns the most that the workspace was seen to use, or 0.
func (w Workspace) Peak() int64 { return cmp.Or(w.Use, &Use{}).Total }

// Installed reports whether its use is that of a whole install.
func (w Workspace) Installed() bool { return w.Use != nil && w.Use.Installed }

// PodIsNewerThan reports whether the workspace's pod was made after a known time.
func (w Workspace) PodIsNewerThan(t time.Time) bool {
	return w.Pod != nil && !t.IsZero() && w.Pod.Created.After(t)
}

// PodSuffix follows a Pulumi workspace's name in the name of its pod.
const PodSuffix = "-workspace-0"

// Pod is a workspace's newest pod that has not ended.
type Pod struct {
	Name, Node string
	// Started is zero until a node has taken the pod.
	Created, Started time.Time
	Disk             plan.Pod
	// Admitted is nil unless admission gave it a size.
	Admitted *admission.Record
	// Initialized says that its install has ended well.
	Initialized bool
	// Waiting is nil if the pod runs.
	Waiting *Wait
}

// Wait is why a pod does not run.
type Wait struct {
	Since time.Time
	// Reason is the scheduler's message, or names a container and its state.
	Reason string
	// ForDisk says that the scheduler or the container lacks disk.
	ForDisk bool
}

// Use is the most that a workspace's pods have used, in the three ways that the kubelet caps.
type Use struct {
	Total int64
	// Volumes and Containers are keyed by name.
	Volumes, Containers map[string]int64
	// Whole says that some sample had every figure, and Installed that one was taken after an
	// install. Until then, the total is only a lower bound.
	Whole, Installed bool
	// Observed is for how long it was measured after an install.
	Observed time.Duration
}

// Cause is what a pod was evicted for.
type Cause string

// The causes. The first three are caps.
const (
	VolumeSizeLimit Cause = "sizeLimit"
	PodLimit        Cause = "limit"
	ContainerLimit  Cause = "containerLimit"
	NodeDisk        Cause = "nodeDisk"
	NodeInodes      Cause = "nodeInodes"
)

// Eviction is a workspace's evictions for one cause.
type Eviction struct {
	Cause Cause `json:"cause"`
	// Name is that of the volume or container whose cap was passed, and CapBytes that cap.
	Name     string `json:"name,omitempty"`
	CapBytes int64  `json:"capBytes,omitempty"`
	// Node and Time are those of the latest.
	Node  string    `json:"node,omitempty"`
	Time  time.Time `json:"time"`
	Count int       `json:"count"`
	// Mended says that the cause is gone. Only a report sets it.
	Mended bool `json:"mended"`

	// Containers has the evicted pod's requests, as far as the trace gives them.
	Containers []plan.Container `json:"-"`
	// Rejected says that the node, short of disk already, never started the pod.
	Rejected bool `json:"-"`
	// FromEvent says that only an event tells of it, so that it may be for memory.
	FromEvent bool `json:"-"`
	// Leftovers names the evicted pods that still exist.
	Leftovers []string `json:"-"`
}

// IsForCap is false if the node ran short.
func (e Eviction) IsForCap() bool { return e.Cause != NodeDisk && e.Cause != NodeInodes }

// IsForMemory reports whether the eviction names an emptyDir that is not on the
// pod's disk. The kubelet has one message for those in memory and those on disk.
func (e Eviction) IsForMemory(disk plan.Pod) bool {
	return e.Cause == VolumeSizeLimit && !HasEmptyDir(disk, e.Name)
}

// Place returns the cap that was passed.
func (e Eviction) Place() Place {
	if e.Cause == VolumeSizeLimit {
		return Place{plan.SizeLimit, e.Name}
	}
	return Place{plan.Limit, e.Name}
}

// SameCause reports whether two evictions are for the same cap, or the same shortage.
func (e Eviction) SameCause(other Eviction) bool {
	return e.Cause == other.Cause && e.Name == other.Name && e.CapBytes == other.CapBytes
}

// Node is one node of the cluster, or one that has left it.
type Node struct {
	// Listed says that the cluster has it now.
	Listed  bool
	Created time.Time
	// Allocatable and MaxPods are what the scheduler is told.
	Allocatable, MaxPods int64
	// Cordoned and Tainted say that new workspaces are kept off it, unless they tolerate that.
	Cordoned, Tainted bool
	// UnderPressure says that it reported DiskPressure in some sample.
	UnderPressure bool
	// LastEviction is when it last evicted any pod for lack of disk, as far as traces go back.
	LastEviction time.Time
	// Room is how much its workspaces can use in all before the kubelet evicts.
	Room plan.Amount
	// Disk is the sample that came nearest to an eviction, or nil if there is none.
	Disk *Disk
}

// Evicting reports whether the node is below a threshold, or says that it was.
func (n Node) Evicting() bool { return n.UnderPressure || n.Disk != nil && n.Disk.Headroom < 0 }

// Disk is a node's disk at one moment.
type Disk struct {
	// Free is what is free on the kubelet's own disk.
	Free int64
	// Tightest is the filesystem that reaches its threshold first, after workspaces write Headroom more.
	Tightest Filesystem
	Headroom int64
	// GuessedThresholds says that the kubelet's own could not be read.
	GuessedThresholds bool
	// Used is what all workspaces use, and Foreign the part of that by workspaces that were not read.
	Used, Foreign int64
	// Unexplained is the disk in use that no pod's figure accounts for.
	Unexplained int64
	Pods        map[Ref]PodSample
}

// Filesystem is one of a node's disks. Free includes the images that the kubelet would delete before it evicts.
type Filesystem struct {
	Name            string
	Free, Threshold int64
}

// PodSample is one pod at one moment.
type PodSample struct {
	Used int64
	// Initialized says that its install had ended, and Settled that Used is whole, and from after that.
	Initialized, Settled bool
}
