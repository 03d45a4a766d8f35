package planner

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// reconcile returns what ships for a generator's object, and the result that gave it.
func reconcile(t *testing.T, fields string, generated, live object.Node) (object.Node, Result) {
	r := Find(generated, Scope{})[0].Plan(load(t, fields), Observed(live))
	return object.FromGo(object.ToGo(object.Edited(generated, r.EditsWithRecord()))), r
}

func TestOurValuesInACopyAreStillOurs(t *testing.T) {
	const small = "defaults: {storage: {request: 1Gi}, workspaceTemplate: {spec: {env: [{name: A}]}}}\n"
	const larger = "defaults: {storage: {request: 2Gi}, workspaceTemplate: {spec: {env: [{name: A}]}}}\n"
	const has, gets = "request 1Gi, limit 8Gi, share size limit 6Gi", "request 2Gi, limit 8Gi, share size limit 6Gi"
	generated := parse(t, workspace("", ""))
	defaulted := func(obj object.Node, key string) object.Node {
		return object.Replaced(obj, object.NewPath("spec", key), object.NewString("a"))
	}
	for reason, c := range map[string]struct {
		before, now string
		edits       bool
		want        outcome
	}{
		"The hold goes on.":                       {small, larger, false, outcome{Held, has, nil}},
		"Also that of a value that is withdrawn.": {small, "", false, outcome{Held, has, nil}},
		"And that of a workspace with nothing.":   {skipAll, larger, false, outcome{Held, "no sizes", nil}},
		"A release arrives in the copy.":          {small, larger + "release: [{percent: 100}]", false, outcome{Released, gets, nil}},
		"So does a change of the copy.":           {small, larger, true, outcome{Applied, gets, nil}},
	} {
		shipped, _ := reconcile(t, c.before, generated, nil)
		live := defaulted(shipped, "securityProfile")
		copied := live
		if c.edits {
			copied = defaulted(live, "image2")
		}
		next, r := reconcile(t, c.now, copied, live)
		if diff := cmp.Diff(c.want, outcomeOf(r)); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
		if got := describeSizes(r.reviewed(plan.New(next))); got != c.want.Sizes {
			t.Errorf("%s\nit ships %s", reason, got)
		}
		after, _ := reconcile(t, c.now, generated, next)
		if c.want.State == Held && (!object.Equal(next, live) || !object.Equal(after, shipped)) {
			t.Errorf("%s\nthe copy gives %v,\nand the next run %v", reason, object.ToGo(next), object.ToGo(after))
		}
	}
}

func TestForgedCopyTakesNoFieldOfTheGenerator(t *testing.T) {
	forged := parse(t, workspace(annotated(`{"v":1,"spec":"a","added":[["spec","serviceAccountName"]]}`), "serviceAccountName: limited"))
	shipped, _ := reconcile(t, immediate, forged, forged)
	if got := object.StringAt(shipped, "spec", "serviceAccountName"); got != "limited" {
		t.Errorf("got %v", object.ToGo(shipped))
	}
}
