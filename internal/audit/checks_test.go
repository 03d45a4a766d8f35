package audit

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

const (
	smaller    = "defaults: {storage: {request: 2Gi, limit: 4Gi, emptyDirSizeLimit: 3Gi}}\n"
	larger     = "defaults: {storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}}\n"
	immediate  = "rollout: Immediate\n"
	namedCaps  = "defaults: {storage: {limit: 8Gi, emptyDirSizeLimit: 6Gi}}\n"
	onChange   = "rollout: OnChange\n"
	cappedIDEs = "profiles: [{name: ide, match: {kinds: [DevWorkspace]}, storage: {request: 5Gi, limit: 9Gi, emptyDirSizeLimit: 7Gi}}]\n"
)

func TestDefaults(t *testing.T) {
	withEditor := func(p *corev1.Pod) { p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "editor"}) }
	tell(t, []story{{
		reason: "a decorated workspace within its sizes is healthy",
		build:  func(s scene) { s.run(s.decorated("a", ""), use(1, 1)) },
	}, {
		reason: "a bare one has escaped, which says more than Stale or Held would",
		build:  func(s scene) { s.run(s.bare("a", ""), use(1, 1)) },
		policy: onChange,
		want:   []string{"NoRequest a"},
	}, {
		reason: "one that is held without a request is still unprotected",
		build:  func(s scene) { s.run(s.decorated("a", "profiles: [{name: all, skip: true}]"), use(1, 1)) },
		policy: onChange,
		want:   []string{"NoRequest a", "Held a"},
		says:   []string{"release list"},
	}, {
		reason: "what the policy skips has not escaped",
		build:  func(s scene) { s.run(s.bare("a", ""), use(20, 1)) },
		policy: "profiles: [{name: all, skip: true}]",
	}, {
		reason: "a request of 0 is the object's own, so the policy is no fix",
		build:  func(s scene) { s.run(s.bare("a", "{resources: {requests: {ephemeral-storage: '0'}}}"), use(1, 1)) },
		want:   []string{"NoRequest a", "ZeroRequest a"},
		says:   []string{"a policy would not change that", "request is 0"},
	}, {
		reason: "fields that are null or of the wrong type stop nothing",
		build: func(s scene) {
			null, odd := s.bare("a", ""), s.withStatus(s.decorated("b", ""), "conditions: 1, lastUpdate: []")
			null.Object["spec"] = nil
			null.Object["status"] = nil
			odd.Object["spec"] = map[string]any{"workspaceTemplate": "text"}
			s.Add(null, odd)
		},
		want: []string{"NoRequest a", "NoRequest b", "Unreadable b"},
	}, {
		reason: "the planner's warnings of one code are one finding",
		build: func(s scene) {
			const shadowed = `{resources: {requests: {ephemeral-storage: 20Gi}, limits: {ephemeral-storage: 30Gi}},
				podTemplate: {spec: {containers: [{name: pulumi, resources: {requests: {ephemeral-storage: 4Gi}, limits: {ephemeral-storage: 8Gi}}}]}}}`
			s.run(fleet.Decorated(s.bare("a", shadowed), fleet.Policy(t, "")), use(1, 1))
		},
		want: []string{"ShadowedSize a"},
		says: []string{"request of 20Gi in spec.resources has no effect", "limit of 30Gi", "\nRemove the container's, or raise it.\n"},
	}, {
		reason: "a pod that is older than its decorated spec",
		build: func(s scene) {
			s.Add(s.decorated("a", ""))
			s.Run(fleet.PodOf(t, s.bare("a", ""), "roomy"), use(1, 1))
		},
		want: []string{"NoRequest a"},
		says: []string{"its pod is not"},
	}, {
		reason: "a reclaimed workspace is judged by its spec",
		build:  func(s scene) { s.Add(s.bare("a", ""), s.decorated("b", "")) },
		want:   []string{"NoRequest a"},
	}, {
		reason: "unless admission is seen to be at work",
		build: func(s scene) {
			s.Add(s.bare("a", ""))
			s.run(s.bare("b", ""), use(1, 1), admitted("4Gi", "8Gi", "6Gi"))
		},
		policy: namedCaps,
	}, {
		reason: "its bindings show that too, when every pod has been reclaimed",
		build: func(s scene) {
			s.Add(s.bare("a", ""), binding("other"), binding("workspace-defaults-stacks"))
		},
	}, {
		reason: "and they outweigh a pod that it sized before it was removed",
		build: func(s scene) {
			s.Add(s.bare("a", ""), binding("workspace-defaults-devworkspaces"))
			s.run(s.bare("b", ""), use(1, 1), admitted("4Gi", "8Gi", "6Gi"))
		},
		policy: namedCaps,
		want:   []string{"NoRequest a"},
	}, {
		reason: "older defaults without a hold",
		build:  func(s scene) { s.run(s.decorated("a", smaller), use(1, 0)) },
		policy: immediate + namedCaps,
		want:   []string{"Stale a"},
		says:   []string{"has request 2Gi, limit 4Gi, share size limit 3Gi, and would get request 4Gi, limit 8Gi, share size limit 6Gi"},
	}, {
		reason: "and with one",
		build:  func(s scene) { s.run(s.decorated("a", smaller), use(1, 0)) },
		policy: onChange,
		want:   []string{"Held a"},
	}, {
		reason: "a released workspace should have today's",
		build:  func(s scene) { s.run(s.decorated("a", smaller), use(1, 0)) },
		policy: onChange + "release: [{percent: 100}]",
		want:   []string{"Stale a"},
	}, {
		reason: "a template value is a default too",
		build:  func(s scene) { s.run(s.decorated("a", ""), use(1, 0)) },
		policy: immediate + "defaults: {workspaceReclaimPolicy: Delete}",
		want:   []string{"Stale a"},
		says:   []string{"other values would change"},
	}, {
		reason: "sizes without a record are the object's own",
		build: func(s scene) {
			stack := s.decorated("a", smaller)
			stack.SetAnnotations(nil)
			s.run(stack, use(2.1, 0))
		},
		want: []string{"OverRequest a"},
		says: []string{"count as its own", "containers[name=pulumi].resources.requests.ephemeral-storage in the Stack"},
	}, {
		reason: "admission's sizes are ours, and no hold applies to them",
		build:  func(s scene) { s.run(s.bare("a", ""), use(1, 0), admitted("2Gi", "4Gi", "3Gi")) },
		policy: onChange + namedCaps,
		want:   []string{"Stale a"},
		says:   []string{"would get request 4Gi, limit 8Gi, share size limit 6Gi", "output of the admission command"},
	}, {
		reason: "admission adds no built-in cap",
		build:  func(s scene) { s.run(s.bare("a", ""), use(1, 0), admitted("4Gi", "8Gi", "6Gi")) },
		want:   []string{"Stale a"},
		says:   []string{"and would get request 4Gi\n"},
	}, {
		reason: "admission caps a DevWorkspace that the planner cannot see whole",
		build: func(s scene) {
			ide := fleet.DevWorkspace(t, "team", "ide")
			ide.Object["spec"].(map[string]any)["contributions"] = []any{map[string]any{"name": "editor", "uri": "https://example.com"}}
			s.run(ide, use(1, 1), withEditor, admitted("5Gi", "9Gi", "7Gi"))
		},
		policy: cappedIDEs,
	}, {
		reason: "a started DevWorkspace is held whatever the rollout",
		build: func(s scene) {
			s.run(fleet.Decorated(fleet.DevWorkspace(t, "team", "ide"), fleet.Policy(t, "")), use(1, 1))
		},
		policy: cappedIDEs,
		want:   []string{"Held ide"},
		says:   []string{"stop and start it"},
	}})
}

func TestUse(t *testing.T) {
	tell(t, []story{{
		reason: "a workspace that runs well today is above the limit that it would get",
		build:  func(s scene) { s.run(s.bare("a", ""), use(3, 7)) },
		policy: namedCaps,
		want:   []string{"WouldBeEvicted a", "NoRequest a"},
		says:   []string{"uses 10.0 GiB, above the limit of 8Gi", "Raise defaults.storage.limit in the policy"},
	}, {
		reason: "or its emptyDir is",
		build:  func(s scene) { s.run(s.decorated("a", larger), use(6.5, 0)) },
		policy: onChange + "profiles: [{name: small, storage: {emptyDirSizeLimit: 5Gi}}]",
		want:   []string{"WouldBeEvicted a", "Held a"},
		says:   []string{"share size limit of 5Gi", "storage.emptyDirSizeLimit in the policy's profile small", "First mend its WouldBeEvicted finding. To end its hold"},
	}, {
		reason: "use at a cap is not above it",
		build:  func(s scene) { s.run(s.bare("a", ""), use(6, 2)) },
		policy: namedCaps,
		want:   []string{"NoRequest a"},
	}, {
		reason: "the policy is not to blame for a workspace's own limit",
		build: func(s scene) {
			s.run(fleet.Decorated(s.bare("a", "{resources: {requests: {ephemeral-storage: 2Gi}, limits: {ephemeral-storage: 2Gi}}}"), fleet.Policy(t, "")), use(2.5, 0))
		},
		want: []string{"NearCap a", "OverRequest a"},
		says: []string{"resources.limits.ephemeral-storage in the Stack"},
	}, {
		reason: "nor for one that managedFields show a person to have raised",
		build: func(s scene) {
			stack := s.decorated("a", "")
			edited := s.decorated("a", "defaults: {storage: {limit: 20Gi}}")
			stack.Object["spec"] = edited.Object["spec"]
			stack.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "kubectl-edit", FieldsV1: &metav1.FieldsV1{Raw: []byte(
				`{"f:spec":{"f:workspaceTemplate":{"f:spec":{"f:podTemplate":{"f:spec":{"f:containers":{
				"k:{\"name\":\"pulumi\"}":{"f:resources":{"f:limits":{"f:ephemeral-storage":{}}}}}}}}}}}`)}}})
			s.run(stack, use(1, 9))
		},
		policy: immediate,
		want:   []string{"OverRequest a", "Stale a"},
		says:   []string{"would get request 4Gi, limit 20Gi, share size limit 20Gi"},
	}, {
		reason: "a DevWorkspace gets no caps unless a profile opts in",
		build:  func(s scene) { s.run(fleet.DevWorkspace(t, "team", "ide"), use(30, 0)) },
		want:   []string{"NoRequest ide"},
	}, {
		reason: "80% of a cap is not near it",
		build:  func(s scene) { s.run(s.decorated("a", larger), use(16, 0)) },
		policy: larger,
		want:   []string{"OverRequest a"},
	}, {
		reason: "a held workspace that is near its cap only needs releasing",
		build:  func(s scene) { s.run(s.decorated("a", smaller), use(2.5, 0)) },
		policy: onChange + namedCaps,
		want:   []string{"NearCap a", "OverRequest a", "Held a"},
		says:   []string{"83% of its share size limit of 3Gi", "The policy gives it a size limit of 6Gi. To end its hold"},
	}, {
		reason: "a container is capped by its own limit, however much the pod may use",
		build: func(s scene) {
			s.run(s.decorated("a", ""), use(0, 0.9), func(p *corev1.Pod) {
				proxy := corev1.Container{Name: "proxy", Resources: corev1.ResourceRequirements{Requests: disk("1Gi"), Limits: disk("1Gi")}}
				p.Spec.Containers = append([]corev1.Container{proxy}, p.Spec.Containers...)
			})
		},
		want: []string{"NearCap a"},
		says: []string{"90% of its proxy limit of 1Gi"},
	}})
}

func TestWithoutAPolicy(t *testing.T) {
	const own = "{resources: {requests: {ephemeral-storage: 12Gi}}}"
	stories := []story{
		{reason: "sizes of its own are compared with nothing", build: func(s scene) { s.run(s.bare("a", own), use(9, 1)) }},
		{reason: "nor are those of any policy", build: func(s scene) { s.run(s.decorated("a", larger), use(9, 1)) }},
		{reason: "or of admission", build: func(s scene) { s.run(s.bare("a", ""), use(1, 0), admitted("2Gi", "4Gi", "3Gi")) }},
		{reason: "a bare pod is unprotected, and no cap is in sight", build: func(s scene) { s.run(s.bare("a", ""), use(9, 9)) }, want: []string{"NoRequest a"}, says: []string{"audit --suggest"}},
		{
			reason: "use is judged by the sizes that it has", build: func(s scene) { s.run(s.decorated("a", smaller), use(2.5, 0)) },
			want: []string{"NearCap a", "OverRequest a"}, says: []string{"Raise storage.emptyDirSizeLimit in your policy", "--suggest --caps"},
		},
		{
			reason: "so are its own values", want: []string{"NoRequest a", "ZeroRequest a"},
			build: func(s scene) { s.run(s.bare("a", "{resources: {requests: {ephemeral-storage: '0'}}}"), use(1, 1)) },
		},
		{
			reason: "a pod that is refused today is", want: []string{"WouldBeRefused a"},
			build: func(s scene) {
				s.add("LimitRange", "spec: {limits: [{type: Pod, max: {ephemeral-storage: 10Gi}}]}")
				s.Add(s.decorated("a", larger))
			},
		},
	}
	for i := range stories {
		stories[i].policy = noPolicy
	}
	tell(t, stories)
}

func TestAdviceReachesTheStack(t *testing.T) {
	fromKratix := func(s scene) *unstructured.Unstructured {
		stack := s.decorated("a", "")
		stack.SetAnnotations(map[string]string{record.Annotation: strings.Replace(stack.GetAnnotations()[record.Annotation], "{", `{"by":"kratix",`, 1)})
		return stack
	}
	tell(t, []story{{
		reason: "no function runs for a Stack in deletion",
		build: func(s scene) {
			stack := s.decorated("a", "")
			stack.SetDeletionTimestamp(new(ago(0)))
			s.Add(fleet.EvictionEvent(s.run(stack, use(1, 0)), shareCap))
		},
		policy: onChange + larger,
		want:   []string{"Evicted a"}, says: []string{"no policy reaches it", "emptyDir.sizeLimit in the Stack"}, never: "release",
	}, {
		reason: "Kratix never sees a patch, so neither a release nor an edit of our sizes would last",
		build: func(s scene) {
			stack := fromKratix(s)
			sizes := map[string]any{"requests": map[string]any{"ephemeral-storage": "12Gi"}, "limits": map[string]any{"ephemeral-storage": "24Gi"}}
			if err := unstructured.SetNestedMap(stack.Object, sizes, "spec", "workspaceTemplate", "spec", "resources"); err != nil {
				t.Fatal(err)
			}
			s.run(stack, use(1, 4))
		},
		want: []string{"OverRequest a", "ShadowedSize a"}, says: []string{"Kratix cannot see", "Raise defaults.storage.request in the policy"}, never: "Remove the container's",
	}, {
		reason: "one that nobody patched is healthy",
		build:  func(s scene) { s.run(fromKratix(s), use(1, 1)) },
	}})
}
