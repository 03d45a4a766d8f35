package planner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
)

// These are fields of a Workspace's spec, as managedFields spell them.
const (
	ownsResources = `"f:resources": {"f:requests": {"f:ephemeral-storage": {}}, "f:limits": {"f:ephemeral-storage": {}}}`
	ownsRequest   = `"f:resources": {"f:requests": {"f:ephemeral-storage": {}}}`
	ownsLimit     = `"f:resources": {"f:limits": {"f:ephemeral-storage": {}}}`
	ownsShare     = `"f:volumes": {'k:{"name":"share"}': {".": {}, "f:emptyDir": {"f:sizeLimit": {}}}}`
)

func inPod(fields ...string) string {
	return `"f:podTemplate": {"f:spec": {` + strings.Join(fields, ", ") + "}}"
}

func inContainer(fields string) string {
	return `"f:containers": {'k:{"name":"pulumi"}': {` + fields + "}}"
}

func managedBy(crossplane, person string) string {
	return `managedFields: [{manager: apiextensions.crossplane.io/composed/a1, fieldsV1: {"f:spec": {` + crossplane + `}}}, {manager: kubectl-edit, fieldsV1: {"f:spec": {` + person + "}}}]"
}

func TestSizesSetByHand(t *testing.T) {
	const patched = "resources: {requests: {ephemeral-storage: 20Gi}, limits: {ephemeral-storage: 30Gi}}, "
	const theirs = "request 20Gi, limit 30Gi, share size limit 30Gi"
	ours, byHand := inPod(inContainer(ownsResources), ownsShare), []string{"SetByHand"}
	for reason, c := range map[string]struct {
		policy, managers, spec string
		want                   outcome
		// applies counts the sizes in what the function returns.
		applies int
	}{
		"Our sizes give way to a patch.":      {immediate, managedBy(ours, ownsResources), patched + sizedPod("4Gi", "8Gi", "6Gi"), outcome{Applied, theirs, byHand}, 1},
		"Also during a hold.":                 {onChange, managedBy(ours, ownsResources), patched + sizedPod("4Gi", "8Gi", "6Gi"), outcome{Applied, theirs, byHand}, 1},
		"What Crossplane owns is not theirs.": {immediate, managedBy(ours+", "+ownsResources, ""), patched + sizedPod("4Gi", "8Gi", "6Gi"), outcome{Applied, builtInSizes, nil}, 3},
		"An edit of our value stands, and the caps rise.": {
			immediate, managedBy(inPod(inContainer(ownsLimit), ownsShare), inPod(inContainer(ownsRequest))), sizedPod("5Gi", "8Gi", "6Gi"),
			outcome{Applied, "request 5Gi, limit 9Gi, share size limit 7Gi", byHand}, 2,
		},
		"An edit of our limit leaves our request, or the pod would request it all.": {
			immediate, managedBy(inPod(inContainer(ownsRequest), ownsShare), inPod(inContainer(ownsLimit))), sizedPod("4Gi", "20Gi", "6Gi"),
			outcome{Applied, "request 4Gi, limit 20Gi, share size limit 20Gi", byHand}, 2,
		},
		"Unless that is now too large.": {
			immediate, managedBy(inPod(inContainer(ownsRequest), ownsShare), inPod(inContainer(ownsLimit))), sizedPod("4Gi", "2Gi", "6Gi"),
			outcome{Applied, "limit 2Gi, share size limit 2Gi", []string{"SetByHand", "SharedEntry"}}, 1,
		},
		"A hold that does it no harm goes on.": {
			onChange, managedBy(inPod(inContainer(ownsLimit), ownsShare), inPod(inContainer(ownsRequest))), sizedPod("5Gi", "8Gi", "6Gi"),
			outcome{Held, "request 5Gi, limit 8Gi, share size limit 6Gi", byHand}, 2,
		},
		"One that would stop the pod ends.": {
			onChange, managedBy(inPod(inContainer(ownsLimit), ownsShare), inPod(inContainer(ownsRequest))), sizedPod("20Gi", "8Gi", "6Gi"),
			outcome{Applied, "request 20Gi, limit 24Gi, share size limit 22Gi", byHand}, 2,
		},
		"So does one that caps the pod below a volume.": {
			onChange, managedBy(inPod(inContainer(ownsResources), `"f:volumes": {'k:{"name":"share"}': {".": {}}}`), inPod(ownsShare)), sizedPod("4Gi", "8Gi", "20Gi"),
			outcome{Applied, "request 4Gi, limit 22Gi, share size limit 20Gi", []string{"SetByHand", "SharedEntry"}}, 2,
		},
	} {
		r := planWith(t, c.policy, workspace("", ""), parse(t, workspace(recorded(t)+c.managers, c.spec)))
		if diff := cmp.Diff(c.want, outcomeOf(r)); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
		if got := strings.Count(fmt.Sprint(object.ToGo(r.Decorated())), "Gi"); got != c.applies {
			t.Errorf("%s\nit applies %d sizes, want %d", reason, got, c.applies)
		}
	}
}

func TestOnlyTheApplierOfOurOutputIsOurs(t *testing.T) {
	const (
		composite  = "apiextensions.crossplane.io/composed/a1"
		operation  = "ops.crossplane.io/operation/b2"
		ownsRecord = `"f:metadata": {"f:annotations": {"f:` + record.Annotation + `": {}}}, `
		patched    = "resources: {requests: {ephemeral-storage: 20Gi}}, "
		theirs     = "request 20Gi, limit 24Gi, share size limit 22Gi"
	)
	for reason, c := range map[string]struct {
		// applier owns our sizes, and patcher the 20Gi. Either may own the record too.
		applier, applierOwns, patcher, patcherOwns string
		inObject                                   bool
		want                                       string
	}{
		"An Operation's patch stands.":                  {composite, ownsRecord, operation, "", false, theirs},
		"Also before there is a record.":                {composite, "", operation, "", false, theirs},
		"Also if it sent our record back.":              {composite, ownsRecord, operation, ownsRecord, false, theirs},
		"So does another composite's.":                  {composite, ownsRecord, composite + "0", "", false, theirs},
		"So does that of an Object.":                    {composite, "", "provider-kubernetes/patch", "", false, theirs},
		"And that of another Object than our own.":      {"provider-kubernetes/o", "", "provider-kubernetes/other", "", true, theirs},
		"And that of a tool with a similar name.":       {composite, ownsRecord, "crossplane-admin", "", false, theirs},
		"What our own Object once applied is not kept.": {"provider-kubernetes/o", "", "provider-kubernetes/o", "", true, builtInSizes},
		"Nor is what the provider once merged.":         {"provider-kubernetes/o", ownsRecord, "crossplane-kubernetes-provider", "", true, builtInSizes},
	} {
		managers := fmt.Sprintf(`managedFields: [{manager: %s, fieldsV1: {%s"f:spec": {%s}}}, {manager: %s, fieldsV1: {%s"f:spec": {%s}}}]`,
			c.applier, c.applierOwns, inPod(inContainer(ownsResources), ownsShare), c.patcher, c.patcherOwns, ownsRequest)
		desired, live := workspace("", ""), workspace(recorded(t)+managers, patched+sizedPod("4Gi", "8Gi", "6Gi"))
		if c.inObject {
			desired, live = wrap(desired, "null"), strings.Replace(wrap(workspace(recorded(t), sizedPod("4Gi", "8Gi", "6Gi")), live), "kind: Object,", "kind: Object, metadata: {name: o},", 1)
		}
		if got := describeSizes(planWith(t, immediate, desired, parse(t, live)).Plan); got != c.want {
			t.Errorf("%s\ngot %s, want %s", reason, got, c.want)
		}
	}
}

func TestWithdrawal(t *testing.T) {
	ours := inPod(inContainer(ownsResources), ownsShare)
	const container = "map[podTemplate:map[spec:map[containers:[map[name:pulumi]]]]]"
	for reason, c := range map[string]struct {
		policy, own, managers string
		want                  string
	}{
		"What is ours alone just goes.":                      {skipAll, "", managedBy(ours, ""), "map[]"},
		"A container stays while someone has a field in it.": {skipAll, "", managedBy(ours, inPod(inContainer(`"f:workingDir": {}`))), container},
		"Or in its pod, which needs a container.":            {skipAll, "", managedBy(ours, inPod(`"f:priorityClassName": {}`)), container},
		"So does the generator's empty list.":                {skipAll, "podTemplate: {spec: {containers: []}}", managedBy(ours, ""), container},
		"The generator's empty maps are left out.": {
			skipAll, "podTemplate: {spec: {}}", managedBy(ours, ""), "map[]",
		},
		"The operator's resources need an empty list to let go.": {
			skipAll, "podTemplate: {spec: {containers: [{name: pulumi}]}}", managedBy(ours, inPod(inContainer(`"f:resources": {}`))),
			"map[podTemplate:map[spec:map[containers:[map[name:pulumi resources:map[claims:[]]]]]]]",
		},
		"Sizes don't turn into an empty map.": {
			"defaults: {storage: {request: none, limit: none}}", "", managedBy(ours, ""),
			"map[podTemplate:map[spec:map[containers:[map[name:pulumi]] volumes:[map[emptyDir:map[sizeLimit:6Gi] name:share]]]]]",
		},
	} {
		given := workspace("", c.own)
		r := planWith(t, immediate+c.policy, given, parse(t, workspace(recorded(t)+c.managers, sizedPod("4Gi", "8Gi", "6Gi"))))
		spec := shippedSpec(parse(t, given), r).(map[string]any)
		delete(spec, "image")
		if got := fmt.Sprint(spec); got != c.want {
			t.Errorf("%s\ngot %s", reason, got)
		}
	}
}

func TestRecordSaysWhatIsOursAfterARestore(t *testing.T) {
	const patched = "resources: {requests: {ephemeral-storage: 20Gi}}, "
	ownsAll := `fieldsV1: {"f:metadata": {"f:annotations": {"f:` + record.Annotation + `": {}}}, "f:spec": {` + ownsRequest + ", " + inPod(inContainer(ownsResources), ownsShare) + "}}"
	ownsOurs := strings.Replace(ownsAll, ownsRequest+", ", "", 1)
	// The record lists what is left of ours beside a request that was set by hand.
	first := planWith(t, "", workspace("", patched), nil)
	gaveWay := annotated(strings.Replace(first.Annotation, first.Fingerprint(), Find(parse(t, workspace("", "")), Scope{})[0].Fingerprint(), 1))
	limits := `podTemplate: {spec: {containers: [{name: pulumi, resources: {limits: {ephemeral-storage: 24Gi}}}], volumes: [{name: share, emptyDir: {sizeLimit: 22Gi}}]}}`
	for _, managers := range []string{
		"{manager: velero-server, " + ownsAll + "}",
		"{manager: kubectl-create, " + ownsAll + "}",
		"{manager: before-first-apply, " + ownsAll + "}, {manager: apiextensions.crossplane.io/composed/a1, " + ownsOurs + "}",
		"{manager: apiextensions.crossplane.io/composed/a1, " + ownsOurs + "}",
		"",
	} {
		for _, rollout := range []string{onChange, immediate} {
			plain := planWith(t, rollout, workspace("", ""), parse(t, workspace(recorded(t)+"managedFields: ["+managers+"]", sizedPod("4Gi", "8Gi", "6Gi"))))
			byHand := planWith(t, rollout, workspace("", ""), parse(t, workspace(gaveWay+"managedFields: ["+managers+"]", patched+limits)))
			want := []outcome{{Applied, builtInSizes, nil}, {Applied, "request 20Gi, limit 24Gi, share size limit 22Gi", []string{"SetByHand"}}}
			if diff := cmp.Diff(want, []outcome{outcomeOf(plain), outcomeOf(byHand)}); diff != "" {
				t.Errorf("%swith managers %s\n-want, +got:\n%s", rollout, managers, diff)
			}
		}
	}
}

func TestMergePatchUndoesNothing(t *testing.T) {
	edited := `managedFields: [{manager: crossplane-kubernetes-provider, fieldsV1: {"f:spec": {` + inPod(inContainer(ownsRequest), ownsShare) +
		`}}}, {manager: kubectl-edit, fieldsV1: {"f:spec": {` + inPod(inContainer(ownsLimit)) + "}}}]"
	desired := wrap(workspace("", ""), "null")
	shipped, metadata := workspace(recorded(t), sizedPod("4Gi", "8Gi", "6Gi")), recorded(t)
	for run := range 3 {
		r := planWith(t, "", desired, parse(t, wrap(shipped, workspace(metadata+edited, sizedPod("4Gi", "20Gi", "6Gi")))))
		if diff := cmp.Diff(object.ToGo(parse(t, workspace("", sizedPod("4Gi", "20Gi", "6Gi")))), object.ToGo(r.Decorated())); diff != "" {
			t.Fatalf("run %d: -want, +got:\n%s", run, diff)
		}
		metadata = annotated(r.Annotation)
		shipped = workspace(metadata, sizedPod("4Gi", "20Gi", "6Gi"))
	}

	for reason, c := range map[string]struct {
		generated, live, manager string
		wantRecord               bool
	}{
		"A patch would drop the operator's resources.": {withContainer(""), withContainer("resources: {}"), "provider", false},
		"Or spell a quantity back.":                    {"resources: {requests: {cpu: '0.5'}}", "resources: {requests: {cpu: 500m}}", "provider", false},
		"It leaves a default outside a list alone.":    {"image: a", "image: a, securityProfile: restricted", "provider", true},
		"A server-side apply undoes nothing.":          {withContainer(""), withContainer("resources: {}"), "provider-kubernetes/", true},
	} {
		generated := stack("", c.generated)
		r := planWith(t, "", wrap(generated, "null"), parse(t, wrap(generated, stack("managedFields: [{manager: "+c.manager+"}]", c.live))))
		if r.State() != Held || (len(r.EditsWithRecord()) > 0) != c.wantRecord {
			t.Errorf("%s\ngot state %s and edits %v", reason, r.State(), r.EditsWithRecord())
		}
	}
}
