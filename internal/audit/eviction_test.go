package audit

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
				"Container pulumi was using 5200Mi, request is 4Gi, has larger consumption of ephemeral-storage. "),
		},
		{reason: "a node that would not take the pod", build: with("Pod was rejected: The node had condition: [MemoryPressure DiskPressure]. "), want: evicted},
		{reason: "inodes", build: with("The node was low on resource: inodes. "), want: evicted, says: []string{"No size bounds inodes"}},
		{reason: "memory is not disk", build: with("The node was low on resource: memory. Threshold quantity: 100Mi, available: 90Mi. ")},
		{reason: "nor is an emptyDir that is not on it", build: with(`Usage of EmptyDir volume "shm" exceeds the limit "64Mi". `)},
		{reason: "a DevWorkspace's event has only its ID", build: func(s scene) { ide(s, false, true) }, want: []string{"Evicted ide"}},
		{
			reason: "its evicted pod outlasts the event", build: func(s scene) { ide(s, true, false) }, want: []string{"Evicted ide"},
			says: []string{"delete_evicted_pod team ide workspace0123-5d8f7c9b6-x2x4z"},
		},
		{
			reason: "the event of the same eviction does not hide that pod", build: func(s scene) { ide(s, true, true) }, want: []string{"Evicted ide"},
			says: []string{"delete_evicted_pod team ide workspace0123-5d8f7c9b6-x2x4z"},
		},
		{reason: "an evicted pod tells that its volume was on disk", build: editor(corev1.StorageMediumDefault), want: []string{"Evicted ide"}},
		{reason: "or that it was not", build: editor(corev1.StorageMediumMemory)},
		{
			reason: "a size limit that has been raised since fails no check", build: with(`Usage of EmptyDir volume "share" exceeds the limit "3Gi". `),
			want: []string{"Evicted a (note)"}, says: []string{"None is needed"},
		},
		{
			reason: "nor does such a limit", build: with("Pod ephemeral local storage usage exceeds the total limit of containers 4Gi. "),
			want: []string{"Evicted a (note)"}, says: []string{"None is needed"},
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

// sizedAt gives an object the time at which the owner of its sizes last wrote.
func sizedAt(u *unstructured.Unstructured, d time.Duration) *unstructured.Unstructured {
	u.SetManagedFields([]metav1.ManagedFieldsEntry{
		{Manager: "crossplane", Time: new(ago(d)), FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{"f:ephemeral-storage":{}}}`)}},
		{Manager: "kubectl-annotate", Time: new(ago(0)), FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:metadata":{}}`)}},
	})
	return u
}

func TestNodeEvictionLastsUntilTheSizesOrTheNodeChange(t *testing.T) {
	const evictedAgo = 20 * time.Minute
	with := func(message string, sized, podAge time.Duration) func(scene) {
		return func(s scene) {
			s.Add(s.evict(s.run(sizedAt(s.decorated("a", ""), sized), use(1, 0), aged(podAge)), message, evictedAgo))
		}
	}
	byAdmission := func(applied time.Duration) func(scene) {
		return func(s scene) {
			s.Add(boundAt(applied), s.evict(s.run(s.bare("a", ""), use(1, 0), admitted("4Gi", "8Gi", "6Gi"), aged(time.Minute)), fullNode, evictedAgo))
		}
	}
	onGoneNode := func(stack func(scene) *unstructured.Unstructured) func(scene) {
		return func(s scene) {
			event := s.evict(s.run(stack(s), use(1, 0)), fullNode, evictedAgo)
			event.Source.Host = "gone"
			s.Add(event)
		}
	}
	const rejected = "The node had condition: [DiskPressure]. "
	requested := func(size string) string {
		return fullNode + "Container pulumi was using 5000Mi, request is " + size + ", has larger consumption of ephemeral-storage. "
	}
	stands, mended := []string{"Evicted a"}, []string{"Evicted a (note)"}
	tell(t, []story{
		{reason: "the node has room again, but nothing has changed", build: with(fullNode, time.Hour, evictedAgo), want: stands, says: []string{"forget_evictions team a", "by hand true"}},
		{reason: "a new pod or a retry is no change", build: with(fullNode, time.Hour, time.Minute), want: stands},
		{reason: "nor is a write that brought no new pod", build: with(fullNode, time.Minute, evictedAgo), want: stands},
		{reason: "new sizes are", build: with(fullNode, 2*time.Minute, time.Minute), want: mended},
		{reason: "the kubelet's own word on the request counts first", build: with(requested("4Gi"), 2*time.Minute, time.Minute), want: stands},
		{reason: "also if the pod outlived the change", build: with(requested("0"), time.Hour, evictedAgo), want: mended},
		{reason: "a node turns pods away for a while after it ran short", build: with(rejected, evictedAgo+time.Minute, evictedAgo), want: mended},
		{reason: "but not for long", build: with(rejected, time.Hour, evictedAgo), want: stands},
		{reason: "admission came after it", build: byAdmission(5 * time.Minute), policy: namedCaps, want: mended},
		{reason: "or before", build: byAdmission(time.Hour), policy: namedCaps, want: stands},
		{reason: "the node has gone", build: onGoneNode(func(s scene) *unstructured.Unstructured { return s.decorated("a", "") }), want: mended},
		{reason: "which is no help without a request", build: onGoneNode(func(s scene) *unstructured.Unstructured { return s.bare("a", "") }), want: []string{"Evicted a", "NoRequest a"}},
		{
			reason: "a second eviction under the new sizes stands", want: stands, says: []string{"2 times"},
			build: func(s scene) {
				pod := s.run(sizedAt(s.decorated("a", ""), 10*time.Minute), use(1, 0), aged(time.Minute))
				s.Add(s.evict(pod, requested("0"), evictedAgo), s.evict(pod, fullNode, time.Minute))
			},
		},
	})
}
