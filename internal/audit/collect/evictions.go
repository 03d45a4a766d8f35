package collect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// traces is what events or pods say of one workspace's evictions.
type traces struct {
	// forDisk is keyed by the ID of a pod, so that no later sample counts it again.
	forDisk   map[string]model.Eviction
	forMemory time.Time
}

// The kubelet's messages, from pkg/kubelet/eviction in Kubernetes. Those for caps capture a name and a size.
var (
	capMessages = map[model.Cause]*regexp.Regexp{
		model.VolumeSizeLimit: regexp.MustCompile(`Usage of EmptyDir volume "([a-z0-9-]+)" exceeds the limit "(\w+)"`),
		model.ContainerLimit:  regexp.MustCompile(`Container ([a-z0-9-]+) exceeded its local ephemeral storage limit "(\w+)"`),
		model.PodLimit:        regexp.MustCompile(`Pod ephemeral local storage usage exceeds the total limit of containers() (\w+)`),
	}
	nodeMessage    = regexp.MustCompile(`The node (was low on resource|had condition): [^.]*?(ephemeral-storage|DiskPressure|inodes)`)
	requestMessage = regexp.MustCompile(`Container ([a-z0-9-]+) was using \w+, request is (\w+)`)
)

const memoryMessage = "The node was low on resource: memory"

// parseEviction reports false if the message is not of an eviction for disk.
func parseEviction(message string) (model.Eviction, bool) {
	for cause, pattern := range capMessages {
		if parts := pattern.FindStringSubmatch(message); parts != nil {
			passed, err := storage.ParseSize(parts[2])
			return model.Eviction{Cause: cause, Name: parts[1], CapBytes: passed.Bytes, Count: 1}, err == nil
		}
	}
	parts := nodeMessage.FindStringSubmatch(message)
	if parts == nil {
		return model.Eviction{}, false
	}
	e := model.Eviction{Cause: model.NodeDisk, Count: 1, Rejected: parts[1] == "had condition"}
	if parts[2] == "inodes" {
		e.Cause = model.NodeInodes
	}
	for _, container := range requestMessage.FindAllStringSubmatch(message, -1) {
		request, _ := storage.ParseSize(container[2]) // If it does not parse, it is unknown.
		e.Containers = append(e.Containers, plan.Container{Name: container[1], Request: request})
	}
	return e, true
}

// noteEvent takes in the event of an eviction. It has no labels, so only its pod's name ties it to a workspace.
func (c *collector) noteEvent(event *corev1.Event) {
	if event.Reason != "Evicted" {
		return
	}
	stem := event.InvolvedObject.Name
	if parts := strings.Split(stem, "-"); !strings.HasSuffix(stem, model.PodSuffix) && len(parts) >= 3 {
		// A DevWorkspace's Deployment is named by its ID, and adds two parts.
		stem = strings.Join(parts[:len(parts)-2], "-")
	}
	t := c.tracesOf(model.Ref{Kind: "Pod", Namespace: event.Namespace, Name: stem})
	series := cmp.Or(event.Series, &corev1.EventSeries{})
	e, forDisk := parseEviction(event.Message)
	e.FromEvent, e.Node = true, cmp.Or(event.Source.Host, event.ReportingInstance)
	e.Time = cmp.Or(series.LastObservedTime.Time, event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time)
	// A pod is evicted once, however often the kubelet says so. Without its UID, each repeat may be another pod.
	if event.InvolvedObject.UID == "" {
		e.Count = int(max(1, event.Count, series.Count))
	}
	if forDisk {
		c.noteTrace(t, cmp.Or(string(event.InvolvedObject.UID), event.Name), e)
	} else if strings.HasPrefix(event.Message, memoryMessage) {
		t.forMemory = later(t.forMemory, e.Time)
	}
}

// noteIfEvicted keeps the eviction that a pod shows. One whose containers exit
// with 0 ends as Succeeded, and only its DisruptionTarget condition tells.
func (c *collector) noteIfEvicted(owner model.Ref, p *corev1.Pod) {
	message, at := p.Status.Message, p.CreationTimestamp.Time
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue {
			message += " " + c.Message
		}
		at = later(at, c.LastTransitionTime.Time)
	}
	e, forDisk := parseEviction(message)
	if !forDisk || e.IsForMemory(readDisk(&p.Spec)) {
		return
	}
	e.Node, e.Time, e.Containers = p.Spec.NodeName, at, readDisk(&p.Spec).Containers
	if hasEnded(p) {
		e.Leftovers = []string{p.Name}
	}
	c.noteTrace(c.tracesOf(owner), cmp.Or(string(p.UID), p.Name), e)
}

func (c *collector) tracesOf(ref model.Ref) *traces {
	if c.traces[ref] == nil {
		c.traces[ref] = &traces{forDisk: map[string]model.Eviction{}}
	}
	return c.traces[ref]
}

func (c *collector) noteTrace(t *traces, id string, e model.Eviction) {
	t.forDisk[id] = e
	if !e.IsForCap() && e.Node != "" {
		c.node(e.Node).LastEviction = later(c.node(e.Node).LastEviction, e.Time)
	}
}

// addTraces gives a workspace its evictions.
func (c *collector) addTraces(w *workspace) {
	events := cmp.Or(c.traces[model.Ref{Kind: "Pod", Namespace: w.Namespace, Name: w.podStem}], &traces{})
	all := map[string]model.Eviction{}
	maps.Copy(all, events.forDisk)
	// An evicted pod says more than the event of the same eviction.
	maps.Copy(all, cmp.Or(c.traces[podOwner(w.Ref)], &traces{}).forDisk)
	w.Evictions = slices.SortedFunc(maps.Values(all), func(a, b model.Eviction) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Cause, b.Cause), slices.Compare(a.Leftovers, b.Leftovers))
	})
	w.KilledForMemory = later(w.KilledForMemory, events.forMemory)
}
