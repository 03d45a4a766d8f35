package fn

import (
	"maps"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

// fleet is a stand-in for Crossplane and a cluster: what a call returns is
// live for the next one.
type fleet struct {
	t         *testing.T
	generated map[string]string
	live      map[string]*fnv1.Resource
	condition *fnv1.Condition
}

func newFleet(t *testing.T, generated map[string]string) *fleet {
	return &fleet{t: t, generated: generated, live: map[string]*fnv1.Resource{}}
}

// exists puts an object in the cluster that our step has never seen.
func (f *fleet) exists(name, text string) {
	f.live[name] = &fnv1.Resource{Resource: toStruct(f.t, text)}
}

// workspace returns the live workspace, also from inside an Object.
func (f *fleet) workspace(name string) object.Node {
	live := view(f.live[name].GetResource())
	if inner := object.Lookup(live, "status", "atProvider", "manifest"); inner != nil {
		return inner
	}
	return live
}

// reconcile checks that only the specs named change, and that a further
// reconcile changes nothing at all.
func (f *fleet) reconcile(policy string, wantChanged ...string) {
	f.t.Helper()
	before := &fleet{live: f.live}
	f.apply(policy)
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(f.live)) {
		if !object.Equal(object.Lookup(before.workspace(name), "spec"), object.Lookup(f.workspace(name), "spec")) {
			changed = append(changed, name)
		}
	}
	if diff := cmp.Diff(wantChanged, changed); diff != "" {
		f.t.Fatalf("the wrong specs changed: -want, +got:\n%s", diff)
	}
	settled := f.live
	f.apply(policy)
	if diff := cmp.Diff(settled, f.live, protocmp.Transform()); diff != "" {
		f.t.Fatalf("a further reconcile changed the objects:\n%s", diff)
	}
}

func (f *fleet) apply(policy string) {
	req := newRequest(f.t)
	req.Input, req.Observed.Resources = toStruct(f.t, cases.Policy(policy)), f.live
	for name, text := range f.generated {
		req.Desired.Resources[name] = &fnv1.Resource{Resource: toStruct(f.t, text)}
	}
	rsp := call(f.t, nil, req)
	f.live, f.condition = rsp.GetDesired().GetResources(), rsp.GetConditions()[0]
	for name, resource := range f.live {
		root := view(resource.GetResource())
		live := object.NewDraft(root)
		live.Add(object.NewPath("metadata", "name"), object.NewString(name+"-x7k2p"))
		if manifest := object.Lookup(root, "spec", "forProvider", "manifest"); manifest != nil {
			live.Add(object.NewPath("status", "atProvider", "manifest"), manifest)
		}
		resource.Resource = toProto(live).GetStructValue()
	}
}

func (f *fleet) wantRequests(want map[string]string) {
	f.t.Helper()
	got := map[string]string{}
	for name := range f.live {
		got[name] = diskRequest(f.workspace(name))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("disk requests: -want, +got:\n%s", diff)
	}
}

func (f *fleet) wantCondition(reason, part string) {
	f.t.Helper()
	if f.condition.GetReason() != reason || !strings.Contains(f.condition.GetMessage(), part) {
		f.t.Errorf("want condition %s with %q, got %v", reason, part, f.condition)
	}
}

func onBranch(branch string) string {
	return "{apiVersion: pulumi.com/v1, kind: Stack, spec: {branch: " + branch + "}}"
}

func wrapped(manifest string) string {
	return "{apiVersion: kubernetes.crossplane.io/v1alpha2, kind: Object, spec: {forProvider: {manifest: " + manifest + "}}}"
}

func onChange(size string) string {
	return "rollout: OnChange\ndefaults: {storage: {request: " + size + "}, workspaceTemplate: {spec: {env: [{name: SIZE" + size + "}], " +
		"podTemplate: {spec: {volumes: [{name: cache, emptyDir: {}}], tolerations: [{key: a, operator: Exists}]}}}}}"
}

func TestOnChange(t *testing.T) {
	f := newFleet(t, map[string]string{"a": onBranch("main"), "b": onBranch("main"), "old": onBranch("main"), "wrapped": wrapped(onBranch("main")), "wrapped-old": wrapped(onBranch("main"))})
	f.exists("old", onBranch("main"))
	f.exists("wrapped-old", "{kind: Object, status: {atProvider: {manifest: "+onBranch("main")+"}}}")

	f.reconcile(onChange("1Gi"), "a", "b", "wrapped")
	f.wantRequests(map[string]string{"a": "1Gi", "b": "1Gi", "old": "", "wrapped": "1Gi", "wrapped-old": ""})
	f.wantCondition(reasonHeld, `Held: Stack "old" keeps the defaults it has until its spec changes: it has no sizes, and would get request 1Gi. Stack "wrapped-old" keeps`)
	f.wantCondition(reasonHeld, "add release: [{percent: 100}] to the policy")

	f.reconcile(onChange("2Gi"))
	f.reconcile("rollout: OnChange\nprofiles: [{name: all, skip: true}]")
	f.wantCondition(reasonHeld, `Stack "a" keeps`)

	for _, name := range []string{"b", "old"} {
		f.generated[name] = onBranch("next")
		f.reconcile(onChange("2Gi"), name)
	}
	f.generated["wrapped-old"] = wrapped(onBranch("next"))
	f.reconcile(onChange("2Gi"), "wrapped-old")
	f.wantRequests(map[string]string{"a": "1Gi", "b": "2Gi", "old": "2Gi", "wrapped": "1Gi", "wrapped-old": "2Gi"})

	f.reconcile(strings.Replace(onChange("2Gi"), "OnChange", "Immediate", 1), "a", "wrapped")
	f.reconcile(onChange("2Gi"))
	f.wantCondition(reasonApplied, "5 workspaces requesting 10Gi")
}

func TestOnChangeIgnoresMetadata(t *testing.T) {
	f := newFleet(t, map[string]string{"a": onBranch("main")})
	f.reconcile(onChange("1Gi"), "a")
	f.generated["a"] = "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {labels: {a: b}}, spec: {branch: main, commit: null}}"
	f.apply(onChange("2Gi"))
	f.wantRequests(map[string]string{"a": "1Gi"})
}

func TestOnChangeKeepsWhatAnEarlierToolAdded(t *testing.T) {
	live := func(pod string) string {
		return "{apiVersion: pulumi.com/v1, kind: Stack, spec: {branch: main, workspaceTemplate: {spec: {podTemplate: {spec: {" + pod + "}}}}}}"
	}
	f := newFleet(t, map[string]string{"request": onBranch("main"), "share": onBranch("main")})
	f.exists("request", live("containers: [{name: pulumi, resources: {requests: {ephemeral-storage: 3Gi}}}]"))
	f.exists("share", live("containers: [{name: pulumi}], volumes: [{name: share, emptyDir: {sizeLimit: 1Gi}}]"))
	f.reconcile("rollout: OnChange")
	f.wantRequests(map[string]string{"request": "3Gi", "share": ""})
}

func TestHoldNeverBreaksThePod(t *testing.T) {
	f := newFleet(t, map[string]string{"a": "{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, spec: {resources: {requests: {ephemeral-storage: 20Gi}}}}"})
	f.exists("a", "{kind: Workspace, spec: {podTemplate: {spec: {containers: [{name: pulumi, resources: {limits: {ephemeral-storage: 8Gi}}}]}}}}")
	f.reconcile("rollout: OnChange", "a")
	limits := object.NewPath("spec", "podTemplate", "spec", "containers").At(0).Key("resources", "limits").Find(f.workspace("a"))
	if got := object.StringAt(limits, "ephemeral-storage"); got != "24Gi" {
		t.Errorf("the limit is %q beside a request of 20Gi, want 24Gi", got)
	}
}

func TestForgedRecords(t *testing.T) {
	recordOf := func(f *fleet) string {
		return object.StringAt(f.workspace("a"), "metadata", "annotations", record.Annotation)
	}
	f := newFleet(t, map[string]string{"a": "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {annotations: {" + record.Annotation + ": forged}}, spec: {branch: main}}"})
	f.reconcile("rollout: OnChange\nprofiles: [{name: all, skip: true}]", "a")
	genuine := recordOf(f)
	if !strings.HasPrefix(genuine, `{"v":1,`) {
		t.Fatalf("the copy in desired state is still there: %s", genuine)
	}

	// One that reached the cluster before our step was added.
	live := f.live["a"].GetResource()
	forged := object.NewString(strings.TrimSuffix(genuine, "}") + `,"added":[["spec","serviceAccountName"],["status","secret"]]}`)
	apply(view(live), []object.Edit{{Parent: record.Path[:2], Key: record.Annotation, Value: forged}})
	live.Fields["status"] = structpb.NewStructValue(toStruct(t, "{secret: a}"))
	f.reconcile("rollout: OnChange")
	if recordOf(f) != genuine || f.workspace("a").Get("status") != nil {
		t.Errorf("the forged record had an effect: %v", f.live["a"])
	}
}

func TestSameProfileBeforeAndAfterNaming(t *testing.T) {
	for _, rest := range []string{"", ", {name: rest, skip: true}"} {
		policy := "profiles: [{name: named, match: {names: [a-*]}, storage: {request: 1Gi}}" + rest + "]"
		f := newFleet(t, map[string]string{"a": onBranch("main")})
		f.reconcile(policy, "a")
		// function-patch-and-transform copies the observed name into desired state.
		f.generated["a"] = "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: a-x7k2p}, spec: {branch: main}}"
		f.reconcile(policy)
		f.wantCondition(reasonWarnings, "name is not known")
	}
}

func TestStartedDevWorkspaceIsHeld(t *testing.T) {
	workspace := func(started, image string) string {
		return "{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, spec: {" + started + "template: {components: [{name: c, container: {image: " + image + "}}]}}}"
	}
	const started, stopped = "started: true, ", "started: false, "
	sized := func(size string) string { return "defaults: {storage: {request: " + size + "}}" }
	f := newFleet(t, map[string]string{"new": workspace(started, "a"), "old": workspace(started, "a"), "stopped": workspace(stopped, "a")})
	f.exists("old", workspace(started, "a"))
	f.reconcile(sized("1Gi"), "new", "stopped")
	f.reconcile(sized("2Gi"), "stopped")
	f.wantCondition(reasonHeld, `DevWorkspace "new" keeps the defaults it has until it stops or its spec.template changes`)
	f.reconcile("profiles: [{name: all, skip: true}]", "stopped")

	f.generated["new"], f.generated["old"], f.generated["stopped"] = workspace(started, "b"), workspace(stopped, "a"), workspace(started, "a")
	f.reconcile(sized("3Gi"), "new", "old", "stopped")
	f.wantCondition(reasonApplied, "3 workspaces requesting 9Gi")

	// A generator may leave started to the workspace's user.
	f.generated["new"] = workspace("", "b")
	f.apply(sized("4Gi"))
	f.wantCondition(reasonHeld, `DevWorkspace "new" keeps`)
}
