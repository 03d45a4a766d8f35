//go:build e2e

package node_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/cases"
	"github.com/workspace-defaults/function-workspace-defaults/test/node"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// TestCaps starts with a healthy fleet, and then lets workspaces pass each cap.
func TestCaps(t *testing.T) {
	onNode(t, func(t *testing.T, n *node.Node) {
		grantAuditRoles(t, n)
		steady := newTenant(t, n, "steady", sizes("200Mi", "400Mi", "300Mi"))
		t.Run("Use", func(t *testing.T) { checkUse(t, newTenant(t, n, steady.namespace, steady.policy)) })
		t.Run("JobPasses", func(t *testing.T) { checkJobPasses(t, n, steady.policy) })
		t.Run("Evictions", func(t *testing.T) {
			t.Run("Monitor", func(t *testing.T) { checkMonitor(t, n) })
			checkEvictions(t, n)
		})
		t.Run("JobFails", func(t *testing.T) { checkJobFails(t, n, steady.policy) })
		if evictions := steady.evictions(); len(evictions) > 0 {
			t.Errorf("a workspace within its caps is evicted: %s", evictions[0].Message)
		}
	})
}

// checkUse compares audit's figure with what a workspace wrote, in its emptyDir and outside.
func checkUse(t *testing.T, tn *tenant) {
	const written = 100 * mebibyte
	tn.create(stack("app", "/share=60 /home/user=40"))
	tn.await("the install", func(c census) bool { return c.Installed == 1 })

	// The kubelet's figures are late.
	tools.Eventually(t, "a figure of at least 98%", func(context.Context) (bool, error) {
		return tn.report().measured(written*98/100) == 1, nil
	})
	used := *tn.report().Workspaces[0].UsedBytes
	t.Logf("The workspace wrote %d bytes, and audit reports %d.", written, used)
	if used > written*102/100 {
		t.Error("that is more than 2% too high")
	}
}

func checkEvictions(t *testing.T, n *node.Node) {
	const (
		sidecar = `{name: sidecar, image: "` + node.WorkloadImage + `", args: [-stay], resources: {limits: {ephemeral-storage: 200Mi}}}`

		devWorkspace = `{apiVersion: workspace.devfile.io/v1alpha2, kind: DevWorkspace, metadata: {name: app}, spec: {started: true, template: {
			attributes: {controller.devfile.io/storage-type: ephemeral},
			components: [{name: cache, volume: {}}, {name: tools, container: {image: "` + node.WorkloadImage + `", args: [-stay, /cache=120], volumeMounts: [{name: cache}]}}]}}}`
	)
	stackPolicy := sizes("50Mi", "200Mi", "100Mi")
	for name, tc := range map[string]struct {
		reason, policy, manifest string
		// kubelet is a part of the eviction's message, message of audit's, and fix of its advice.
		kubelet, message, fix string
	}{
		"share": {
			reason: "The size limit caps the emptyDir that holds the program.",
			policy: stackPolicy, manifest: stack("app", "/share=120"),
			kubelet: `volume "share" exceeds the limit "100Mi"`, message: "share", fix: "storage.emptyDirSizeLimit",
		},
		"pod": {
			reason: "The limit caps the whole pod, though neither its emptyDir nor its container passes it.",
			policy: stackPolicy, manifest: stack("app", "/share=90 /home/user=130"),
			kubelet: "total limit of containers 200Mi", message: "200Mi", fix: "storage.limit",
		},
		"container": {
			reason: "Our limit grows by what a sidecar requests, and still caps its own container below the pod's total.",
			policy: stackPolicy, manifest: stack("app", "/home/user=420", sidecar),
			kubelet: `Container pulumi exceeded its local ephemeral storage limit "400Mi"`, message: "400Mi", fix: "storage.limit",
		},
		"devworkspace": {
			reason:   "A DevWorkspace's volume gets the size limit as its size.",
			policy:   cases.Policy("profiles: [{name: ide, match: {kinds: [DevWorkspace]}, storage: {request: 50Mi, limit: 200Mi, emptyDirSizeLimit: 100Mi}}]"),
			manifest: devWorkspace,
			kubelet:  `volume "cache" exceeds the limit "100Mi"`, message: "cache", fix: "storage.emptyDirSizeLimit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tn := newTenant(t, n, name, tc.policy)
			tn.create(tc.manifest)
			if got := tn.awaitEviction().Message; !strings.Contains(got, tc.kubelet) {
				t.Errorf("%s\nwant an eviction with %q, got %q", tc.reason, tc.kubelet, got)
			}
			findings := tn.report().Findings
			if !slices.ContainsFunc(findings, func(f finding) bool {
				return f.Code == "Evicted" && f.Severity == "warning" && f.Name == "app" && strings.Contains(f.Message, tc.message) && strings.Contains(f.Fix, tc.fix)
			}) {
				t.Errorf("%s\nwant the warning Evicted with %q and the fix %q, got %+v", tc.reason, tc.message, tc.fix, findings)
			}
			tn.leave()
		})
	}
}
