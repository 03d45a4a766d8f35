package audit

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

const (
	shareCap = `Usage of EmptyDir volume "share" exceeds the limit "6Gi". `
	fullNode = "The node was low on resource: ephemeral-storage. "
)

func TestEvicted(t *testing.T) {
	// The StatefulSet has replaced the pod, so only the event is left.
	with := func(message string) func(scene) {
		return func(s scene) {
			s.run(s.decorated("a-b", ""), use(1, 0))
			s.Add(fleet.EvictionEvent(s.run(s.decorated("a", ""), use(1, 0)), message))
		}
	}
	evicted := []string{"Evicted a"}
	evictedAt := time.Now()
	ide := func(s scene, podStays, eventStays bool) {
		workspace := fleet.Decorated(fleet.DevWorkspace(t, "team", "ide"), fleet.Policy(t, ""))
		workspace.Object["status"] = map[string]any{"devworkspaceId": "workspace0123"}
		old := s.run(workspace, use(1, 0)).DeepCopy()
		old.Name = "workspace0123-5d8f7c9b6-x2x4z"
		old.UID = "old"
		old.CreationTimestamp = metav1.NewTime(evictedAt)
		old.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: "The node was low on resource: ephemeral-storage. "}
		if podStays {
			s.Add(old)
		}
		if eventStays {
			event := fleet.EvictionEvent(old, old.Status.Message)
			event.LastTimestamp = metav1.NewTime(evictedAt)
			s.Add(event)
		}
	}
	// The DevWorkspace has stopped, and only its evicted pod shows the editor's volume.
	editor := func(medium corev1.StorageMedium) func(scene) {
		return func(s scene) {
			workspace := fleet.Decorated(fleet.DevWorkspace(t, "team", "ide"), fleet.Policy(t, ""))
			pod := fleet.PodOf(t, workspace, "roomy")
			pod.Spec.Volumes = []corev1.Volume{{Name: "editor", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: medium}}}}
			pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: `Usage of EmptyDir volume "editor" exceeds the limit "1Gi". `}
			s.Add(workspace, pod)
		}
	}
	tell(t, []story{
		{
			reason: "an emptyDir's size limit", build: with(`Usage of EmptyDir volume "share" exceeds the limit "6Gi". `), want: evicted,
			says: []string{"passing its share size limit of 6Gi", "defaults.storage.emptyDirSizeLimit", "emptyDir.sizeLimit in the Stack to 12Gi"},
		},
		{
			reason: "the pod's limit", build: with("Pod ephemeral local storage usage exceeds the total limit of containers 8Gi. "), want: evicted,
			says: []string{"passing its limit of 8Gi", "defaults.storage.limit"},
		},
		{
			reason: "a container's limit", build: with(`Container pulumi exceeded its local ephemeral storage limit "8Gi". `), want: evicted,
			says: []string{"passing its pulumi limit of 8Gi", "defaults.storage.limit"},
		},
		{
			reason: "a full node", want: evicted, says: []string{"node roomy ran short of disk", "defaults.storage.request"},
			build: with("The node was low on resource: ephemeral-storage. Threshold quantity: 5684331930, available: 5312040Ki. " +
				"Container pulumi was using 1200Mi, request is 0, has larger consumption of ephemeral-storage. "),
		},
		{reason: "a node that would not take the pod", build: with("Pod was rejected: The node had condition: [MemoryPressure DiskPressure]. "), want: evicted},
		{reason: "inodes", build: with("The node was low on resource: inodes. "), want: evicted, says: []string{"No size bounds inodes"}},
		{reason: "memory is not disk", build: with("The node was low on resource: memory. Threshold quantity: 100Mi, available: 90Mi. ")},
		{reason: "nor is an emptyDir that is not on it", build: with(`Usage of EmptyDir volume "shm" exceeds the limit "64Mi". `)},
		{reason: "a DevWorkspace's event has only its ID", build: func(s scene) { ide(s, false, true) }, want: []string{"Evicted ide"}},
		{
			reason: "its evicted pod outlasts the event", build: func(s scene) { ide(s, true, false) }, want: []string{"Evicted ide"},
			says: []string{"kubectl -n team delete pod workspace0123-5d8f7c9b6-x2x4z"},
		},
		{
			reason: "the event of the same eviction does not hide that pod", build: func(s scene) { ide(s, true, true) }, want: []string{"Evicted ide"},
			says: []string{"delete pod workspace0123-5d8f7c9b6-x2x4z"},
		},
		{reason: "an evicted pod tells that its volume was on disk", build: editor(corev1.StorageMediumDefault), want: []string{"Evicted ide"}},
		{reason: "or that it was not", build: editor(corev1.StorageMediumMemory)},
		{
			reason: "a size limit that has been raised since fails no check", build: with(`Usage of EmptyDir volume "share" exceeds the limit "3Gi". `),
			want: []string{"Evicted a (note)"}, says: []string{"Its share size limit has since been raised to 6Gi."},
		},
		{
			reason: "nor does such a limit", build: with("Pod ephemeral local storage usage exceeds the total limit of containers 4Gi. "),
			want: []string{"Evicted a (note)"}, says: []string{"Its limit has since been raised to 8Gi."},
		},
	})
}

// evict adds the event of one earlier pod.
func (s scene) evict(pod *corev1.Pod, message string, d time.Duration) *corev1.Event {
	event := fleet.EvictionEvent(pod, message)
	event.Name += d.String()
	event.InvolvedObject.UID = types.UID(d.String())
	event.LastTimestamp = ago(d)
	return event
}

func TestEveryTraceCounts(t *testing.T) {
	ended := func(status corev1.PodStatus) func(scene) {
		return func(s scene) { s.run(s.decorated("a", ""), use(1, 0), func(p *corev1.Pod) { p.Status = status }) }
	}
	disruption := func(message string) []corev1.PodCondition {
		return []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Message: message, LastTransitionTime: ago(0)}}
	}
	tell(t, []story{{
		reason: "a later eviction hides no earlier one, and each pod counts once",
		build: func(s scene) {
			pod := s.run(s.decorated("a", ""), use(1, 0))
			repeated := s.evict(pod, shareCap, 9*time.Minute)
			repeated.Count = 5
			s.Add(repeated, s.evict(pod, shareCap, 5*time.Minute), s.evict(pod, fullNode, time.Minute))
		},
		want: []string{"Evicted a", "Evicted a"}, says: []string{"evicted 2 times, last at", "share size limit", "ran short of disk"},
	}, {
		reason: "an event that names no UID counts as often as it was repeated",
		build: func(s scene) {
			event := s.evict(s.run(s.decorated("a", ""), use(1, 0)), shareCap, time.Minute)
			event.InvolvedObject.UID, event.Series = "", &corev1.EventSeries{Count: 3}
			s.Add(event)
		},
		want: []string{"Evicted a"}, says: []string{"evicted 3 times"},
	}, {
		reason: "a pod that exited with 0 has only a condition",
		build:  ended(corev1.PodStatus{Phase: corev1.PodSucceeded, Conditions: disruption(fullNode)}), want: []string{"Evicted a"},
	}, {
		reason: "as has one that is still stopping",
		build:  ended(corev1.PodStatus{Phase: corev1.PodRunning, Conditions: disruption(fullNode)}), want: []string{"Evicted a"},
	}, {
		reason: "a drain is no eviction for disk",
		build:  ended(corev1.PodStatus{Phase: corev1.PodSucceeded, Conditions: disruption("Eviction API: evicting")}),
	}})
}

func TestAdviceEndsANodeEviction(t *testing.T) {
	after := func(evictedAgo time.Duration, build func(scene) *corev1.Pod) func(scene) {
		return func(s scene) { s.Add(s.evict(build(s), fullNode, evictedAgo)) }
	}
	const evictedAgo = 10 * time.Minute
	untouched := func(s scene) *corev1.Pod {
		return s.run(changedAt(s.decorated("a", ""), time.Hour), use(1, 0), aged(evictedAgo))
	}
	mended := []string{"Evicted a (note)"}
	tell(t, []story{
		{reason: "nothing has been done", build: after(evictedAgo, untouched), want: []string{"Evicted a"}, says: []string{"nothing shows that the cause is gone", "forget_evictions team a"}},
		{reason: "it was long ago", build: after(2*time.Hour, untouched), want: mended},
		{
			reason: "its spec has changed since", want: mended,
			build: after(evictedAgo, func(s scene) *corev1.Pod {
				return s.run(changedAt(s.decorated("a", ""), time.Minute), use(1, 0), aged(evictedAgo))
			}),
		},
		{
			reason: "admission has sized a fresh pod", want: mended,
			build: after(evictedAgo, func(s scene) *corev1.Pod {
				return s.run(s.bare("a", ""), use(1, 0), admitted("4Gi", "8Gi", "6Gi"), aged(time.Minute))
			}),
		},
		{
			reason: "a fresh pod that is above its request will go first again", want: []string{"Evicted a", "OverRequest a"},
			build: after(evictedAgo, func(s scene) *corev1.Pod { return s.run(s.decorated("a", ""), use(2, 2.5), aged(time.Minute)) }),
		},
		{
			reason: "one on a node that is still short may too", want: []string{"Evicted a", "NodeAtRisk tight"},
			build: after(evictedAgo, func(s scene) *corev1.Pod {
				s.AddNode(fleet.Node("tight", fleet.GiB(50), fleet.GiB(45)), fleet.GiB(8))
				return s.run(s.decorated("a", ""), use(1, 0), on("tight"), aged(time.Minute))
			}),
		},
	})
}
