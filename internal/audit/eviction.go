package audit

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// pulumiPodSuffix follows a Workspace's name in the name of its pod.
const pulumiPodSuffix = "-workspace-0"

// podStem returns the part of a pod's name that all of a workspace's pods share.
// An event has no labels, so this is what ties it to a workspace.
func podStem(podName string) string {
	parts := strings.Split(podName, "-")
	if strings.HasSuffix(podName, pulumiPodSuffix) || len(parts) < 3 {
		return podName
	}
	// A DevWorkspace's Deployment is named by its ID, and adds two parts.
	return strings.Join(parts[:len(parts)-2], "-")
}

// trace is what one event or one pod says of an eviction.
type trace struct {
	Eviction
	// leftover names the evicted pod, if that has ended and still exists.
	leftover string
}

// eviction is all of a workspace's traces of one cause.
type eviction struct {
	Eviction
	leftovers []string
}

// place returns the cap that was passed, or the zero place if the node ran short.
func (e Eviction) place() place {
	return map[Cause]place{VolumeSizeLimit: {plan.SizeLimit, e.Name}, ContainerLimit: {plan.Limit, e.Name}, PodLimit: podLimit}[e.Cause]
}

func (e Eviction) isForCap() bool { return e.Cause != NodeDisk && e.Cause != NodeInodes }

// The kubelet's messages, from pkg/kubelet/eviction in Kubernetes. Those for caps
// capture a name and a size.
var (
	capMessages = map[Cause]*regexp.Regexp{
		VolumeSizeLimit: regexp.MustCompile(`Usage of EmptyDir volume "([a-z0-9-]+)" exceeds the limit "(\w+)"`),
		ContainerLimit:  regexp.MustCompile(`Container ([a-z0-9-]+) exceeded its local ephemeral storage limit "(\w+)"`),
		PodLimit:        regexp.MustCompile(`Pod ephemeral local storage usage exceeds the total limit of containers() (\w+)`),
	}
	nodeMessage = regexp.MustCompile(`The node (?:was low on resource|had condition): [^.]*?(ephemeral-storage|DiskPressure|inodes)`)
)

// parseEviction reports false if the message is not of an eviction for disk.
func parseEviction(message string) (Eviction, bool) {
	for cause, pattern := range capMessages {
		parts := pattern.FindStringSubmatch(message)
		if parts != nil {
			passed, err := storage.ParseSize(parts[2])
			return Eviction{Cause: cause, Name: parts[1], CapBytes: passed.Bytes, Count: 1}, err == nil
		}
	}
	parts := nodeMessage.FindStringSubmatch(message)
	switch {
	case parts == nil:
		return Eviction{}, false
	case parts[1] == "inodes":
		return Eviction{Cause: NodeInodes, Count: 1}, true
	}
	return Eviction{Cause: NodeDisk, Count: 1}, true
}

// noteEvent keeps an event if it tells of an eviction for disk.
func (f *Fleet) noteEvent(event *corev1.Event) {
	e, forDisk := parseEviction(event.Message)
	if !forDisk || event.Reason != "Evicted" {
		return
	}
	series := cmp.Or(event.Series, &corev1.EventSeries{})
	e.Node = cmp.Or(event.Source.Host, event.ReportingInstance)
	e.Time = cmp.Or(series.LastObservedTime.Time, event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
	// A pod is evicted once, however often the kubelet says so. Without its UID, each repeat may be another pod.
	id := string(event.InvolvedObject.UID)
	if id == "" {
		id = event.Name
		e.Count = int(max(1, event.Count, series.Count))
	}
	f.noteTrace(Ref{"Pod", event.Namespace, podStem(event.InvolvedObject.Name)}, id, trace{Eviction: e})
}

// noteIfEvicted keeps the eviction that a pod shows. One whose containers exit
// with 0 ends as Succeeded, and only its DisruptionTarget condition tells.
func (f *Fleet) noteIfEvicted(owner Ref, p *corev1.Pod) {
	message, at := p.Status.Message, p.CreationTimestamp.Time
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
			message += " " + c.Message
		}
		if c.LastTransitionTime.After(at) {
			at = c.LastTransitionTime.Time
		}
	}
	if message == "" {
		return
	}
	e, forDisk := parseEviction(message)
	if !forDisk || e.isForMemory(readDisk(&p.Spec)) {
		return
	}
	e.Node, e.Time = p.Spec.NodeName, at
	t := trace{Eviction: e}
	if hasEnded(p) {
		t.leftover = p.Name
	}
	f.noteTrace(owner, cmp.Or(string(p.UID), p.Name), t)
}

// noteTrace keeps a trace under the ID of its pod, so that no later sample counts it again.
func (f *Fleet) noteTrace(of Ref, id string, t trace) {
	if f.traces[of] == nil {
		f.traces[of] = map[string]trace{}
	}
	f.traces[of][id] = t
	if t.isForCap() || t.Node == "" {
		return
	}
	n := f.node(t.Node)
	if n.firstEviction.IsZero() || t.Time.Before(n.firstEviction) {
		n.firstEviction = t.Time
	}
}

// isForMemory reports whether the eviction names an emptyDir that is not on the
// pod's disk. The kubelet has one message for those in memory and those on disk.
func (e Eviction) isForMemory(disk plan.Pod) bool {
	return e.Cause == VolumeSizeLimit && !hasEmptyDir(disk, e.Name)
}

// evictionsOf returns a workspace's evictions for disk, one for each cause, the oldest first.
func (f *Fleet) evictionsOf(w *workspace, disk plan.Pod) []eviction {
	traces := map[string]trace{}
	for id, t := range f.traces[Ref{"Pod", w.Namespace, w.podStem}] {
		if !t.isForMemory(disk) {
			traces[id] = t
		}
	}
	// An evicted pod says more than the event of the same eviction.
	maps.Copy(traces, f.traces[w.podOwner()])

	var all []eviction
	merge := func(e Eviction) *eviction {
		i := slices.IndexFunc(all, func(known eviction) bool {
			return known.Cause == e.Cause && known.Name == e.Name && known.CapBytes == e.CapBytes
		})
		if i < 0 {
			i = len(all)
			all = append(all, eviction{Eviction: Eviction{Cause: e.Cause, Name: e.Name, CapBytes: e.CapBytes}})
		}
		if !e.Time.Before(all[i].Time) {
			all[i].Time, all[i].Node = e.Time, cmp.Or(e.Node, all[i].Node)
		}
		return &all[i]
	}
	for _, id := range slices.Sorted(maps.Keys(traces)) {
		t := traces[id]
		e := merge(t.Eviction)
		e.Count += t.Count
		if t.leftover != "" {
			e.leftovers = append(e.leftovers, t.leftover)
		}
	}
	if f.history != nil {
		for _, past := range f.history.Evictions[w.Ref] {
			// The history may have counted the same traces.
			e := merge(past)
			e.Count = max(e.Count, past.Count, 1)
		}
	}
	slices.SortStableFunc(all, func(a, b eviction) int { return a.Time.Compare(b.Time) })
	return all
}
