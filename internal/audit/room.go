package audit

import "github.com/workspace-defaults/function-workspace-defaults/internal/plan"

// allowForLateFigures corrects each node's sample. A node's free disk is fresh, but its
// pods' figures are up to two minutes late, so a new install looks like disk that is lost.
func (f *Fleet) allowForLateFigures() {
	uses := map[bool][]int64{}
	seen := map[Ref]*assessment{}
	for _, w := range f.workspaces {
		a := f.observe(w)
		seen[w.podOwner()] = a
		if a.installed() {
			uses[w.isPulumi()] = append(uses[w.isPulumi()], a.use.Total)
		}
	}
	medians := map[bool]int64{}
	for isPulumi := range uses {
		medians[isPulumi] = percentile(uses[isPulumi], 50)
	}

	for _, n := range f.nodes {
		if n.disk == nil {
			continue
		}
		for owner, there := range n.disk.pods {
			a := seen[owner]
			if a == nil || there.whole && there.initialized && a.isAfterInstall(there.measuredAt) {
				continue
			}
			likely := medians[a.isPulumi()]
			if a.installed() {
				likely = min(likely, a.use.Total)
			}
			late := max(0, likely-there.used)
			if there.initialized {
				there.used += late
				n.disk.pods[owner] = there
				n.disk.lateBytes = plan.Sum(n.disk.lateBytes, late)
			} else {
				// It may have written all of that, or none.
				n.disk.uncertainBytes = plan.Sum(n.disk.uncertainBytes, late)
			}
		}
	}
}

// roomOn returns how much the workspaces on a node can use in all before the kubelet
// evicts. There may be up to uncertain more, which installs in progress have taken.
func (f *Fleet) roomOn(name string) (room, uncertain int64, known bool) {
	if f.history != nil {
		room, known = f.history.RoomBytes[name]
		return room, 0, known
	}
	disk := f.nodes[name].disk
	if disk == nil {
		return 0, 0, false
	}
	return max(0, plan.Sum(disk.workspaceBytes, disk.lateBytes)+disk.headroom), disk.uncertainBytes, true
}
