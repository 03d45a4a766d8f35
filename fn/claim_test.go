package fn

import (
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

func TestClaimHearsOfWarningsWithoutNames(t *testing.T) {
	const claimed = "{metadata: {name: hidden-composite}, spec: {claimRef: {name: a, namespace: team}}}"
	for reason, c := range map[string]struct {
		composite, limit string
		// want is the claim's status and the start of its message, or empty if it gets no condition.
		want string
	}{
		"A fault reaches the claim.":     {claimed, "1Gi", "STATUS_CONDITION_FALSE RequestAboveLimit: a workspace's disk request is above its limit"},
		"So does the end of it.":         {claimed, "9Gi", "STATUS_CONDITION_TRUE "},
		"No claim needs no second copy.": {"{metadata: {name: a}}", "1Gi", ""},
	} {
		req := newRequest(t)
		req.Observed.Composite = &fnv1.Resource{Resource: toStruct(t, c.composite)}
		req.Input = toStruct(t, cases.Policy("profiles: [{name: hidden-profile}, {name: hidden-unused}]"))
		req.Desired.Resources["hidden-resource"] = &fnv1.Resource{Resource: toStruct(t, "{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: hidden, namespace: hidden}, "+
			"spec: {workspaceTemplate: {spec: {resources: {requests: {ephemeral-storage: 2Gi}, limits: {ephemeral-storage: "+c.limit+"}}}}}}")}
		var got string
		for _, condition := range call(t, nil, req).GetConditions() {
			if condition.GetTarget() == fnv1.Target_TARGET_COMPOSITE_AND_CLAIM {
				got += condition.GetStatus().String() + " " + condition.GetMessage()
			}
		}
		if !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "hidden") {
			t.Errorf("%s\ngot %q", reason, got)
		}
	}
}
