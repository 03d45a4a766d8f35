package noderoll

import (
	"slices"
	"strings"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/noderoll/record"
)

// A view is a snapshot with indexes, and the rolls under way in it.
type view struct {
	*Snapshot
	now time.Time
	// rolls has one roll for each marked pool, ordered by name.
	rolls []*roll

	nodes       map[string]*Node
	byUID       map[string]*member
	podsByNode  map[string][]*Pod
	podsByOwner map[record.Owner][]*Pod
	readyPods   map[record.Owner]int
}

// A member is a NodeClaim with its node, which may be nil, and that node's pods.
type member struct {
	*Claim
	node *Node
	pods []*Pod
}

// newView indexes a snapshot.
func newView(s *Snapshot, now time.Time) *view {
	v := &view{
		Snapshot: s,
		// Kubernetes keeps times to the second, and ours are compared with them.
		now:         now.UTC().Truncate(time.Second),
		nodes:       map[string]*Node{},
		byUID:       map[string]*member{},
		podsByNode:  map[string][]*Pod{},
		podsByOwner: map[record.Owner][]*Pod{},
		readyPods:   map[record.Owner]int{},
	}
	for _, n := range s.Nodes {
		v.nodes[n.Name] = &n
	}
	for i := range s.Pods {
		p := &s.Pods[i]
		if p.Node != "" {
			v.podsByNode[p.Node] = append(v.podsByNode[p.Node], p)
		}
		v.podsByOwner[p.Owner] = append(v.podsByOwner[p.Owner], p)
		if v.serving(p) {
			v.readyPods[p.Owner]++
		}
	}
	byPool := map[string][]*member{}
	for _, c := range s.Claims {
		m := &member{Claim: &c, node: v.nodes[c.Node], pods: v.podsByNode[c.Node]}
		v.byUID[m.UID] = m
		byPool[m.Pool] = append(byPool[m.Pool], m)
	}
	for _, p := range s.Pools {
		if p.marked() {
			v.rolls = append(v.rolls, newRoll(v, &p, byPool[p.Name]))
		}
	}
	slices.SortFunc(v.rolls, func(a, b *roll) int { return strings.Compare(a.pool.Name, b.pool.Name) })
	return v
}

// serving reports whether a pod is Ready on a node that exists. A pod that has
// outlived its node still says Ready until Kubernetes collects it.
func (v *view) serving(p *Pod) bool { return p.Ready && v.nodes[p.Node] != nil }

// leaving reports whether anyone has begun to remove the node.
func (m *member) leaving() bool {
	return m.Deleting || (m.node != nil && m.node.Disrupted)
}

// available reports whether the node can run pods and is staying.
func (m *member) available() bool {
	return m.Initialized && m.node != nil && m.node.Ready && !m.leaving()
}

// count returns how many items pass a test.
func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// stamp formats a time for a message.
func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
