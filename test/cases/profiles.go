package cases

import "testing"

func inStack(fields string) string { return "spec: {workspaceTemplate: {spec: {" + fields + "}}}" }

func profileCases(tb testing.TB) []Case {
	profile := func(match string) string {
		return "profiles: [{name: large, match: {" + match + "}, storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}}]"
	}
	large, plain := inStack(gets("12Gi", "24Gi", "20Gi")), inStack(builtIn)
	const labelled = "metadata: {labels: {size: large}}"
	const noStorage = "storage: {request: none, limit: none, emptyDirSizeLimit: none}"
	var cases []Case
	for _, r := range []row{
		{name: "every part matches", reason: "The profile applies.", policy: profile("kinds: [Stack], namespaces: [x, def*], names: ['a?p'], labels: {matchLabels: {size: large}}"), own: labelled, adds: large},
		{name: "another kind", reason: "All parts must match.", policy: profile("kinds: [Workspace], names: [app]"), adds: plain},
		{name: "another name", reason: "All parts must match.", policy: profile("kinds: [Stack], names: [data-*]"), adds: plain},
		{name: "another label", reason: "All parts must match.", policy: profile("labels: {matchExpressions: [{key: size, operator: NotIn, values: [large]}]}"), own: labelled, adds: plain},
		{name: "negated class", reason: "[!b] is any character but b, as in a shell.", policy: profile("names: ['[!b]pp']"), adds: large},
		{name: "negated class that excludes", reason: "[!a] does not match a.", policy: profile("names: ['[!a]pp']"), adds: plain},
		{
			name: "null beside another part", reason: "The other part decides, with a warning.", policy: profile("kinds: [Stack], namespaces: null"), adds: large,
			warnings: []string{"profiles[0].match.namespaces: is empty"},
		},
		{name: "first match", reason: "Later ones are not laid over it.", policy: "profiles: [{name: a, match: {names: [app]}, storage: {request: 1Gi}}, {name: b, storage: {limit: 9Gi}}]", adds: inStack(gets("1Gi", "8Gi", "6Gi"))},
		{
			name: "three layers", reason: "Profile, then defaults, then built-in.", adds: inStack(gets("2Gi", "9Gi", "6Gi")),
			policy: "defaults: {storage: {request: 1Gi, limit: 9Gi}}\nprofiles: [{name: a, storage: {request: 2Gi}}]",
		},
		{
			name: "smaller request", reason: "Its built-in caps don't rise with that of the defaults.", adds: inStack(gets("2Gi", "8Gi", "6Gi")),
			policy: "defaults: {storage: {request: 10Gi}}\nprofiles: [{name: a, storage: {request: 2Gi}}]",
		},
		{name: "skip", reason: "Nothing is added.", policy: "profiles: [{name: legacy, match: {namespaces: [default]}, skip: true}]"},
		{
			name: "unknown name", reason: "It matches nothing, not even *.", policy: profile("names: ['*']"), own: "metadata: {name: null}", adds: plain,
			warnings: []string{"profile large does not match only because the object's name is not known"}, invalid: true,
		},
		{name: "unknown name that decides nothing", reason: "There is no warning.", policy: profile("names: ['*'], namespaces: [other]"), own: "metadata: {name: null}", adds: plain, invalid: true},
		{
			name: "layered templates", reason: "The profile wins field by field, wherever it sets a value.",
			policy: "defaults: {" + noStorage + ", workspaceTemplate: {spec: {env: [{name: A, value: a}, {name: B, value: b}], resources: {requests: {cpu: 4}}, " + pod(pulumi("image: base")) + "}}}\n" +
				"profiles: [{name: a, workspaceTemplate: {spec: {image: top, env: [{name: C, value: c}, {name: A, value: top}], resources: {limits: {cpu: 1}}}}}]",
			adds: inStack("image: top, env: [{name: A, value: top}, {name: B, value: b}, {name: C, value: c}], resources: {limits: {cpu: '1'}}"),
		},
	} {
		cases = append(cases, r.build(tb, "profile", baseStack))
	}
	return cases
}
