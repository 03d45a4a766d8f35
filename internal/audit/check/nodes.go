package check

import (
	"fmt"
	"time"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/stuck"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// longestWait is how long a pod may wait for a node, which an autoscaler may be starting.
const longestWait = 10 * time.Minute

// reclaimAdvice gives a way out of a shortage of nodes, with its cost.
const reclaimAdvice = " Or have each Stack free its pod after an update, so that they take turns: audit --suggest --reclaim sets workspaceReclaimPolicy: Delete. " +
	"That costs a fresh install before every update."

// nodesAtRisk finds the nodes that evict now, or soon will.
func (f *fleet) nodesAtRisk() (found []model.Finding) {
	for _, n := range f.forecasts {
		var message string
		switch disk := f.Nodes[n.Name].Disk; {
		case !n.AtRisk:
			continue
		case disk != nil && disk.Headroom < 0:
			fs := disk.Tightest
			message = fmt.Sprintf("evicts now: its %s has %s free, below the kubelet's threshold of %s", fs.Name, words.Amount(fs.Free), words.Amount(fs.Threshold))
		case n.Evicting:
			message = "reports DiskPressure, which by default lasts until five minutes after it last ran short of disk or inodes"
		default:
			who := "its " + report.Plural(n.Workspaces, "workspace")
			if n.MoreWorkspaces > 0 {
				who += fmt.Sprintf(", and %d more that the scheduler would place there,", n.MoreWorkspaces)
			}
			message = fmt.Sprintf("evicts once workspaces use %s, and %s will use %s", words.Amount(*n.RoomBytes), who, words.Amount(*n.ExpectedBytes))
			if n.UncertainBytes > 0 {
				message += fmt.Sprintf("; installs are in progress, so there may be room for up to %s more", words.Amount(n.UncertainBytes))
			}
		}
		const fix = "Roll out the policy that audit --suggest prints: its request lets no more workspaces land than there is room for. Or free or add disk there. "
		found = append(found, model.NewFinding(model.NodeAtRisk, model.Ref{Kind: "Node", Name: n.Name}, fix+lastingCure, "%s", message))
	}
	return found
}

// capsAboveRoom finds the nodes that a single workspace could fill without passing its limit.
func (f *fleet) capsAboveRoom() (found []model.Finding) {
	named := map[string]bool{}
	for _, v := range f.previews {
		limit, room := max(v.Has.Limit(), v.WouldGet.Limit()), f.Nodes[v.Node()].Room
		if room.Set && limit > room.Bytes && !named[v.Node()] {
			named[v.Node()] = true
			found = append(found, model.NewFinding(model.CapAboveRoom, model.Ref{Kind: "Node", Name: v.Node()}, "That cap cannot protect the node. Lower it if no peak needs it, or use a larger disk.",
				"has room for %s in all, less than the limit of %s for %s", words.Amount(room.Bytes), words.Size(limit), v.Ref))
		}
	}
	return found
}

// wouldNotFit finds that the policy's requests are more than the nodes hold.
func (f *fleet) wouldNotFit() []model.Finding {
	if len(f.fit.Left) == 0 {
		return nil
	}
	fix := fmt.Sprintf("Add %s with %s of allocatable disk. If an autoscaler will, pass --ignore WouldNotFit.", report.Plural(f.fit.MoreNodes, "more node"), words.Amount(f.fit.NodeDisk))
	var commands []model.Command
	for _, v := range f.previews {
		if v.NeedsReclaim && !v.Deleting && !v.Gone {
			commands = append(commands, model.Command{Function: stuck.Reclaim, Args: []string{v.Namespace, v.Name}})
		}
	}
	switch {
	case f.fit.Allocatable == 0:
		fix = "No node publishes allocatable ephemeral-storage, so no pod that requests it can be placed. " +
			"Turn on localStorageCapacityIsolation in the kubelet's configuration, or set the policy's request and limit to none."
	case len(commands) > 0:
		fix = "Admission cannot set the policy's workspaceReclaimPolicy: Delete. Patch it into the Stacks, which runs pulumi up once for each, and later put it in their sources."
	case f.fit.CanReclaim:
		fix += reclaimAdvice
	}
	found := one(model.WouldNotFit, model.Ref{Kind: "Fleet"}, fix, "would request %s, of %s that is allocatable on %s, so %s would wait for good",
		words.Amount(f.fit.Requested), words.Amount(f.fit.Allocatable), report.Plural(f.fit.Nodes, "node"), report.Plural(len(f.fit.Left), "workspace"))
	found[0].Commands = commands
	return found
}

// unschedulable finds a pod that no node has disk for.
func (f *fleet) unschedulable(v preview.Preview) (found []model.Finding) {
	fix, request := "Add a node, or relieve those at risk. If the request is more than it needs, audit --suggest --for 1h gives a lower one.", words.Size(v.Has.Request())
	switch {
	case v.FailedForDisk:
		found = one(model.Unschedulable, v.Ref, fix+" Then start it again.", "failed to start, as no node had disk for its request of %s", request)
	case v.Pod == nil || v.Node() != "" || v.Pod.Waiting == nil || !v.Pod.Waiting.ForDisk || f.Time.Sub(v.Pod.Waiting.Since) <= longestWait:
		return nil
	default:
		if v.Reclaimed {
			fix += " A Stack keeps its pod while it is held or its update fails, so mend those too."
		} else if v.IsPulumi() {
			fix += reclaimAdvice
		}
		found = one(model.Unschedulable, v.Ref, fix, "has waited for a node with disk since %s; its request is %s", words.Time(v.Pod.Waiting.Since), request)
	}
	found[0].Cause = model.BlameDisk
	return found
}
