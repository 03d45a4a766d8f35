package audit

import (
	"cmp"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

func TestRefusal(t *testing.T) {
	// Each Stack is held at request 2Gi and limit 4Gi, and would get 4Gi and 8Gi.
	with := func(kind, fields string, names ...string) func(scene) {
		return func(s scene) {
			s.add(kind, fields)
			for _, name := range names {
				s.run(s.decorated(name, smaller), use(1, 0))
			}
		}
	}
	limits := func(item string) func(scene) { return with("LimitRange", "spec: {limits: ["+item+"]}", "a") }
	podless := func(podFields string) func(scene) {
		return func(s scene) {
			s.Add(fleet.Decorated(s.bare("a", "{podTemplate: {spec: {containers: [{name: pulumi}], "+podFields+"}}}"), fleet.Policy(t, "")))
		}
	}
	held, refused := []string{"Held a"}, []string{"WouldBeRefused a", "Held a"}
	stories := []story{
		{reason: "a maximum that holds it", build: limits("{type: Container, max: {ephemeral-storage: 8Gi}, default: {ephemeral-storage: 8Gi}}"), want: held},
		{
			reason: "a maximum below its limit", build: limits("{type: Container, max: {ephemeral-storage: 5Gi}, default: {ephemeral-storage: 5Gi}}"), want: refused,
			says: []string{"LimitRange rules wants a limit of at most 5Gi for each Container, and it would have 8Gi", "Change defaults.storage.limit in the policy, or change LimitRange rules"},
		},
		{reason: "a maximum for the pod", build: limits("{type: Pod, max: {ephemeral-storage: 7Gi}}"), want: refused},
		{reason: "a minimum", build: limits("{type: Pod, min: {ephemeral-storage: 5Gi}}"), want: refused, says: []string{"defaults.storage.request"}},
		{reason: "a ratio that it meets", build: limits("{type: Pod, maxLimitRequestRatio: {ephemeral-storage: 2}}"), want: held},
		{reason: "a ratio that it passes", build: limits("{type: Pod, maxLimitRequestRatio: {ephemeral-storage: 1500m}}"), want: refused},
		{reason: "bounds on other things", build: limits("{type: Container, max: {cpu: 1}}, {type: PersistentVolumeClaim, max: {storage: 1Gi}}"), want: held},
		{
			reason: "a default limit below the request that a DevWorkspace gets",
			build: func(s scene) {
				s.add("LimitRange", "spec: {limits: [{type: Container, default: {ephemeral-storage: 2Gi}}]}")
				s.Add(fleet.Decorated(fleet.DevWorkspace(t, "team", "a"), fleet.Policy(t, "")))
			},
			want: []string{"WouldBeRefused a"}, says: []string{"would request 4Gi, above its limit of 2Gi"},
		},
		{
			reason: "a quota with room for the growth of one, but not of both",
			build:  with("ResourceQuota", "spec: {hard: {requests.ephemeral-storage: 7Gi}}, status: {used: {requests.ephemeral-storage: 4Gi}}", "a", "b"),
			want:   []string{"WouldBeRefused b", "Held a", "Held b"}, says: []string{"would have 3.0 GiB of requests.ephemeral-storage left for it, and it needs 4Gi"},
		},
		{reason: "a quota that it just fills", build: with("ResourceQuota", "spec: {hard: {limits.ephemeral-storage: 8Gi}}, status: {used: {limits.ephemeral-storage: 4Gi}}", "a"), want: held},
		{reason: "a quota on limits", build: with("ResourceQuota", "spec: {hard: {limits.ephemeral-storage: 7Gi}}, status: {used: {limits.ephemeral-storage: 4Gi}}", "a"), want: refused},
		{
			reason: "without a pod, an init container's request is not added to the others",
			build:  podless("initContainers: [{name: seed, resources: {requests: {ephemeral-storage: 448Gi}}}]"),
		},
		{
			reason: "and each container is held to a LimitRange by itself",
			build: func(s scene) {
				s.add("LimitRange", "spec: {limits: [{type: Container, max: {ephemeral-storage: 20Gi}, default: {ephemeral-storage: 1Gi}}]}")
				podless("initContainers: [{name: seed, resources: {requests: {ephemeral-storage: 1Gi}, limits: {ephemeral-storage: 21Gi}}}]")(s)
			},
			want: []string{"WouldBeRefused a"}, says: []string{"it would have 21Gi"},
		},
		{
			reason: "a hold on sizes that are refused keeps a workspace down",
			policy: namedCaps,
			build: func(s scene) {
				s.add("LimitRange", "spec: {limits: [{type: Pod, max: {ephemeral-storage: 10Gi}}]}")
				s.Add(s.decorated("a", larger))
			},
			want: refused, says: []string{"gets no pod with the sizes that it has", "The policy's sizes would pass. To end its hold"},
		},
		{
			reason: "a request that no node can hold",
			build: func(s scene) {
				s.Add(fleet.Decorated(s.bare("a", "{resources: {requests: {ephemeral-storage: 451Gi}}}"), fleet.Policy(t, "")))
			},
			want: []string{"WouldNotFit", "WouldBeRefused a"}, says: []string{"largest node's allocatable disk, 450.0 GiB"},
		},
	}
	for i := range stories {
		stories[i].policy = cmp.Or(stories[i].policy, onChange)
	}
	tell(t, stories)
}
