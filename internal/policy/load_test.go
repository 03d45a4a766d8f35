package policy

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

const header = "apiVersion: workspacedefaults.fn.crossplane.io/v1beta1\nkind: WorkspaceDefaults\n"

func problemsOf(t *testing.T, text string) []string {
	var doc any
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	_, err := Load(object.FromGo(doc))
	if err == nil {
		return nil
	}
	invalid, ok := errors.AsType[*InvalidError](err)
	if !ok {
		t.Fatalf("want an InvalidError, got %v", err)
	}
	var problems []string
	for _, p := range invalid.Problems {
		problems = append(problems, p.Field+": "+p.Detail)
	}
	return problems
}

func TestProblems(t *testing.T) {
	sizes := func(fields string) string { return header + "defaults: {storage: {" + fields + "}}" }
	const at = "defaults.storage."
	for reason, c := range map[string]struct {
		policy string
		want   []string
	}{
		"A header alone is a policy.":           {header, nil},
		"Tools may add metadata.":               {header + "metadata: {name: a, annotations: {b: c}, anything: 1}", nil},
		"Null counts as absent.":                {header + "defaults: {storage: {request: null}}\nprofiles: null", nil},
		"A size may be a number of bytes.":      {sizes("request: 2147483648"), nil},
		"A policy is an object.":                {"[]", []string{": it must be an object with apiVersion workspacedefaults.fn.crossplane.io/v1beta1 and kind WorkspaceDefaults"}},
		"The header says which format this is.": {"kind: Defaults", []string{"apiVersion: is required; set it to workspacedefaults.fn.crossplane.io/v1beta1", `kind: is "Defaults", but must be WorkspaceDefaults`}},
		"A slip gets the nearest name.":         {sizes("Limit: 1Gi, sizeLimit: 1Gi"), []string{at + `Limit: unknown field; did you mean "limit"?`, at + `sizeLimit: unknown field; did you mean "emptyDirSizeLimit"?`}},
		"A misplaced field gets its place.":     {header + "storage: {}", []string{"storage: belongs under defaults or profiles[]"}},
		"A bad unit gets both readings.":        {sizes("request: 4GB"), []string{at + `request: "4GB" is not a quantity; did you mean 4G or 4Gi?`}},
		"A binary unit gets one.":               {sizes("limit: 8 GiB"), []string{at + `limit: "8 GiB" is not a quantity; did you mean 8Gi?`}},
		"m is not mega.":                        {sizes("request: 400m"), []string{at + `request: "400m" is under 1Mi, as m means thousandths of a byte; did you mean 400Mi?`}},
		"A bare number is bytes.":               {sizes("request: 4"), []string{at + `request: "4" is under 1Mi, as it counts bytes; add a unit, as in 4Gi`}},
		"Odd quantities are refused at once.": {sizes("request: -1Gi, limit: '1e-999999999', emptyDirSizeLimit: 2Ei, projectsSize: [a]"), []string{
			at + `emptyDirSizeLimit: "2Ei" is above 1Ei`, at + `limit: "1e-999999999" is not a quantity such as 4Gi`,
			at + "projectsSize: is a list, but must be a quantity such as 4Gi", at + `request: "-1Gi" is negative`,
		}},
		"A request fits the limit.": {sizes("request: 10Gi, limit: 8Gi"), []string{at + "request: 10Gi is above the limit (8Gi, defaults); lower it or raise limit"}},
		"A limit fits the built-in sizes.": {sizes("limit: 2Gi"), []string{
			at + "limit: 2Gi is below request (4Gi, built-in); raise it or lower request",
			at + "limit: 2Gi is below emptyDirSizeLimit (6Gi, built-in); raise it or lower emptyDirSizeLimit",
		}},
		"A limit needs a request.": {sizes("request: none"), []string{at + "request: is none, but Kubernetes would take the limit (8Gi, built-in) as the request; set limit to none too"}},
		"A profile's limit needs one too.": {
			sizes("request: none, limit: none") + "\nprofiles: [{name: a, storage: {limit: 9Gi}}]",
			[]string{"profiles[0].storage.limit: needs a request, or Kubernetes would take it as one; set request too"},
		},
		"A fault in defaults is not repeated for profiles.": {sizes("request: 10Gi, limit: 8Gi") + "\nprofiles: [{name: a}]", []string{at + "request: 10Gi is above the limit (8Gi, defaults); lower it or raise limit"}},
		"A DevWorkspace inherits no limit to exceed.":       {header + "profiles: [{name: a, match: {kinds: [DevWorkspace]}, storage: {request: 30Gi}}]", nil},
		"Profiles have names of their own.": {header + "profiles: [{name: a}, {name: a}, {skip: 'yes'}, null]", []string{
			`profiles[1].name: "a" is also the name of profiles[0]; rename one`, "profiles[2].name: is required",
			"profiles[2].skip: is a string, but must be a boolean", "profiles[3]: is empty; remove it",
		}},
		"A match is checked whole.": {header + "profiles: [{name: a, match: {kinds: [stack], names: ['[a'], namespaces: [], labels: {matchLabels: {a: 1}, matchExpressions: [{key: a, operator: Is}]}}}]", []string{
			`profiles[0].match.kinds[0]: "stack" is not known; use Stack, Workspace or DevWorkspace`,
			`profiles[0].match.labels.matchExpressions[0].operator: "Is" is not known; use In, NotIn, Exists or DoesNotExist`,
			"profiles[0].match.labels.matchLabels.a: is a number, but must be a string; put it in quotes",
			`profiles[0].match.names[0]: "[a" is not a valid glob; use *, ? and closed ranges such as [a-z]`,
			"profiles[0].match.namespaces: is empty, so nothing could match; list some, or remove it to match all",
		}},
		"A selector term is complete.": {header + "profiles: [{name: a, match: {labels: {matchExpressions: [{key: a, operator: In}]}}}]", []string{
			"profiles[0].match.labels.matchExpressions[0]: is not a valid selector term: values: Invalid value: null: for 'in', 'notin' operators, values set can't be empty",
		}},
		"NodePool entries are checked.": {header + "nodePools: [{soak: 1h}, {drift: First, timeout: 1d, match: {namespaces: [a]}}]", []string{
			"nodePools[0].drift: is required", "nodePools[0].timeout: 45m is not longer than soak (1h), so every roll would halt; raise it",
			`nodePools[1].drift: "First" is not known; use TerminateFirst`, "nodePools[1].match.namespaces: a NodePool has no namespace; match on names or labels",
			`nodePools[1].timeout: "1d" is not a duration such as 90s, 10m or 1h30m`,
		}},
		"A reference stands alone.": {header + "fromEnvironment: a\nrollout: OnChange", []string{"rollout: cannot be set beside fromEnvironment; move it into the environment's policy"}},
	} {
		if diff := cmp.Diff(c.want, problemsOf(t, c.policy)); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", reason, diff)
		}
	}
}

func TestTemplateProblems(t *testing.T) {
	const pod = "podTemplate.spec."
	inPod := func(fields string) string { return "podTemplate: {spec: {" + fields + "}}" }
	for spec, want := range map[string]string{
		"imgae: a":                                          `imgae: unknown field; did you mean "image"?`,
		"git: {url: a}":                                     "git: a policy may not set a source, which is each Stack's own; remove it",
		"stacks: []":                                        "stacks: a policy may not set stacks, which are each Stack's own; remove it",
		"env: [{a: b}]":                                     `env[0].a: unknown field; did you mean "name"?|env[0].name: is required`,
		"securityProfile: open":                             `securityProfile: "open" is not known; use baseline or restricted`,
		"env: [{name: A, value: 1}]":                        "env[0].value: is a number, but must be a string; put it in quotes",
		"env: [{name: A}, {name: A}]":                       "env[1]: has the same name as an earlier entry; remove one",
		"env: [{name: A, value: a, valueFrom: {}}]":         "env[0]: sets value and valueFrom; keep one",
		"resources: {limits: {ephemeral-storage: 1Gi}}":     "resources.limits.ephemeral-storage: a template may not set ephemeral-storage; use storage.request and storage.limit",
		"resources: {limits: {memory: 2GB}}":                `resources.limits.memory: "2GB" is not a quantity; did you mean 2G or 2Gi?`,
		"resources: {requests: {cpu: 2}, limits: {cpu: 1}}": "resources.requests.cpu: 2 is above the limit of 1; lower it or raise the limit",
		"resources: {requests: {a.example/gpu: 1}}":         "resources.requests[a.example/gpu]: needs an equal limit, as this resource cannot be overcommitted",
		"env: [{name: A}], " + inPod("containers: [{name: pulumi, env: [{name: A}]}]"):      pod + "containers[0].env[0]: repeats or contradicts the template's spec.env[name=A]; keep one",
		inPod("terminationGracePeriodSeconds: 1.5"):                                         pod + "terminationGracePeriodSeconds: must be a whole number that fits in 64 bits",
		inPod("volumes: [{name: share, hostPath: {path: /a}}]"):                             pod + "volumes[0]: the operator needs share to be an emptyDir; give this volume another name",
		inPod("volumes: [{name: a, emptyDir: {}, hostPath: {path: /a}}]"):                   pod + "volumes[0]: sets hostPath and emptyDir; keep one",
		inPod("volumes: [{name: a, emptyDir: {sizeLimit: 5}}]"):                             pod + `volumes[0].emptyDir.sizeLimit: "5" is under 1Mi, as it counts bytes; add a unit, as in 5Gi`,
		inPod("tolerations: [{key: a, operator: Exists, value: b}]"):                        pod + "tolerations[0].value: must be empty when operator is Exists",
		inPod("initContainers: [{name: pulumi, image: a}]"):                                 pod + "initContainers[0].name: the operator has pulumi in containers; move it there or rename it",
		inPod("containers: [{name: pulumi, volumeMounts: [{name: a, mountPath: /share}]}]"): pod + "containers[0].volumeMounts[0].mountPath: the operator mounts its share volume at /share; choose another path",
	} {
		var got []string
		for _, problem := range problemsOf(t, header+"defaults: {workspaceTemplate: {spec: {"+spec+"}}}") {
			got = append(got, strings.TrimPrefix(problem, "defaults.workspaceTemplate.spec."))
		}
		if diff := cmp.Diff(strings.Split(want, "|"), got); diff != "" {
			t.Errorf("%s\n-want, +got:\n%s", spec, diff)
		}
	}
}
