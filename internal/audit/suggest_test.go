package audit

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/suggest"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

func suggestFor(t *testing.T, a audited, given *policy.Policy, o suggest.Options) suggest.Suggestion {
	t.Helper()
	suggestion, err := suggest.Policy(a.Snapshot, given, o)
	if err != nil {
		t.Fatal(err)
	}
	return suggestion
}

// said returns all that a suggestion says, on one line.
func said(s suggest.Suggestion) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(fmt.Sprint(string(s.Text), s.Warnings, s.Harm), "#", "")), " ")
}

// observed makes each sample stand for an hour.
var observed = collect.Options{Interval: time.Hour}

func TestSuggestWithCaps(t *testing.T) {
	usual := func(s scene) {
		for _, name := range []string{"a", "b", "c", "d"} {
			s.run(s.bare(name, ""), use(1, 1))
		}
	}
	const usualDefaults = "defaults: {storage: {request: 3Gi, limit: 8Gi, emptyDirSizeLimit: 6Gi}}\n"
	for _, tc := range []struct {
		reason      string
		build       func(scene)
		given, want string
		says        []string
	}{{
		reason: "the request follows use, and no cap is lowered",
		build:  usual,
		want:   usualDefaults,
		says:   []string{"Sized from the use of 4 of 4 workspaces", "Use was at most 2.0 GiB in 4 workspaces"},
	}, {
		reason: "caps rise to twice the peaks",
		build:  func(s scene) { s.run(s.bare("a", ""), use(4, 1)) },
		want:   "defaults: {storage: {request: 6.5Gi, limit: 10Gi, emptyDirSizeLimit: 8Gi}}\n",
	}, {
		reason: "a giant gets a profile, and does not size the fleet",
		build: func(s scene) {
			usual(s)
			s.run(s.bare("123", ""), use(15, 5))
		},
		want: usualDefaults + `profiles: [{name: large-team, match: {kinds: [Stack], namespaces: [team], names: ["123"]}, storage: {request: 25.5Gi, limit: 40Gi, emptyDirSizeLimit: 30Gi}}]`,
	}, {
		reason: "one that gets its namespace after our step is matched by its name alone",
		build: func(s scene) {
			usual(s)
			giant := s.decorated("giant", "")
			ours := giant.GetAnnotations()[record.Annotation]
			giant.SetAnnotations(map[string]string{record.Annotation: strings.Replace(ours, "{", `{"by":"decorate","noNamespace":true,`, 1)})
			s.run(giant, use(15, 5))
		},
		want: usualDefaults + `profiles: [{name: large-team, match: {kinds: [Stack], names: [giant]}, storage: {request: 25.5Gi, limit: 40Gi, emptyDirSizeLimit: 30Gi}}]`,
	}, {
		reason: "one that Crossplane named can have no profile, so it sizes the caps",
		build: func(s scene) {
			usual(s)
			giant := s.bare("giant-x7k2p", "")
			giant.SetGenerateName("giant-")
			s.run(giant, use(5, 5))
		},
		want: "defaults: {storage: {request: 3Gi, limit: 20Gi, emptyDirSizeLimit: 10Gi}}\n",
		says: []string{"too low for Stack team/giant-x7k2p"},
	}, {
		reason: "other settings stay, also for an outlier that leaves its profile",
		build: func(s scene) {
			usual(s)
			s.run(s.decorated("giant", ""), use(5, 5))
		},
		given: "profiles: [{name: large-team, workspaceReclaimPolicy: Delete, workspaceTemplate: {spec: {env: [{name: 'on', value: '010'}]}}}]\n" +
			"nodePools: [{drift: TerminateFirst}]\nrelease: [{percent: 5}]\n",
		want: usualDefaults + "nodePools: [{drift: TerminateFirst}]\nrelease: [{percent: 5}]\nprofiles:\n" +
			"- {name: large-team-2, match: {kinds: [Stack], namespaces: [team], names: [giant]}, storage: {request: 13Gi, limit: 20Gi, emptyDirSizeLimit: 10Gi},\n" +
			"   workspaceReclaimPolicy: Delete, workspaceTemplate: {spec: {env: [{name: 'on', value: '010'}]}}}\n" +
			"- {name: large-team, workspaceReclaimPolicy: Delete, workspaceTemplate: {spec: {env: [{name: 'on', value: '010'}]}}}\n",
		says: []string{"runs pulumi up as soon as"},
	}, {
		reason: "a size changes where it is set, and an unused profile stays valid",
		build:  func(s scene) { s.run(s.bare("a", ""), use(4, 1)) },
		given:  "profiles: [{name: unused, match: {names: [z]}, storage: {limit: 7Gi}}, {name: all, storage: {request: 1Gi}}]",
		want: "defaults: {storage: {limit: 10Gi, emptyDirSizeLimit: 8Gi}}\n" +
			"profiles: [{name: unused, match: {names: [z]}, storage: {limit: 8Gi}}, {name: all, storage: {request: 6.5Gi}}]",
	}, {
		reason: "none stays none",
		build:  usual,
		given:  "defaults: {storage: {limit: none, emptyDirSizeLimit: none}}",
		want:   "defaults: {storage: {request: 3Gi, limit: none, emptyDirSizeLimit: none}}\n",
	}, {
		reason: "DevWorkspaces get their own request, and no caps",
		build: func(s scene) {
			usual(s)
			s.run(fleet.DevWorkspace(t, "team", "ide"), use(10, 0))
		},
		want: usualDefaults + "profiles: [{name: devworkspaces, match: {kinds: [DevWorkspace]}, storage: {request: 13Gi}}]",
	}, {
		reason: "they do not size Stacks that happen to have no pod",
		build: func(s scene) {
			s.Add(s.bare("a", ""))
			s.run(fleet.DevWorkspace(t, "team", "ide"), use(10, 0))
		},
		want: namedCaps + "profiles: [{name: devworkspaces, match: {kinds: [DevWorkspace]}, storage: {request: 13Gi}}]",
	}, {
		reason: "or Stacks whose profile inherits its request",
		build: func(s scene) {
			usual(s)
			s.run(fleet.DevWorkspace(t, "team", "ide"), use(4, 0))
		},
		given: "profiles: [{name: stacks, match: {kinds: [Stack]}}]",
		want: usualDefaults + "profiles: [{name: stacks, match: {kinds: [Stack]}},\n" +
			"  {name: devworkspaces, match: {kinds: [DevWorkspace]}, storage: {request: 5.5Gi}}]",
	}, {
		reason: "an eviction shows a peak that no sample did",
		build: func(s scene) {
			s.Add(fleet.EvictionEvent(s.run(s.decorated("a", ""), use(0.1, 0)), `Usage of EmptyDir volume "share" exceeds the limit "6Gi". `))
		},
		want: namedCaps + `profiles: [{name: evicted-team, match: {kinds: [Stack], namespaces: [team], names: [a]}, storage: {request: 4Gi, limit: 12Gi, emptyDirSizeLimit: 12Gi}}]`,
	}, {
		reason: "it raises a cap with no figures, and that workspace keeps its peers' request",
		build: func(s scene) {
			usual(s)
			evicted := s.decorated("e", "")
			s.Add(evicted, fleet.EvictionEvent(fleet.PodOf(t, evicted, "roomy"), "Pod ephemeral local storage usage exceeds the total limit of containers 8Gi. "))
		},
		want: usualDefaults + `profiles: [{name: evicted-team, match: {kinds: [Stack], namespaces: [team], names: [e]}, storage: {request: 3Gi, limit: 16Gi, emptyDirSizeLimit: 6Gi}}]`,
	}, {
		reason: "a profile that has only that workspace takes the sizes itself",
		build: func(s scene) {
			usual(s)
			s.run(s.bare("giant", ""), use(5, 5))
		},
		given: "profiles: [{name: mine, match: {names: [giant]}, storage: {limit: 30G}}]",
		want:  usualDefaults + "profiles: [{name: mine, match: {names: [giant]}, storage: {request: 13Gi, limit: 30G, emptyDirSizeLimit: 10Gi}}]",
	}, {
		reason: "workspaces with their own sizes, and those that still install, size nothing",
		build: func(s scene) {
			s.run(s.bare("a", ""), use(1, 1))
			for _, name := range []string{"b", "c"} {
				s.run(s.bare("own-"+name, "{resources: {requests: {ephemeral-storage: 50Gi}, limits: {ephemeral-storage: 80Gi}}}"), use(20, 20))
				s.run(s.bare("new-"+name, ""), use(0.01, 0), installing)
			}
		},
		want: usualDefaults,
		says: []string{"in 1 workspace."},
	}, {
		reason: "sizes that may be ours do, if there are no others",
		build: func(s scene) {
			stack := s.decorated("a", "")
			stack.SetAnnotations(nil)
			s.run(stack, use(1, 1))
		},
		want: usualDefaults,
		says: []string{"no record says who added the sizes of Stack team/a"},
	}, {
		reason: "a request that is near enough stays as it is spelled",
		build:  usual,
		given:  "defaults: {storage: {request: 2600M}}",
		want:   "defaults: {storage: {request: 2600M, limit: 8Gi, emptyDirSizeLimit: 6Gi}}\n",
	}, {
		reason: "the request allows for disk that is counted but not free",
		build: func(s scene) {
			s.AddNode(fleet.Node("images", fleet.GiB(100), fleet.GiB(90)), fleet.GiB(60))
			s.AddNode(fleet.Node("full", fleet.GiB(100), fleet.GiB(90)), fleet.GiB(11))
			s.run(s.bare("a", ""), use(1, 1), on("images"))
			s.run(s.bare("b", ""), use(1, 1), on("full"))
		},
		want: "defaults: {storage: {request: 5Gi, limit: 8Gi, emptyDirSizeLimit: 6Gi}}\n",
		says: []string{"counting 2.0 times the room", "requests do not make up for full"},
	}, {
		reason: "naming a built-in cap must not lower one that a workspace has kept",
		build:  func(s scene) { s.run(s.decorated("a", larger), use(1, 1)) },
		want:   usualDefaults,
		says:   []string{"lowers the limit from 24Gi to 8Gi for Stack team/a", "do not use this policy as it is"},
	}, {
		reason: "a policy that the cluster would refuse is an error",
		build: func(s scene) {
			usual(s)
			s.add("LimitRange", "spec: {limits: [{type: Pod, max: {ephemeral-storage: 5Gi}}]}")
		},
		want: usualDefaults,
		says: []string{"do not use this policy as it is, as Stack team/a would get no pod"},
	}} {
		s := newScene(t)
		tc.build(s)
		suggestion := suggestFor(t, s.read(observed), fleet.Policy(t, tc.given), suggest.Options{Caps: true})
		if diff := cmp.Diff(decode(t, fleet.PolicyHeader+tc.want), decode(t, string(suggestion.Text))); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", tc.reason, diff)
		}
		wantAll(t, tc.reason, said(suggestion), tc.says...)
	}
}

func TestSuggest(t *testing.T) {
	three := func(stack func(s scene, name string) *unstructured.Unstructured, more ...func(scene)) func(scene) {
		return func(s scene) {
			for _, name := range []string{"a", "b", "c"} {
				s.run(stack(s, name), use(1, 1))
			}
			for _, build := range more {
				build(s)
			}
		}
	}
	bare := func(s scene, name string) *unstructured.Unstructured { return s.bare(name, "") }
	decorated := func(s scene, name string) *unstructured.Unstructured { return s.decorated(name, "") }
	// Both are named giant, and get their namespaces after our step.
	namesakes := func(labels map[string]string) func(scene) {
		return func(s scene) {
			for namespace, gib := range map[string]float64{"big": 15, "small": 1} {
				stack := fleet.Decorated(fleet.Stack(t, namespace, "giant", ""), fleet.Policy(t, ""))
				stack.SetAnnotations(map[string]string{record.Annotation: strings.Replace(stack.GetAnnotations()[record.Annotation], "{", `{"by":"decorate","noNamespace":true,`, 1)})
				if namespace == "big" {
					stack.SetLabels(labels)
				}
				s.run(stack, use(gib, 1))
			}
		}
	}
	lateFigures := func(workspace func(s scene, stack *unstructured.Unstructured) *unstructured.Unstructured) func(scene) {
		return func(s scene) {
			stack := s.bare("a", "")
			s.Add(workspace(s, stack))
			s.run(stack, use(0.01, 0))
			s.Pods["roomy"][0].VolumeStats[0].Time = ago(time.Minute)
		}
	}
	ready := func(d time.Duration) string {
		return "conditions: [{type: Ready, status: 'True', lastTransitionTime: '" + stamp(d) + "'}]"
	}
	request := func(size string) string { return "defaults: {storage: {request: " + size + "}}\n" }
	const capped = "defaults: {storage: {request: 3Gi, limit: 8Gi, emptyDirSizeLimit: 6Gi}}\n"
	for _, tc := range []struct {
		reason            string
		build             func(scene)
		observed          time.Duration
		given, want, says string
		harms             bool
	}{
		{reason: "no cap is named", build: three(bare), given: onChange, want: onChange + request("3Gi")},
		{reason: "Stacks behind our step need a release", build: three(decorated), want: request("4Gi"), says: "add release"},
		{reason: "not even beside a request above the built-in limit", build: func(s scene) { s.run(s.bare("a", ""), use(9, 1)) }, want: request("13Gi")},
		{reason: "one that the policy names is sized", build: func(s scene) { s.run(s.bare("a", ""), use(4, 1)) }, given: "defaults: {storage: {limit: 9Gi}}", want: "defaults: {storage: {request: 6.5Gi, limit: 10Gi}}"},
		{
			reason: "an eviction for a built-in cap points to --caps", want: request("4Gi"), says: "only --caps sizes those", observed: time.Hour,
			build: func(s scene) { s.Add(fleet.EvictionEvent(s.run(s.decorated("a", ""), use(1, 0)), shareCap)) },
		},
		{reason: "a request that workspaces have does not fall on one sample", build: three(decorated), want: request("4Gi"), says: "the request stays at 4Gi"},
		{reason: "nor does one that the policy names", build: three(bare), given: request("6Gi"), want: request("6Gi")},
		{reason: "nor for a workspace that was never seen", build: three(decorated, func(s scene) { s.Add(s.decorated("reclaimed", "")) }), observed: time.Hour, want: request("4Gi"), says: "Stack team/reclaimed was measured for under"},
		{
			reason: "without the policy in force, a cut on one sample is refused", want: request("4Gi"), says: "Pass the policy in force", harms: true,
			build: func(s scene) { s.run(s.decorated("a", larger), use(1, 1)) },
		},
		{reason: "a cut on good evidence is named", build: three(decorated), observed: time.Hour, want: request("3Gi"), says: "lowers the request from 4Gi to 3Gi for Stack team/a, Stack team/b, Stack team/c"},
		{reason: "half an install is a lower bound", build: func(s scene) { s.run(s.withStatus(s.bare("a", ""), onFullDisk), use(4, 1)) }, want: request("6.5Gi"), says: "lower bounds"},
		{reason: "that lowers nothing", build: func(s scene) { s.run(s.bare("a", ""), use(0.01, 0), installing) }, want: request("4Gi"), says: "lower bounds"},
		{
			reason: "so is a figure from before the install ended", want: request("4Gi"), says: "lower bounds",
			build: lateFigures(func(s scene, stack *unstructured.Unstructured) *unstructured.Unstructured {
				return s.workspaceOf(stack, ready(10*time.Second))
			}),
		},
		{
			reason: "also in a later pod, for which the condition keeps its old time", want: request("4Gi"), says: "lower bounds",
			build: lateFigures(func(s scene, stack *unstructured.Unstructured) *unstructured.Unstructured {
				return changedAt(s.workspaceOf(stack, ready(time.Hour)), time.Hour)
			}),
		},
		{
			reason: "a Stack's own request keeps raising its caps by as much",
			build: func(s scene) {
				s.run(s.bare("a", ""), use(4, 1))
				s.Add(s.bare("own", "{resources: {requests: {ephemeral-storage: 10Gi}}}"))
			},
			want: request("6.5Gi") + "profiles: [{name: own-request-team, match: {kinds: [Stack], namespaces: [team], names: [own]}, storage: {request: 4Gi}}]",
		},
		{
			reason: "a label tells an outlier from its namesake", build: three(bare, namesakes(map[string]string{"app.kubernetes.io/instance": "x", "tier": "big"})), observed: time.Hour, given: capped,
			want: capped + "profiles: [{name: large-big, match: {kinds: [Stack], names: [giant], labels: {matchLabels: {tier: big}}}, storage: {request: 20.5Gi, limit: 32Gi, emptyDirSizeLimit: 30Gi}}]",
		},
		{reason: "without one, it raises nobody's cap, and the policy is refused", build: three(bare, namesakes(nil)), given: capped, want: capped, says: "too low for Stack big/giant", harms: true},
		{
			reason: "a quota that the workspace's own sizes pass is no fault of the policy", want: request("3Gi"),
			build: three(bare, func(s scene) {
				s.Add(s.bare("own", "{resources: {requests: {ephemeral-storage: 1Ti}, limits: {ephemeral-storage: 1Ti}}}"))
			}),
		},
	} {
		s := newScene(t)
		tc.build(s)
		snapshot := s.read(collect.Options{Interval: tc.observed})
		suggestion := suggestFor(t, snapshot, fleet.Policy(t, tc.given), suggest.Options{})
		if diff := cmp.Diff(decode(t, fleet.PolicyHeader+tc.want), decode(t, string(suggestion.Text))); diff != "" || (suggestion.Harm != nil) != tc.harms {
			t.Errorf("%s: got the harm %v, and -want, +got:\n%s", tc.reason, suggestion.Harm, diff)
		}
		wantAll(t, tc.reason, said(suggestion), tc.says)
		_, body, _ := strings.Cut(string(suggestion.Text), fleet.PolicyHeader)
		if diff := cmp.Diff(string(suggestion.Text), string(suggestFor(t, snapshot, fleet.Policy(t, body), suggest.Options{}).Text)); diff != "" {
			t.Errorf("%s: want the same policy again, got -first, +second:\n%s", tc.reason, diff)
		}
	}
}

func decode(t *testing.T, text string) (doc map[string]any) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &doc); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return doc
}

func TestSuggestRefusesWithNothingMeasured(t *testing.T) {
	for want, build := range map[string]func(scene){
		"found no Stacks":       func(scene) {},
		"no workspace has a":    func(s scene) { s.Add(s.bare("a", "")) },
		"skips every workspace": func(s scene) { s.run(s.bare("skipped", ""), use(1, 1)) },
		`grant "get" on "nodes/pr`: func(s scene) {
			s.run(s.bare("a", ""), use(1, 1))
			s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
				if fleet.NodeAsked(r) != "" {
					fleet.Refuse(w, http.StatusForbidden)
				}
				return fleet.NodeAsked(r) != ""
			}
		},
	} {
		s := newScene(t)
		build(s)
		_, err := suggest.Policy(s.read(observed).Snapshot, fleet.Policy(t, "profiles: [{name: legacy, match: {names: [skipped]}, skip: true}]"), suggest.Options{})
		wantAll(t, "the refusal says why", fmt.Sprint(err), "nothing was measured", want)
	}
}

func TestSuggestKeepsTheGivenValuesExactly(t *testing.T) {
	s := newScene(t)
	s.run(s.bare("a", ""), use(1, 1))
	const given = `rollout: Immediate
defaults:
  storage: {limit: 10000000000, emptyDirSizeLimit: 7000Mi}
  workspaceTemplate: {spec: {podTemplate: {spec: {securityContext: {runAsUser: 1000680000}, terminationGracePeriodSeconds: 9007199254740993}}}}`
	text := suggestFor(t, s.read(observed), fleet.Policy(t, given), suggest.Options{}).Text
	wantAll(t, "no value is respelled", string(text), "rollout: Immediate", "limit: 10000000000\n", "7000Mi", "runAsUser: 1000680000\n", ": 9007199254740993\n")
}

func TestSuggestedPolicyIsStableAndEvictsNobody(t *testing.T) {
	const rounds = 150
	policies := []string{
		"", namedCaps, smaller, larger, cappedIDEs, smaller + cappedIDEs,
		"defaults: {storage: {limit: none}}",
		"defaults: {storage: {emptyDirSizeLimit: none}}",
		"profiles: [{name: one, match: {names: [w2]}, storage: {limit: 9Gi}}]",
		"profiles: [{name: all, storage: {request: 1Gi, limit: 6Gi}}]",
		"profiles: [{name: both, match: {kinds: [Stack, DevWorkspace], namespaces: [n0]}, storage: {request: 3Gi, emptyDirSizeLimit: 3Gi}}]",
		"profiles: [{name: s, match: {names: [w1*]}, skip: true}, {name: large-n1, match: {namespaces: [n1]}, storage: {limit: 7Gi}}]",
	}
	ownSizes := []string{
		"", "", "", "{resources: {requests: {ephemeral-storage: 9Gi}}}", "{resources: {limits: {ephemeral-storage: 3Gi}}}",
		"{podTemplate: {spec: {containers: [{name: pulumi}], volumes: [{name: share, emptyDir: {sizeLimit: 2Gi}}, {name: cache, emptyDir: {}}]}}}",
		"{podTemplate: {spec: {containers: [{name: pulumi}, {name: proxy, image: proxy, resources: {limits: {ephemeral-storage: 1Gi}}}]}}}",
	}
	evicts := func(r *model.Report) bool {
		return slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Code.Name == "WouldBeEvicted" })
	}
	mended := 0
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 13))
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		s := newScene(t)
		s.AddNode(fleet.Node("small", fleet.GiB(60), fleet.GiB(54)), fleet.GiB(60*random.Float64()))
		for i := range 2 + random.IntN(14) {
			namespace, name := fmt.Sprint("n", random.IntN(3)), fmt.Sprint("w", i)
			workspace := fleet.Stack(t, namespace, name, pick(ownSizes))
			if random.IntN(4) == 0 {
				workspace = fleet.DevWorkspace(t, namespace, name)
			}
			changes := []func(*corev1.Pod){on(pick([]string{"roomy", "small"}))}
			switch random.IntN(5) {
			case 0, 1:
				workspace = fleet.Decorated(workspace, fleet.Policy(t, pick(policies)))
			case 2:
				workspace.SetGenerateName("w")
			case 3:
				changes = append(changes, admitted("4Gi", "8Gi", "6Gi"))
			}
			scale := []float64{0.01, 1, 3, 3, 30}[random.IntN(5)]
			if i > 0 && random.IntN(6) == 0 {
				changes = append(changes, installing)
			}
			pod := s.run(workspace, use(scale*random.Float64(), scale*random.Float64()), changes...)
			if random.IntN(6) == 0 {
				s.Add(fleet.EvictionEvent(pod, pick([]string{shareCap, fullNode, "Pod ephemeral local storage usage exceeds the total limit of containers 8Gi. "})))
			}
		}
		f := s.read(collect.Options{Interval: time.Duration(random.IntN(2)) * time.Hour})
		given := fleet.Policy(t, pick(policies))
		text := suggestFor(t, f, given, suggest.Options{Caps: true}).Text
		suggested, err := policy.Parse("suggested", text)
		if err != nil {
			t.Fatalf("seed %d: %v in:\n%s", seed, err, text)
		}
		if evicts(f.Judge(suggested)) || len(suggested.Warnings) > len(given.Warnings) {
			t.Fatalf("seed %d: want no eviction and no new warning, got %q and:\n%s\nunder:\n%s", seed, suggested.Warnings, textOf(t, f.Judge(suggested)), text)
		}
		again := suggestFor(t, f, suggested, suggest.Options{Caps: true}).Text
		if diff := cmp.Diff(string(text), string(again)); diff != "" {
			t.Fatalf("seed %d: want the same policy again, got -first, +second:\n%s", seed, diff)
		}
		if evicts(f.Judge(given)) {
			mended++
		}
	}
	if mended < rounds/3 {
		t.Errorf("the given policy would have evicted in only %d of %d rounds", mended, rounds)
	}
}
