package explain

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

const (
	immediate = "rollout: Immediate\n"
	onChange  = "rollout: OnChange\n"
	larger    = "defaults: {storage: {request: 5Gi}}\n"
	releaseA  = "release: [{match: {names: [a]}}]\n"
	skipAll   = "profiles: [{name: all, skip: true}]\n"
	// sidecar lacks its closing brace, so that more defaults can follow.
	sidecar = "defaults: {workspaceTemplate: {spec: {podTemplate: {spec: {containers: [{name: proxy, image: a}]}}}}"
	// noOld stands for a run without --against.
	noOld = "none"
)

func TestOutcomes(t *testing.T) {
	generated, unrecorded := stack("a", "", ""), stack("a", "uid: '1'", "")
	live := created(t, "", generated)
	ide := func(started bool) string {
		return created(t, "", fmt.Sprintf("{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, metadata: {name: a}, "+
			"spec: {started: %t, template: {components: [{name: tools, container: {image: a}}]}}}", started))
	}
	inObject := func(manifest string) string {
		return "{apiVersion: kubernetes.crossplane.io/v1alpha2, kind: Object, metadata: {name: o, uid: '2'}, spec: {forProvider: {manifest: " + manifest + "}}}"
	}
	const loses = "none>100m 4Gi>none 8Gi>none 6Gi>none"
	requestOnly := created(t, "defaults: {storage: {limit: none, emptyDirSizeLimit: none}}", generated)
	for _, c := range []struct {
		reason, input, old, policy string
		outcome                    Outcome
		// change is the differences under --against.
		change string
	}{
		{"A generated object gets values.", generated, noOld, onChange, GetsValues, ""},
		{"Equal policies give it the same.", generated, "", "", Unchanged, ""},
		{"Different ones change it.", generated, "", immediate + larger, Changes, "4Gi>5Gi"},
		{"By default it would wait.", generated, "", larger, Waits, "4Gi>5Gi"},
		{"It would not if it is released.", generated, "", larger + onChange + releaseA, Released, "4Gi>5Gi"},
		{"A NodePool never waits.", "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {disruption: {budgets: []}}}", "", onChange + "nodePools: [{drift: TerminateFirst}]", Changes, `none>{"nodes":"000","reasons":["Drifted"]}`},

		{"A live object has what its policy gives.", live, noOld, "", Unchanged, ""},
		{"Its record is enough to compare it with a new policy.", live, noOld, larger + onChange, Waits, ""},
		{"Its record tells that the request is ours.", live, "", immediate + larger, Changes, "4Gi>5Gi"},
		{"So it does in an Object.", inObject(live), "", immediate + larger, Changes, "4Gi>5Gi"},
		{"OnChange holds it.", live, onChange, larger + onChange, Waits, "4Gi>5Gi"},
		{"A release alone sets it off.", live, larger + onChange, larger + onChange + releaseA, Released, "4Gi>5Gi"},
		{"So does the last step of a rollout.", live, larger + onChange, immediate + larger, Changes, "4Gi>5Gi"},
		{"A release of another leaves it waiting.", live, larger + onChange, larger + onChange + "release: [{match: {names: [b]}}]", StillWaits, ""},
		{"The change is from what it has.", live, larger + onChange, immediate + "defaults: {storage: {request: 6Gi}}", Changes, "4Gi>6Gi"},
		{"Going back to what it has changes nothing.", live, larger + onChange, "", Unchanged, ""},
		{"A release with nothing new to give changes nothing.", live, onChange, onChange + releaseA, Unchanged, ""},
		{"A skip takes its defaults away.", live, "", immediate + skipAll, Changes, loses},
		{"If no policy is what it has, the step has not reached it.", live, immediate + larger, immediate + larger, Stale, ""},
		{"Its own request stays its own.", created(t, "", stack("a", "", "workspaceTemplate: {spec: {resources: {requests: {ephemeral-storage: 3Gi}}}}")), "", larger, Unchanged, ""},
		{"A container's empty resources are no difference.", created(t, sidecar+"}", generated), sidecar + "}", onChange + sidecar + ", storage: {request: 5Gi}}", Waits, "4Gi>5Gi"},
		{"A started DevWorkspace waits, whatever the policy says.", ide(true), "", larger + releaseA, Waits, "4Gi>5Gi"},
		{"A stopped one does not.", ide(false), "", larger + onChange, Changes, "4Gi>5Gi"},

		{"Adding the step changes a live object without a record.", unrecorded, noOld, immediate, Changes, ""},
		{"By default it does not.", unrecorded, noOld, "", Waits, ""},
		{"An Object is live for its manifest.", inObject(generated), noOld, onChange, Waits, ""},
		{"It is compared as a generated one is.", unrecorded, "", immediate + larger, Changes, "4Gi>5Gi"},
		{"A release gives it the request.", unrecorded, onChange, onChange + releaseA, Released, "none>4Gi"},
		{"A cap reaches it once the policy names that.", requestOnly, "", immediate + "defaults: {storage: {limit: 8Gi}}", Changes, "none>8Gi"},
		{"Until then it is up to date without one.", requestOnly, noOld, "", Unchanged, ""},
	} {
		req := Request{Policy: policyOf(t, c.policy)}
		if c.old != noOld {
			req.Against = policyOf(t, c.old)
		}
		r := explain(t, req, c.input)
		var differences []string
		if r.Against != nil && len(r.Against.Changes) > 0 {
			for _, d := range r.Against.Changes[0].Differences {
				differences = append(differences, show(d.Old)+">"+show(d.New))
			}
		}
		if diff := cmp.Diff([]string{string(c.outcome), c.change}, []string{string(r.Objects[0].Outcome), strings.Join(differences, " ")}); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}

func TestCheckAsksForNoCapThatAWorkspaceCannotGain(t *testing.T) {
	for _, fields := range []string{"defaults: {storage: {limit: none, emptyDirSizeLimit: none}}", skipAll} {
		live := created(t, fields, stack("a", "", ""))
		err := explain(t, Request{Policy: policy.BuiltIn()}, live).Check()
		if lacksRequest := fields == skipAll; (err != nil) != lacksRequest {
			t.Errorf("made under %s: got %v", fields, err)
		}
	}
}

// What explain says of a live fleet must be what the next reconcile does.
func TestPredictionsComeTrue(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	anyPolicy := func() string {
		return pick(immediate, "", onChange) + pick("", "", releaseA, "release: [{percent: 50}]\n") + pick("", "", "", skipAll) +
			pick("", larger, sidecar+"}", "defaults: {storage: {request: none, limit: none}}",
				"defaults: {storage: {limit: none, emptyDirSizeLimit: none}}", "defaults: {storage: {limit: 8Gi}}", "defaults: {storage: {limit: 30Gi}}",
				"defaults: {workspaceTemplate: {spec: {env: [{name: A, value: b}]}}}\n")
	}
	seen := map[Outcome]int{}
	for range 400 {
		generated := stack(pick("a", "b", "c"), "", pick("", "workspaceTemplate: {spec: {resources: {requests: {ephemeral-storage: 9Gi}}}}"))
		first, old, next := anyPolicy(), anyPolicy(), anyPolicy()
		live, _ := reconcile(t, policyOf(t, old), generated, created(t, first, generated))
		after, result := reconcile(t, policyOf(t, next), generated, live)
		changed := !object.Equal(parse(t, live).Get("spec"), parse(t, after).Get("spec"))

		r := explain(t, Request{Policy: policyOf(t, next), Against: policyOf(t, old)}, live)
		outcome := r.Objects[0].Outcome
		seen[outcome]++
		want := []bool{changed, changed && result.Released, result.Held != ""}
		got := []bool{r.Against.Now+r.Against.Released == 1, outcome == Released, outcome == Waits || outcome == StillWaits}
		if !slices.Equal(want, got) {
			t.Fatalf("%s: for changed, released and held, want %v, got %v\nold:\n%s\nnew:\n%s\nlive: %s", outcome, want, got, old, next, live)
		}
	}
	for _, outcome := range []Outcome{Changes, Released, Waits, StillWaits, Unchanged} {
		if seen[outcome] < 10 {
			t.Errorf("only %d rounds had the outcome %s", seen[outcome], outcome)
		}
	}
}

func TestLiveValuesStaySecret(t *testing.T) {
	const withToken = "defaults: {workspaceTemplate: {spec: {env: [{name: TOKEN, value: unset}]}}}"
	edited := strings.Replace(created(t, withToken, stack("a", "", "")), "unset", "s3cret", 1)
	r := explain(t, Request{Against: policyOf(t, withToken)}, edited)
	want := []Difference{{Path: "spec.workspaceTemplate.spec.env[name=TOKEN]", Old: hidden}}
	if diff := cmp.Diff(want, r.Against.Changes[0].Differences); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	var out bytes.Buffer
	if err := r.WriteJSON(&out); err != nil || strings.Contains(out.String(), "s3cret") {
		t.Errorf("want a report without the value, got %v:\n%s", err, &out)
	}
}
