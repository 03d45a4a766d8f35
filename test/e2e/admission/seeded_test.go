//go:build e2e

package admission

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

// testSeeded checks that random workspaces get the planner's sizes under random policies.
func (s *server) testSeeded(t *testing.T) {
	const policies, workspacesEach = 25, 40
	reached := map[string]int{}
	for seed := range uint64(policies) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		document := g.policy()
		t.Run(fmt.Sprint("Seed", seed), func(t *testing.T) {
			var workspaces []*unstructured.Unstructured
			for i := range workspacesEach {
				workspaces = append(workspaces, g.workspace(t, i))
			}
			s.install(t, document, workspaces...)

			lookup := fmt.Sprint("Stacks are looked up: ", strings.Contains(string(s.installed), "kind: Stack}"))
			for _, workspace := range workspaces {
				record, sized := admission.ReadRecord(s.checkLikeDecorated(t, document, workspace).Annotations)
				reached[lookup]++
				reached[fmt.Sprint(workspace.GetKind(), " is sized: ", sized)]++
				reached[fmt.Sprint("a profile gives sizes: ", record.Profile != "")]++
				reached[fmt.Sprint("a limit is added: ", len(record.Limits) > 0)]++
				reached[fmt.Sprint("many emptyDirs are sized: ", len(record.SizeLimits) > 1)]++
			}
			if t.Failed() {
				t.Log(document)
			}
		})
	}
	t.Log(reached)
	const outcomes, least = 14, 40
	for outcome, count := range reached {
		if count < least || len(reached) != outcomes {
			t.Errorf("%d of %d outcomes are reached, and %q by %d workspaces; want all, each by %d", len(reached), outcomes, outcome, count, least)
		}
	}
}

// generator writes random policies and workspaces, as flow YAML.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// some keeps each part with the given chance, and lists those kept.
func (g generator) some(percent int, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if g.IntN(100) < percent {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ", ")
}

// policy draws until it has one that loads.
func (g generator) policy() string {
	for {
		var profiles []string
		byOwner := g.IntN(4) > 0
		for i := range 2 + g.IntN(4) {
			name := g.pick("large", `a "b" \ c`, "größe", "<&>")
			profiles = append(profiles, fmt.Sprintf("{name: '%s %d', match: {%s}, %s}", name, i, g.match(byOwner), g.settings()))
		}
		document := cases.Policy("defaults: {" + g.storage() + "}\nprofiles: [" + strings.Join(profiles, ",\n  ") + "]")
		if _, err := defaults.Load([]byte(document)); err == nil {
			return document
		}
	}
}

func (g generator) settings() string {
	if g.IntN(8) == 0 {
		return "skip: true"
	}
	return g.storage()
}

func (g generator) storage() string {
	if g.IntN(20) == 0 {
		return "storage: {request: none, limit: none, emptyDirSizeLimit: " + g.pick("none", "5Gi") + "}"
	}
	return "storage: {" + g.some(70,
		"request: "+g.pick("1Gi", "2G", "1500Mi", "1.1Gi", "4096Mi"),
		"limit: "+g.pick("none", "9Gi", "20G", "24Gi", "100Ti"),
		"emptyDirSizeLimit: "+g.pick("none", "3Gi", "5G", "7.5Gi"),
	) + "}"
}

// match uses the parts that only an owner can answer if byOwner is set.
func (g generator) match(byOwner bool) string {
	parts := []string{
		"namespaces: " + g.pick("[team-a]", "['team-*']", "['team-[!a]', 'd?ta']", "['*-[a-b]']"),
		"names: " + g.pick("['web*']", "['*[^1-4]']", "['*.v2-*', 'a?i-*']", `['web\-?', '[z-a]*', 'api"|.*']`, "['*[!1]']"),
	}
	if !byOwner {
		return g.some(50, append(parts, "kinds: "+g.pick("[Stack, Workspace]", "[DevWorkspace]", "[Stack, Workspace, DevWorkspace]"))...)
	}
	return g.some(40, append(parts,
		"kinds: "+g.pick("[Stack]", "[Workspace]", "[DevWorkspace]", "[DevWorkspace, Stack]"),
		"labels: "+g.pick(
			"{matchLabels: {size: large}}",
			"{matchLabels: {size: ''}}",
			"{matchExpressions: [{key: size, operator: In, values: [small, large]}]}",
			"{matchExpressions: [{key: size, operator: NotIn, values: [large]}, {key: example.com/tier, operator: Exists}]}",
			"{matchExpressions: [{key: example.com/tier, operator: DoesNotExist}]}",
		))...)
}

func (g generator) workspace(tb testing.TB, i int) *unstructured.Unstructured {
	kind := g.pick("Stack", "Workspace", "DevWorkspace")
	var spec string
	switch kind {
	case "Stack":
		spec = "{stack: dev, projectRepo: 'https://git.example', branch: main, workspaceTemplate: {spec: " + g.pulumiSpec() + "}}"
	case "Workspace":
		spec = g.pulumiSpec()
	default:
		spec = g.devSpec()
	}
	return &unstructured.Unstructured{Object: cases.Parse(tb, fmt.Sprintf(
		"{apiVersion: %s, kind: %s, metadata: {name: %s-%d, namespace: %s, labels: {%s}}, spec: %s}",
		apiVersions[kind], kind, g.pick("web", "api", "web.v2", "webxv2"), i, g.pick("team-a", "team-b", "data"),
		g.some(60, "size: "+g.pick("small", "large", "''"), "example.com/tier: gold"), spec))}
}

// resources never has a request above a limit, at any level, as no such pod can be made.
func (g generator) resources(percent int) string {
	return "resources: {" + g.some(percent,
		"requests: {ephemeral-storage: '"+g.pick("0", "500M", "1Gi", "1.1Gi", "10Gi", "12G", "7000000001")+"'}",
		"limits: {ephemeral-storage: '"+g.pick("12G", "15Gi", "20.1Gi", "3e10", "200Ti")+"'}",
	) + "}"
}

func (g generator) size() string { return g.pick("0", "100Mi", "3Gi", "2.2Gi", "20Gi", "50G") }

func (g generator) pulumiSpec() string {
	container := func(name, more string) string {
		return "{name: " + name + ", image: own, " + g.resources(40) + more + "}"
	}
	emptyDir := func(name string) string {
		sized := "{sizeLimit: '" + g.size() + "'}"
		return "{name: " + name + ", emptyDir: " + g.pick("{}", "{}", sized, sized, "{medium: Memory}", "{medium: Memory, sizeLimit: 30Gi}") + "}"
	}
	const sidecar = ", restartPolicy: Always"
	containers := g.pick(container("pulumi", ""), "{name: pulumi}", container("proxy", "")+", "+container("pulumi", ""), container("proxy", ""))
	return "{" + g.some(70,
		g.resources(20),
		"podTemplate: {metadata: {annotations: {"+g.some(50, "own: value")+"}}, spec: {containers: ["+containers+"], "+
			"initContainers: ["+g.some(30, container("first", ""), container("mesh", sidecar), container("second", ""), container("logs", sidecar))+"], "+
			"volumes: ["+g.some(40, "{name: config, configMap: {name: own}}", emptyDir("cache"), emptyDir("share"), emptyDir("tmp"), "{name: plain}")+"]}}",
	) + "}"
}

// devSpec gives disk values of its own to no running container but the first.
// testSharedCases has the documented difference for those.
func (g generator) devSpec() string {
	container := func(name string, percent int) string {
		return "{name: " + name + ", container: {image: own}, attributes: {container-overrides: {" + g.resources(percent) + "}}}"
	}
	volume := func(name string) string {
		return "{name: " + name + ", volume: {" + g.some(50, "ephemeral: true", "size: '"+g.size()+"'") + "}}"
	}
	return "{started: true, template: {attributes: {controller.devfile.io/storage-type: " + g.pick("ephemeral", "per-user") + "}, " +
		"events: {preStart: [init]}, commands: [{id: init, apply: {component: setup}}], " +
		"components: [" + container("setup", 20) + ", " + container("tools", 30) + ", " + volume("projects") + ", " + g.some(50, container("db", 0), volume("m2")) + "]}}"
}
