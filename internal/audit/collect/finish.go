package collect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// finish joins what was read of each workspace and each node.
func (c *collector) finish() *model.Snapshot {
	s := c.snapshot
	for owner, w := range c.workspaces {
		if p := c.pods[owner]; p != nil {
			w.Pod, w.Unknown, w.KilledForMemory = &p.Pod, report.Escape(p.unknown), p.killedForMemory
		}
		if top := c.peaks[owner]; top != nil {
			w.Use = &top.Use
			w.Use.Installed = top.isOfWholeInstall(w, c.pods[owner])
		}
		c.addTraces(w)
		s.Workspaces = append(s.Workspaces, w.Workspace)
	}
	slices.SortFunc(s.Workspaces, func(a, b model.Workspace) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})

	s.Nodes, s.NodesListed = map[string]model.Node{}, c.unread[theNodes] == ""
	for name, n := range c.nodes {
		for owner, sample := range n.samples {
			w := c.workspaces[owner]
			if w == nil {
				n.Disk.Foreign = plan.Sum(n.Disk.Foreign, sample.used)
				continue
			}
			settled := sample.whole && sample.initialized && w.isAfterInstall(sample.measuredAt)
			n.Disk.Pods[w.Ref] = model.PodSample{Used: sample.used, Initialized: sample.initialized, Settled: settled}
		}
		s.Nodes[name] = n.Node
	}
	s.Unknown = c.describeGaps()
	return &s
}

// isOfWholeInstall reports whether sizes can rest on a workspace's peak. p is its present pod, or nil.
func (top *peak) isOfWholeInstall(w *workspace, p *pod) bool {
	switch {
	case top.installedPod == "":
		return false
	case p == nil || p.uid != top.installedPod:
		return true
	case w.Failed != nil && (w.Failed.Symptom == model.FullDisk || w.Failed.Symptom == model.HalfInstall) && !w.PodIsNewerThan(w.Failed.Time):
		return false
	}
	return w.isAfterInstall(top.measuredAt)
}

// isAfterInstall reports whether a figure is from after the last install, as far as is known.
// The kubelet's figures are late, so that of an installed pod may be from the middle of its install.
func (w *workspace) isAfterInstall(measuredAt time.Time) bool {
	return measuredAt.IsZero() || !measuredAt.Before(w.ReadyAt)
}

// describeGaps says what could not be seen, with one sentence for each reason.
func (c *collector) describeGaps() (gaps []string) {
	// nodes has the node of each workspace, by the format of its sentence and its reason.
	nodes := map[[2]string][]string{}
	for owner, g := range c.gaps {
		key := [2]string{"some samples missed %s on %s, so peaks may be higher: %s", g.reason}
		if p := c.pods[owner]; p != nil && p.unknown != "" {
			key[0] = "the use of %s on %s is unknown: %s"
		}
		if c.workspaces[owner] != nil {
			nodes[key] = append(nodes[key], g.node)
		}
	}
	add := func(format string, args ...any) { gaps = append(gaps, report.Escape(fmt.Sprintf(format, args...))) }
	for key, names := range nodes {
		add(key[0], report.Plural(len(names), "workspace"), words.Some(slices.Compact(slices.Sorted(slices.Values(names)))), key[1])
	}
	// What is unknown now comes first.
	slices.SortFunc(gaps, func(a, b string) int { return cmp.Compare(b, a) })
	if len(c.missed) > 0 {
		add("%s failed, so peaks may be higher: %s", report.Plural(len(c.missed), "sample"), c.missed[0])
	}
	for _, part := range slices.Sorted(maps.Keys(c.unread)) {
		add("%s are unknown: %s", part, c.unread[part])
	}
	return gaps
}
