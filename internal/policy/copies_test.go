package policy

import (
	"strings"
	"testing"
)

func TestDifference(t *testing.T) {
	const (
		template = "defaults: {workspaceTemplate: {spec: {image: a, env: [{name: A, value: a}, {name: B, value: b}]}}}"
		profile  = "profiles: [{name: a, match: {namespaces: [a, b], labels: {matchLabels: {k: v}}}, storage: {request: 1Gi}}]"
		release  = "release: [{percent: 25, match: {names: [a]}}]"
		pool     = "nodePools: [{drift: TerminateFirst, soak: 5m, match: {names: [a]}}]"
	)
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for _, c := range []struct{ reason, a, b, want string }{
		{"A size may be spelled in two ways.", requesting("3Gi"), requesting("3072Mi"), ""},
		{"The built-in request may be written out.", "", requesting("4Gi"), ""},
		{"So may the default rollout.", "", "rollout: " + string(BuiltIn().Rollout), ""},
		{"Comments and metadata mean nothing.", template, "# Note\nmetadata: {name: a}\n" + template, ""},
		{"Nor does the order of keys.", template, edit(template, "name: A, value: a", "value: a, name: A"), ""},
		{"Nor that of a match's entries.", profile, edit(profile, "[a, b]", "[b, a]"), ""},

		{"A request differs.", requesting("3Gi"), requesting("3G"), "defaults.storage.request"},
		{"A named cap reaches more workspaces than a built-in one.", "", "defaults: {storage: {limit: 8Gi}}", "defaults.storage.limit"},
		{"A size limit differs.", "", "defaults: {storage: {emptyDirSizeLimit: none}}", "defaults.storage.emptyDirSizeLimit"},
		{"A project's size differs.", "", "defaults: {storage: {projectsSize: 1Gi}}", "defaults.storage.projectsSize"},
		{"A reclaim policy differs.", "", "defaults: {workspaceReclaimPolicy: Delete}", "defaults.workspaceReclaimPolicy"},
		{"A template differs.", template, edit(template, "value: b", "value: c"), "defaults.workspaceTemplate"},
		{"A rollout differs.", "rollout: OnChange", "rollout: Immediate", "rollout"},
		{"A profile is missing.", profile, "", "profiles[0]"},
		{"Its size differs.", profile, edit(profile, "1Gi", "2Gi"), "profiles[0].storage.request"},
		{"Its template differs.", profile, edit(profile, "storage:", "workspaceTemplate: {spec: {image: a}}, storage:"), "profiles[0].workspaceTemplate"},
		{"Its namespaces differ.", profile, edit(profile, "[a, b]", "[a]"), "profiles[0].match.namespaces"},
		{"Its labels differ.", profile, edit(profile, "k: v", "k: w"), "profiles[0].match.labels"},
		{"Its kinds differ.", profile, edit(profile, "namespaces:", "kinds: [Stack], namespaces:"), "profiles[0].match.kinds"},
		{"It skips.", "profiles: [{name: a}]", "profiles: [{name: a, skip: true}]", "profiles[0].skip"},
		{"A wave differs.", release, edit(release, "25", "50"), "release[0]"},
		{"Its match differs.", release, edit(release, "[a]", "[b]"), "release[0].match.names"},
		{"A pool's soak differs.", pool, edit(pool, "5m", "6m"), "nodePools[0]"},
		{"Its match differs.", pool, edit(pool, "[a]", "[b]"), "nodePools[0].match.names"},
	} {
		a, err := loadText(header + c.a)
		if err != nil {
			t.Fatal(err)
		}
		b, err := loadText(header + c.b)
		if err != nil {
			t.Fatal(err)
		}
		if a.Difference(b) != c.want || b.Difference(a) != c.want {
			t.Errorf("%s\ngot %q and %q, want %q", c.reason, a.Difference(b), b.Difference(a), c.want)
		}
	}
}
