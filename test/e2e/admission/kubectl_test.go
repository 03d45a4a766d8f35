//go:build e2e

package admission

import (
	"bytes"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/admission"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

func (s *server) kubectl(t *testing.T, stdin []byte, args ...string) string {
	t.Helper()
	cmd := exec.Command(tools.Path(t, "kubectl"), append([]string{"--kubeconfig", s.Kubeconfig, "--cache-dir", filepath.Join(filepath.Dir(s.Kubeconfig), "cache")}, args...)...)
	cmd.Stdin = bytes.NewReader(stdin)
	return string(tools.Output(t, cmd))
}

// testKubectl runs the commands of docs/admission.md.
func (s *server) testKubectl(t *testing.T) {
	const (
		resources = "mutatingadmissionpolicies,mutatingadmissionpolicybindings"
		ours      = "--selector=app.kubernetes.io/name=function-workspace-defaults"
	)
	prune := "--prune-allowlist=admissionregistration.k8s.io/" + s.version + "/MutatingAdmissionPolicy"
	apply := func(manifests []byte, args ...string) {
		s.kubectl(t, manifests, append([]string{"apply", "-f", "-"}, args...)...)
		s.applyProbes(t)
		s.awaitProbes(t)
	}
	owner := stack(t, "kubectl", "app", "size: large")
	bare := parse(t, "{apiVersion: auto.pulumi.com/v1alpha1, kind: Workspace, metadata: {namespace: kubectl, name: bare, labels: {size: large}}, spec: {}}")
	s.createOwners(t, owner)
	s.createOwners(t, bare)
	s.installed = nil
	s.kubectl(t, nil, "delete", resources, ours)

	apply(export(t, s.version, byLabel))
	s.checkSizes(t, "The policy reads the owner's labels.", podOf(t, bare), largeSizes)

	apply(export(t, s.version, skipAll))
	s.checkUnchanged(t, "Applying another policy leaves nothing of the last in force.", podOf(t, bare))

	apply(export(t, s.version, largestPolicy(t)))
	s.checkSizes(t, "The API server runs the largest policy that we export, to its last profile.", podOf(t, owner), largeSizes)

	apply(export(t, s.version, builtIn, "--kinds=Stack"), "--prune", ours, prune, prune+"Binding")
	s.checkSizes(t, "The chosen kind is sized.", podOf(t, owner), builtInSizes)
	s.checkUnchanged(t, "Another kind is not, though its pods look the same.", podOf(t, bare))
	want := []string{
		"mutatingadmissionpolicy.admissionregistration.k8s.io/workspace-defaults-stacks",
		"mutatingadmissionpolicybinding.admissionregistration.k8s.io/workspace-defaults-stacks",
	}
	if diff := cmp.Diff(want, strings.Fields(s.kubectl(t, nil, "get", resources, ours, "-o", "name"))); diff != "" {
		t.Errorf("after pruning: -want, +got:\n%s", diff)
	}

	s.kubectl(t, nil, "delete", resources, ours)
	s.applyProbes(t)
	s.awaitProbes(t)
	s.checkUnchanged(t, "Nothing is left.", podOf(t, owner))
}

// largestPolicy has as many profiles as admission exports. The last matches the label size: large.
func largestPolicy(t *testing.T) string {
	withProfiles := func(n int) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, "- {name: t%d, match: {namespaces: ['t%[1]d-*'], labels: {matchLabels: {team: t%[1]d, tier: gold, size: small}}}, skip: true}\n", i)
		}
		return cases.Policy("profiles:\n" + b.String() + "- {name: large, match: {labels: {matchLabels: {size: large}}}, " + large + "}")
	}
	const beyond = 1000
	refused := sort.Search(beyond, func(n int) bool {
		p, err := policy.Parse("policy", []byte(withProfiles(n)))
		if err != nil {
			t.Fatal(err)
		}
		_, err = admission.Export(p, admission.Options{APIVersion: "v1beta1", Kinds: slices.Collect(maps.Keys(apiVersions))})
		return err != nil
	})
	if refused == beyond {
		t.Fatalf("a policy of %d profiles is not refused", beyond)
	}
	t.Logf("The largest policy has %d profiles.", refused)
	return withProfiles(refused - 1)
}

// The pinned API server does not serve v1, so Kubernetes' Go types stand in for it.
func TestV1FitsKubernetesTypes(t *testing.T) {
	t.Parallel()
	decoder := filepath.Join(t.TempDir(), "v1types")
	tools.Output(t, exec.Command("go", "build", "-C", "v1types", "-o", decoder, "."))
	check := func(manifests []byte) (string, error) {
		cmd := exec.Command(decoder)
		cmd.Stdin = bytes.NewReader(manifests)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	for _, document := range []string{builtIn, byLabel} {
		manifests := export(t, "v1", document)
		out, err := check(manifests)
		if err != nil || !strings.HasSuffix(out, strings.Repeat("*v1.MutatingAdmissionPolicy\n*v1.MutatingAdmissionPolicyBinding\n", 3)) {
			t.Errorf("want three policies, each with a binding; got %v:\n%s", err, out)
		}
		asBeta := strings.ReplaceAll(string(manifests), "admissionregistration.k8s.io/v1\n", "admissionregistration.k8s.io/v1beta1\n")
		if diff := cmp.Diff(string(export(t, "v1beta1", document)), asBeta); diff != "" {
			t.Errorf("v1 must differ from what ran only in its apiVersion: -v1beta1, +v1:\n%s", diff)
		}
	}
	misspelt := bytes.Replace(export(t, "v1", builtIn), []byte("failurePolicy"), []byte("failPolicy"), 1)
	if out, err := check(misspelt); err == nil || !strings.Contains(out, "failPolicy") {
		t.Errorf("the check must refuse an unknown field; got %v:\n%s", err, out)
	}
}
