package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/check"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/output"
	"github.com/workspace-defaults/function-workspace-defaults/internal/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	testcluster "github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// scene is a stand-in cluster with one roomy node. Its workspaces are in namespace team.
type scene struct {
	*fleet.Server
	t *testing.T
}

func newScene(t *testing.T) scene {
	s := scene{fleet.NewServer(t), t}
	s.AddNode(fleet.Node("roomy", fleet.GiB(500), fleet.GiB(450)), fleet.GiB(500))
	return s
}

// use takes GiB in a pod's volume and in its container.
func use(volume, container float64) fleet.Use {
	return fleet.Use{Volume: fleet.GiB(volume), Container: fleet.GiB(container)}
}

func (s scene) bare(name, workspace string) *unstructured.Unstructured {
	return fleet.Stack(s.t, "team", name, workspace)
}

// decorated returns a Stack as the function leaves it under a policy.
func (s scene) decorated(name, policyBody string) *unstructured.Unstructured {
	return fleet.Decorated(s.bare(name, ""), fleet.Policy(s.t, policyBody))
}

// run adds a workspace and its pod, after any changes to the pod.
func (s scene) run(workspace *unstructured.Unstructured, u fleet.Use, changes ...func(*corev1.Pod)) *corev1.Pod {
	pod := fleet.PodOf(s.t, workspace, "roomy")
	for _, change := range changes {
		change(pod)
	}
	s.Add(workspace)
	s.Run(pod, u)
	return pod
}

// add adds an object named rules to namespace team, given as the inside of a YAML mapping.
func (s scene) add(kind, fields string) {
	s.Add(testcluster.Parse(s.t, []byte("---\n{apiVersion: v1, kind: "+kind+", metadata: {namespace: team, name: rules}, "+fields+"}"))[0])
}

func on(node string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Spec.NodeName = node }
}

func ago(d time.Duration) metav1.Time {
	return metav1.NewTime(time.Now().Add(-d).Truncate(time.Second))
}

// stamp spells a past time as a status does.
func stamp(d time.Duration) string { return ago(d).UTC().Format(time.RFC3339) }

func aged(d time.Duration) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.CreationTimestamp, p.Status.StartTime = ago(d), new(ago(d)) }
}

func installing(p *corev1.Pod) { delete(p.Annotations, operator.InitializedAnnotation) }

// waiting makes a pod one for which the scheduler has found no node.
func waiting(d time.Duration, message string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		installing(p)
		p.Spec.NodeName = ""
		p.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message, LastTransitionTime: ago(d),
		}}}
	}
}

// withStatus sets an object's status, given as the inside of a YAML mapping.
func (s scene) withStatus(u *unstructured.Unstructured, status string) *unstructured.Unstructured {
	u.Object["status"] = testcluster.Parse(s.t, []byte("---\n{"+status+"}"))[0].Object
	return u
}

// workspaceOf returns the Workspace that the operator makes of a Stack.
func (s scene) workspaceOf(stack *unstructured.Unstructured, status string) *unstructured.Unstructured {
	workspace, err := operator.Workspace(stack)
	if err != nil {
		s.t.Fatal(err)
	}
	if status == "" {
		return workspace
	}
	return s.withStatus(workspace, status)
}

// changedAt gives an object the time of its last write.
func changedAt(u *unstructured.Unstructured, d time.Duration) *unstructured.Unstructured {
	u.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "test", Time: new(ago(d))}, {Manager: "operator", Subresource: "status", Time: new(ago(0))}})
	return u
}

func disk(size string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse(size)}
}

func binding(name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingAdmissionPolicyBinding"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}
}

// boundAt returns admission's binding for Stacks, as it was applied some time ago.
func boundAt(d time.Duration) *metav1.PartialObjectMetadata {
	bound := binding("workspace-defaults-stacks")
	bound.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(ago(d))}}
	return bound
}

// admitted sizes a pod as admission does.
func admitted(request, limit, sizeLimit string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: disk(request), Limits: disk(limit)}
		p.Spec.Volumes[0].EmptyDir.SizeLimit = new(resource.MustParse(sizeLimit))
		record := `{"v":1,"profile":"","requests":["C"],"limits":["C"],"sizeLimits":["V"]}`
		p.Annotations[admission.Annotation] = strings.NewReplacer(`"C"`, `"`+p.Spec.Containers[0].Name+`"`, `"V"`, `"`+p.Spec.Volumes[0].Name+`"`).Replace(record)
	}
}

// audited is a snapshot, with the later stages as methods.
type audited struct{ *model.Snapshot }

func (a audited) Judge(p *policy.Policy) *model.Report { return check.Report(a.Snapshot, p) }

func (s scene) tryRead(o collect.Options) (audited, error) {
	client, err := cluster.New(cluster.Options{Kubeconfig: s.Kubeconfig})
	if err != nil {
		s.t.Fatal(err)
	}
	if o.NodeTimeout == 0 {
		o.NodeTimeout = time.Minute
	}
	snapshot, err := collect.Read(s.t.Context(), client, o)
	return audited{snapshot}, err
}

func (s scene) read(o collect.Options) audited {
	s.t.Helper()
	f, err := s.tryRead(o)
	if err != nil {
		s.t.Fatal(err)
	}
	return f
}

func (s scene) judge() *model.Report { return s.read(collect.Options{}).Judge(policy.BuiltIn()) }

var kubectl = output.Kubectl{"kubectl"}

// finding is one as the JSON has it.
type finding struct {
	Code, Name, Message, Fix, Severity, Cause string
	ByHand                                    bool
}

func findingsOf(t *testing.T, r *model.Report) []finding {
	var text bytes.Buffer
	var decoded struct{ Findings []finding }
	if err := errors.Join(output.JSON(&text, r, kubectl), json.Unmarshal(text.Bytes(), &decoded)); err != nil {
		t.Fatal(err)
	}
	return decoded.Findings
}

// noPolicy is a story's policy if the fleet is judged as it is.
const noPolicy = "none"

// story is one row of a table: a cluster, a policy, and the findings that they give.
type story struct {
	reason string
	build  func(scene)
	policy string
	// want has "Code name" for each finding, and says lists what their messages and fixes must hold.
	want, says []string
	// never is what none of them may hold.
	never string
}

func tell(t *testing.T, stories []story) {
	for _, tc := range stories {
		s := newScene(t)
		tc.build(s)
		var got []string
		var text string
		var p *policy.Policy
		if tc.policy != noPolicy {
			p = fleet.Policy(t, tc.policy)
		}
		for _, f := range findingsOf(t, s.read(collect.Options{}).Judge(p)) {
			got = append(got, strings.TrimSpace(f.Code+" "+f.Name))
			if f.Severity == "note" && f.Code != "Held" {
				got[len(got)-1] += " (note)"
			}
			if !slices.Contains(check.Codes(), f.Code) {
				t.Errorf("%s: want %s among the codes that --ignore takes", tc.reason, f.Code)
			}
			text += fmt.Sprintf("%s\n%s\ncause %s, by hand %t\n", f.Message, f.Fix, f.Cause, f.ByHand)
			if f.Message == "" || f.Fix == "" {
				t.Errorf("%s: want a message and a fix, got %q and %q", tc.reason, f.Message, f.Fix)
			}
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s\n%s", tc.reason, diff, text)
		}
		wantAll(t, tc.reason, text, tc.says...)
		if tc.never != "" && strings.Contains(text, tc.never) {
			t.Errorf("%s: want no %q in:\n%s", tc.reason, tc.never, text)
		}
	}
}

func wantAll(t *testing.T, reason, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s: want %q in:\n%s", reason, part, text)
		}
	}
}
