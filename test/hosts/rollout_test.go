package hosts

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
	"github.com/workspace-defaults/function-workspace-defaults/internal/explain"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
)

// owner edits a policy and a generator at random.
type owner struct {
	t      *testing.T
	random *rand.Rand

	storage, profiles string
	variables         []string
	releasedName      string
	percent           uint64
	generated         fleet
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
		o.storage = o.pick("", "request: 1Gi", "request: 2Gi, limit: none, emptyDirSizeLimit: none", "limit: 20Gi", "request: none, limit: none", "request: 12Gi")
	case 2:
		o.profiles = o.pick("", "{name: a, match: {names: ["+o.name()+"]}, skip: true}", "{name: a, skip: true}", "{name: a, match: {names: ["+o.name()+"]}, storage: {request: 3Gi}}")
	case 3:
		o.variables = append(o.variables[:o.random.IntN(len(o.variables)+1)], fmt.Sprintf("{name: V%d, value: %s}", o.random.Int(), o.pick("a", "b")))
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
		"defaults: {storage: {%s}, workspaceTemplate: {spec: {env: [%s]}}}\nprofiles: [%s]\nrelease: [{match: {names: [%s]}}, {percent: %d}]",
		o.storage, strings.Join(o.variables, ", "), o.profiles, o.releasedName, o.percent))
}

// releases follows the formula in docs/rollout.md.
func (o *owner) releases(name string) bool {
	sum := sha256.Sum256([]byte("Stack/team/" + name))
	return name == o.releasedName || binary.BigEndian.Uint64(sum[:])%100 < o.percent
}

// wantedPod returns the pod that a workspace gets with today's defaults. If it exists, it
// gains no built-in cap, and none that it has falls.
func (o *owner) wantedPod(name string, last shipment, today map[string]any) *corev1.PodSpec {
	pod := effectivePod(today)
	if pod == nil || last.live == nil {
		return pod
	}
	limitOf := func(pod *corev1.PodSpec) *resource.Quantity {
		if pod == nil {
			return &resource.Quantity{}
		}
		return pod.Containers[0].Resources.Limits.StorageEphemeral()
	}
	had, resources := effectivePod(last.live), &pod.Containers[0].Resources
	if !strings.Contains(o.storage, "limit: 20Gi") && limitOf(effectivePod(o.generated[name])).IsZero() && !limitOf(pod).IsZero() {
		if limitOf(had).IsZero() || !limitOf(effectivePod(last.source)).IsZero() {
			resources.Limits = nil
		} else if limitOf(had).Cmp(*limitOf(pod)) > 0 {
			resources.Limits[corev1.ResourceEphemeralStorage] = *limitOf(had)
		}
	}
	for _, volume := range pod.Volumes {
		if volume.EmptyDir == nil || volume.EmptyDir.SizeLimit == nil {
			continue
		}
		earlier := sizeLimitOf(had, volume.Name)
		if earlier != nil && !limitOf(pod).IsZero() && earlier.Cmp(*limitOf(pod)) > 0 {
			earlier = limitOf(pod)
		}
		if earlier == nil || earlier.Cmp(*volume.EmptyDir.SizeLimit) > 0 {
			volume.EmptyDir.SizeLimit = earlier
		}
	}
	return pod
}

// sizeLimitOf returns nil unless the pod has such an emptyDir with a size limit.
func sizeLimitOf(pod *corev1.PodSpec, name string) *resource.Quantity {
	if pod == nil {
		return nil
	}
	i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	return pod.Volumes[i].EmptyDir.SizeLimit
}

// podDiff compares a workspace with the pod that it should give. One that can have none may
// differ from what the policy gives only by placeholders.
func podDiff(want *corev1.PodSpec, today, got map[string]any) string {
	if want != nil {
		return cmp.Diff(want, effectivePod(got), cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b corev1.Volume) bool { return a.Name < b.Name }))
	}
	values := func(stack map[string]any) []string {
		return slices.Sorted(slices.Values(slices.DeleteFunc(leavesOf("", stack["spec"]), placeholder.MatchString)))
	}
	return cmp.Diff(values(today), values(got))
}

// hasResources reports whether a Stack's pulumi container has a value in its resources.
func hasResources(stack map[string]any) bool {
	return slices.ContainsFunc(leavesOf("", stack["spec"]), func(leaf string) bool { return strings.Contains(leaf, ".containers[pulumi].resources.") })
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
	if hasResources(last.live) && !hasResources(got) {
		return errors.New("its container has lost its last resource")
	}
	want := o.wantedPod(name, last, today)
	regenerated, outdated := !cmp.Equal(last.source, o.generated[name]), last.live == nil || podDiff(want, today, last.live) != ""
	newPolicy := o.policy() != last.policy
	var diff string
	switch {
	case regenerated:
		diff = podDiff(want, today, got)
		tally.regenerated++
	case o.releases(name) && newPolicy:
		diff = podDiff(want, today, got)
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
