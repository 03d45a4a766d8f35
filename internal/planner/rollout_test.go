package planner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

func parse(t *testing.T, text string) object.Node { return object.FromGo(cases.Parse(t, text)) }

func load(t *testing.T, fields string) *policy.Policy {
	p, err := policy.Parse("policy", []byte(cases.Policy(fields)))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// workspace spells a Workspace. Its spec is as generated, plus the fields given.
func workspace(metadata, spec string) string {
	return "{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {name: a, namespace: team, " + metadata + "}, spec: {image: a, " + spec + "}}"
}

func sizedPod(request, limit, share string) string {
	return fmt.Sprintf("podTemplate: {spec: {containers: [{name: pulumi, resources: {requests: {ephemeral-storage: %s}, limits: {ephemeral-storage: %s}}}], "+
		"volumes: [{name: share, emptyDir: {sizeLimit: %s}}]}}", request, limit, share)
}

// wrap spells an Object with the manifests of its spec and its status.
func wrap(applied, reported string) string {
	return "{apiVersion: kubernetes.crossplane.io/v1alpha2, kind: Object, spec: {forProvider: {manifest: " + applied + "}}, status: {atProvider: {manifest: " + reported + "}}}"
}

func annotated(value string) string {
	return fmt.Sprintf("annotations: {%s: %q}, ", record.Annotation, value)
}

// recorded returns the annotation of a workspace that got the three sizes.
func recorded(t *testing.T) string {
	return annotated(planWith(t, "", workspace("", ""), nil).Annotation)
}

func planWith(t *testing.T, fields, desired string, observed object.Node) Result {
	return Find(parse(t, desired), Scope{})[0].Plan(load(t, fields), Observed(observed))
}

// outcome is what the tables below expect of a result.
type outcome struct {
	State State
	// Sizes is what the pod ends up with.
	Sizes string
	Codes []string
}

func outcomeOf(r Result) outcome {
	o := outcome{State: r.State(), Sizes: describeSizes(r.Plan)}
	for _, f := range r.Findings {
		o.Codes = append(o.Codes, f.Code.Name)
	}
	return o
}

const (
	immediate    = "rollout: Immediate\n"
	onChange     = "rollout: OnChange\n"
	skipAll      = "profiles: [{name: all, skip: true}]\n"
	oldSizes     = "request 1Gi, limit 3Gi, share size limit 2Gi"
	builtInSizes = "request 4Gi, limit 8Gi, share size limit 6Gi"
)

func TestHolds(t *testing.T) {
	old := sizedPod("1Gi", "3Gi", "2Gi")
	updateOnly := func(manifest string) string {
		return strings.Replace(wrap(manifest, "null"), "spec: {", "spec: {managementPolicies: [Observe, Update], ", 1)
	}
	renamed := func(manifest string) string { return strings.Replace(manifest, "name: a,", "name: b,", 1) }
	decorated, partial := workspace(recorded(t), old), []string{"PartialObject"}
	for reason, c := range map[string]struct {
		policy, desired, observed string
		want                      outcome
	}{
		"An unchanged workspace keeps its sizes.": {onChange, "", workspace(recorded(t), old), outcome{Held, oldSizes, nil}},
		"OnChange is the default.":                {"", "", workspace(recorded(t), old), outcome{Held, oldSizes, nil}},
		"Immediate holds nothing.":                {immediate, "", workspace(recorded(t), old), outcome{Applied, builtInSizes, nil}},
		"A release ends the hold.":                {onChange + "release: [{match: {namespaces: [team]}}]", "", workspace(recorded(t), old), outcome{Released, builtInSizes, nil}},
		"It sees a name that Crossplane generated.": {
			onChange + "release: [{match: {names: [a]}}]", strings.Replace(workspace("", ""), "name: a,", "", 1), workspace(recorded(t), old), outcome{Released, builtInSizes, nil},
		},
		"A workspace that is up to date needs no release.": {
			onChange + "release: [{percent: 100}]", "", workspace(recorded(t), sizedPod("4Gi", "8Gi", "6Gi")), outcome{Applied, builtInSizes, nil},
		},
		"An Object's spec counts, not its lagging status.": {
			onChange, wrap(workspace("", ""), "null"), wrap(workspace(recorded(t), old), workspace(recorded(t), sizedPod("2Gi", "9Gi", "9Gi"))), outcome{Held, oldSizes, nil},
		},
		"An empty report from the provider does not make a workspace new.": {
			onChange, wrap(workspace("", ""), "null"), wrap(workspace("", ""), "{}"), outcome{Held, "no sizes", nil},
		},
		"An Object that loses Create keeps what its workspace has.": {
			onChange, updateOnly(workspace("", "")), wrap(decorated, decorated), outcome{Held, oldSizes, nil},
		},
		"It still has sizes once its spec changes.": {
			onChange, updateOnly(workspace("", "pulumiLogLevel: 1")), wrap(decorated, decorated), outcome{Applied, builtInSizes, nil},
		},
		"And once it is released.": {
			onChange + "release: [{percent: 100}]", updateOnly(workspace("", "")), wrap(decorated, decorated), outcome{Released, builtInSizes, nil},
		},
		"One that only watches a decorated workspace gets nothing.": {
			onChange, updateOnly(workspace("", "")), wrap(workspace("", ""), decorated), outcome{Partial, "no sizes", partial},
		},
		"A manifest with another name is a new workspace.": {
			onChange, wrap(renamed(workspace("", "")), "null"), wrap(decorated, decorated), outcome{Applied, builtInSizes, nil},
		},
		"So is one in another namespace.": {
			onChange, wrap(strings.Replace(workspace("", ""), "team", "other", 1), "null"), wrap(decorated, decorated), outcome{Applied, builtInSizes, nil},
		},
		"What the provider still reports of the old one does not count.": {
			onChange, wrap(renamed(workspace("", "")), "null"),
			wrap(renamed(decorated), workspace(recorded(t), "resources: {limits: {ephemeral-storage: 20Gi}}, "+old)), outcome{Held, oldSizes, nil},
		},
		"An Object shows a change that arrives with the step.": {
			onChange, wrap(workspace("", "pulumiLogLevel: 1"), "null"), wrap(workspace("", ""), workspace("", "")), outcome{Applied, "request 4Gi", nil},
		},
		"It takes no values that a record does not vouch for.": {
			onChange, updateOnly(workspace("", "")), wrap(workspace("", ""), workspace(annotated("{"), old)), outcome{Partial, "no sizes", partial},
		},
		"An unreadable record keeps the live values, also under skip.": {
			onChange + skipAll, "", workspace(annotated("{"), old), outcome{Held, oldSizes, []string{"UnreadableRecord"}},
		},
		"And also those that the policy no longer gives.": {
			onChange + "defaults: {storage: {limit: none, emptyDirSizeLimit: none}}", "", workspace(annotated("{"), old), outcome{Held, oldSizes, []string{"UnreadableRecord"}},
		},
	} {
		if c.desired == "" {
			c.desired = workspace("", "")
		}
		if diff := cmp.Diff(c.want, outcomeOf(planWith(t, c.policy, c.desired, parse(t, c.observed)))); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
	}
}

func TestChangeIsSeenAfterSkipOrFault(t *testing.T) {
	for reason, c := range map[string]struct{ policy, before, after, want string }{
		"A skipped workspace has a record.": {skipAll, "", "pulumiLogLevel: 1", "request 4Gi"},
		"So has an unreadable one.":         {"", "resources: {requests: {ephemeral-storage: 4GB}}", "resources: {requests: {ephemeral-storage: 4Gi}}", "request 4Gi"},
	} {
		value := planWith(t, onChange+c.policy, workspace("", c.before), nil).Annotation
		got := planWith(t, onChange, workspace("", c.after), parse(t, workspace(annotated(value), c.before)))
		if diff := cmp.Diff(outcome{Applied, c.want, nil}, outcomeOf(got)); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
	}
}

func TestRecordFitsTheAnnotations(t *testing.T) {
	var volumes strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&volumes, "{name: v%d}, ", i)
	}
	desired := workspace("", "podTemplate: {spec: {containers: [], volumes: ["+volumes.String()+"]}}")
	first := planWith(t, onChange, desired, nil)
	if len(first.Annotation) > 1000 {
		t.Fatalf("the record has %d bytes", len(first.Annotation))
	}
	live := object.Replaced(first.Decorated(), record.Path, object.NewString(first.Annotation))
	held := planWith(t, onChange+skipAll, desired, live)
	if !object.Equal(held.Decorated(), first.Decorated()) || len(held.Findings) > 0 {
		t.Errorf("a record without its paths does not hold: state %s, findings %v", held.State(), held.Findings)
	}

	full := planWith(t, "", workspace("annotations: {a: "+strings.Repeat("a", 256<<10-60)+"}", ""), nil)
	if diff := cmp.Diff(outcome{Applied, builtInSizes, []string{"RecordTooLarge"}}, outcomeOf(full)); diff != "" || full.Annotation != "" {
		t.Errorf("got a record of %d bytes where there is no room, and -want, +got:\n%s", len(full.Annotation), diff)
	}
}

func TestExistingWorkspaceGainsNoBuiltInCap(t *testing.T) {
	const bare, large = "rollout: Immediate\ndefaults: {storage: {limit: none, emptyDirSizeLimit: none}}", "defaults: {storage: {limit: 30Gi, emptyDirSizeLimit: 20Gi}}"
	const ownRequest, ownLimit = "resources: {requests: {ephemeral-storage: 20Gi}}", "resources: {limits: {ephemeral-storage: 10Gi}}"
	for reason, c := range map[string]struct{ oldPolicy, oldSpec, storage, spec, want string }{
		"One without caps gets the request.":              {bare, "", "", "", "request 4Gi"},
		"Also one that was skipped, and changes.":         {skipAll, "", "", "pulumiLogLevel: 1", "request 4Gi"},
		"It gets a cap that the policy names.":            {bare, "", "limit: 8Gi", "", "request 4Gi, limit 8Gi"},
		"Or the other.":                                   {bare, "", "emptyDirSizeLimit: 5Gi", "", "request 4Gi, share size limit 5Gi"},
		"A large request brings no cap.":                  {bare, "", "request: 10Gi", "", "request 10Gi"},
		"A cap of its own that it drops is not replaced.": {bare, withContainer("resources: {limits: {ephemeral-storage: 2Gi}}"), "", "", "request 4Gi"},
		"One that has caps keeps them.":                   {"", "", "request: 2Gi", "pulumiLogLevel: 1", "request 2Gi, limit 8Gi, share size limit 6Gi"},
		"They rise with its own request.":                 {"", "", "", ownRequest, "request 20Gi, limit 24Gi, share size limit 22Gi"},
		"And with the policy's.":                          {"", "", "request: 10Gi", "", "request 10Gi, limit 14Gi, share size limit 12Gi"},
		"They don't fall to the built-in ones.":           {large, "", "", "", "request 4Gi, limit 30Gi, share size limit 20Gi"},
		"A size limit stays under its own limit.":         {large, "", "", ownLimit, "limit 10Gi, share size limit 10Gi"},
		"The policy can lower them by name.":              {large, "", "limit: 8Gi, emptyDirSizeLimit: 6Gi", "", builtInSizes},
		"A new volume gets none.":                         {"", "", "", "podTemplate: {spec: {containers: [], volumes: [{name: tmp}]}}", builtInSizes},
	} {
		old := parse(t, workspace("", c.oldSpec))
		live := object.Edited(old, planWith(t, c.oldPolicy, workspace("", c.oldSpec), nil).EditsWithRecord())
		fields := immediate + "defaults: {storage: {" + c.storage + "}}"
		r := planWith(t, fields, workspace("", c.spec), live)
		if got := describeSizes(r.Plan); got != c.want {
			t.Errorf("%s\ngot %s, want %s", reason, got, c.want)
		}
		preview := Find(live, Scope{})[0].Plan(load(t, fields), AsLive)
		if c.spec == c.oldSpec && describeSizes(preview.Today) != c.want {
			t.Errorf("%s\na preview says %s", reason, describeSizes(preview.Today))
		}
	}
}

func TestAsLive(t *testing.T) {
	for reason, c := range map[string]struct {
		live, today, current string
	}{
		"Recorded sizes are ours.":            {workspace(recorded(t), sizedPod("1Gi", "3Gi", "2Gi")), builtInSizes, oldSizes},
		"Without a record, they are its own.": {workspace("", sizedPod("1Gi", "3Gi", "2Gi")), oldSizes, oldSizes},
		"A bare workspace has none.":          {workspace("", ""), "request 4Gi", "no sizes"},
	} {
		r := Find(parse(t, c.live), Scope{})[0].Plan(policy.BuiltIn(), AsLive)
		if describeSizes(r.Today) != c.today || describeSizes(r.Current) != c.current || r.Outdated != (c.today != c.current) {
			t.Errorf("%s\ngot %q today and %q now; outdated: %t", reason, describeSizes(r.Today), describeSizes(r.Current), r.Outdated)
		}
	}
}

func TestDevWorkspaceIsHeldWhileItRuns(t *testing.T) {
	devWorkspace := func(metadata, started string) string {
		return "{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, metadata: {name: a, " + metadata + "}, " +
			"spec: {started: " + started + ", template: {components: [{name: tools, container: {image: a}}]}}}"
	}
	metadata := annotated(planWith(t, skipAll, devWorkspace("", "true"), nil).Annotation)
	for reason, c := range map[string]struct {
		desired, applied, reported string
		want                       State
	}{
		"One that runs is held.":                       {"true", "true", "true", Held},
		"So is one that its user started.":             {"null", "null", "true", Held},
		"So is one whose start is not reported yet.":   {"true", "true", "false", Held},
		"One that is about to start takes today's.":    {"true", "false", "false", Applied},
		"So does one that is about to stop.":           {"false", "true", "true", Applied},
		"And one that its user or the operator idled.": {"null", "null", "false", Applied},
	} {
		desired := wrap(devWorkspace("", c.desired), "null")
		observed := wrap(devWorkspace(metadata, c.applied), devWorkspace(metadata, c.reported))
		got := planWith(t, "", desired, parse(t, observed)).State()
		if got != c.want {
			t.Errorf("%s\ngot %s, want %s", reason, got, c.want)
		}
	}
}
