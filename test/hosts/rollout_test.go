package hosts

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
	"github.com/workspace-defaults/function-workspace-defaults/internal/explain"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// owner edits a policy and a generator at random.
type owner struct {
	t      *testing.T
	random *rand.Rand

	storage, profiles string
	// variables only grows, as Kratix cannot hold a template value that is taken away.
	variables    []string
	releasedName string
	percent      uint64
	generated    fleet
}

func (o *owner) pick(choices ...string) string { return choices[o.random.IntN(len(choices))] }

func (o *owner) name() string { return fmt.Sprint("w", o.random.IntN(len(o.generated))) }

func (o *owner) generate(name string) {
	own := o.pick("", "", "resources: {requests: {ephemeral-storage: 9Gi}}", "resources: {limits: {ephemeral-storage: 2Gi}}",
		"resources: {requests: {ephemeral-storage: 4GB}}", "podTemplate: {spec: {containers: [], volumes: [{name: tmp, emptyDir: {}}]}}")
	o.generated[name] = cases.Parse(o.t, fmt.Sprintf(
		"{apiVersion: pulumi.com/v1, kind: Stack, metadata: {name: %s, namespace: team}, spec: {branch: b%d, workspaceTemplate: {spec: {%s}}}}", name, o.random.IntN(3), own))
}

func (o *owner) edit() {
	switch o.random.IntN(7) {
	case 0, 1:
		o.storage = o.pick("", "request: 1Gi", "request: 2Gi, limit: none, emptyDirSizeLimit: none", "limit: 20Gi", "request: none, limit: none")
	case 2:
		o.profiles = o.pick("", "{name: a, match: {names: ["+o.name()+"]}, skip: true}", "{name: a, skip: true}", "{name: a, match: {names: ["+o.name()+"]}, storage: {request: 3Gi}}")
	case 3:
		o.variables = append(o.variables, fmt.Sprintf("{name: V%d, value: a}", len(o.variables)))
	case 4:
		o.generate(o.name())
	case 5:
		o.releasedName, o.percent = o.name(), uint64(o.random.IntN(60))
	case 6:
		o.releasedName, o.percent = "nobody", 0
	}
}

func (o *owner) policy() string {
	return cases.Policy(fmt.Sprintf(
		"rollout: OnChange\ndefaults: {storage: {%s}, workspaceTemplate: {spec: {env: [%s]}}}\nprofiles: [%s]\nrelease: [{match: {names: [%s]}}, {percent: %d}]",
		o.storage, strings.Join(o.variables, ", "), o.profiles, o.releasedName, o.percent))
}

// releases follows the formula in docs/rollout.md.
func (o *owner) releases(name string) bool {
	sum := sha256.Sum256([]byte("Stack/team/" + name))
	return name == o.releasedName || binary.BigEndian.Uint64(sum[:])%100 < o.percent
}

// podOf returns the pod that a Stack stands for, or its spec if it can have none.
// A Stack that already exists may spell the same defaults otherwise than a new one.
func podOf(stack map[string]any) string {
	spec := string(must(json.Marshal(stack["spec"])))
	if podsBySpec[spec] == "" {
		podsBySpec[spec] = derivedPod(stack)
	}
	return podsBySpec[spec]
}

// podsBySpec saves deriving the same pod in every round.
var podsBySpec = map[string]string{}

func derivedPod(stack map[string]any) string {
	named := &unstructured.Unstructured{Object: clone(stack)}
	named.SetName("any")
	pod, err := operator.Pod(named)
	if err != nil || pod == nil {
		return string(must(yaml.Marshal(stack["spec"])))
	}
	// The API server takes a lone limit as the request.
	resources := pod.Spec.Containers[0].Resources
	if resources.Requests.StorageEphemeral().IsZero() {
		resources.Requests[corev1.ResourceEphemeralStorage] = *resources.Limits.StorageEphemeral()
	}
	return string(must(yaml.Marshal(pod.Spec)))
}

// rolloutTally counts how often each part of the property was reached.
type rolloutTally struct{ held, released, regenerated, predicted uint64 }

// shipment is a workspace as it was last shipped, and what it was made from.
type shipment struct {
	live, source map[string]any
	// policy is empty until the step has shipped it.
	policy string
}

// checkRollout runs one life of a fleet. A spec that stays the same in every run
// between two edits also shows that nothing alternates.
func checkRollout(t *testing.T, seed uint64, tally *rolloutTally, newHost func(*rand.Rand, fleet) holdingHost) {
	o := &owner{t: t, random: rand.New(rand.NewPCG(seed, 12)), releasedName: "nobody", generated: fleet{}}
	for i := range 4 {
		o.generate(fmt.Sprint("w", i))
	}
	// Half of the fleets exist before the step is added.
	existing, last := fleet{}, map[string]shipment{}
	if seed%2 == 0 {
		existing = maps.Clone(o.generated)
	}
	for name, workspace := range existing {
		last[name] = shipment{live: workspace, source: workspace}
	}
	run := newHost(o.random, existing)
	hasRun := false
	for step := range 25 {
		// Nothing is edited until the step has run once.
		if hasRun && o.random.IntN(3) > 0 {
			o.edit()
		}
		shipped := run(o.policy(), o.generated)
		hasRun = hasRun || len(shipped) == len(o.generated)
		policy := must(defaults.Load([]byte(o.policy())))
		for name, got := range shipped {
			today := clone(o.generated[name])
			policy.Decorate(today)
			if err := o.checkShipment(name, last[name], today, got, tally); err != nil {
				t.Fatalf("seed %d, step %d: %s (released: %t) under\n%s\n%v", seed, step, name, o.releases(name), o.policy(), err)
			}
			last[name] = shipment{live: got, source: o.generated[name], policy: o.policy()}
		}
	}
}

// checkShipment checks that a workspace got today's defaults if it was regenerated or
// released, and kept its spec otherwise. It also checks that explain said so beforehand.
func (o *owner) checkShipment(name string, last shipment, today, got map[string]any, tally *rolloutTally) error {
	regenerated, outdated := !cmp.Equal(last.source, o.generated[name]), podOf(last.live) != podOf(today)
	newPolicy := o.policy() != last.policy
	var diff string
	switch {
	case regenerated:
		diff = cmp.Diff(podOf(today), podOf(got))
		tally.regenerated++
	case o.releases(name) && newPolicy:
		diff = cmp.Diff(podOf(today), podOf(got))
		if outdated {
			tally.released++
		}
	default:
		diff = cmp.Diff(last.live["spec"], got["spec"])
		if outdated {
			tally.held++
		}
	}
	if diff != "" {
		return fmt.Errorf("regenerated: %t; -want, +got:\n%s", regenerated, diff)
	}
	if regenerated || !newPolicy || last.policy == "" {
		return nil
	}
	predicted := predictsChange(last.live, last.policy, o.policy())
	if predicted {
		tally.predicted++
	}
	if change := cmp.Diff(last.live["spec"], got["spec"]); predicted != (change != "") {
		return fmt.Errorf("explain predicted a change: %t, against\n%s\nfor %s\n-before, +after:\n%s", predicted, last.policy, must(json.Marshal(last.live)), change)
	}
	return nil
}

// predictsChange reports whether explain --against says that a shipped workspace changes now.
func predictsChange(shipped map[string]any, oldPolicy, newPolicy string) bool {
	req := explain.Request{Policy: parsed(newPolicy), Against: parsed(oldPolicy)}
	against := must(explain.Files(nil, bytes.NewReader(must(json.Marshal(shipped))), req)).Against
	return against.Now+against.Released > 0
}

// parsedPolicies saves parsing the same policy for each workspace.
var parsedPolicies = map[string]*policy.Policy{}

func parsed(text string) *policy.Policy {
	if parsedPolicies[text] == nil {
		parsedPolicies[text] = must(policy.Parse("policy", []byte(text)))
	}
	return parsedPolicies[text]
}

func TestNoSpecChangesUnasked(t *testing.T) {
	client := dialFunction(t)
	for name, newHost := range map[string]func(*rand.Rand, fleet) holdingHost{
		"Crossplane": func(random *rand.Rand, existing fleet) holdingHost {
			return crossplaneHost(t, client, random, existing)
		},
		"Kratix": func(random *rand.Rand, existing fleet) holdingHost { return kratixHost(t, random, existing) },
	} {
		var tally rolloutTally
		// Each step of a Kratix fleet runs several pipelines, so it gets fewer seeds.
		seeds := max(4, rounds(map[string]uint64{"Crossplane": 30, "Kratix": 14}[name]))
		for seed := range seeds {
			checkRollout(t, seed, &tally, newHost)
		}
		t.Logf("%s: %+v", name, tally)
		if tally.held < 17*seeds || 3*tally.released < 5*seeds || 3*tally.regenerated < 5*seeds || tally.predicted < seeds {
			t.Errorf("%s reached too few cases to show much: %+v", name, tally)
		}
	}
}
