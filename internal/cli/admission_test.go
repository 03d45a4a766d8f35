package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestAdmissionCommand(t *testing.T) {
	const header = "apiVersion: workspacedefaults.fn.crossplane.io/v1beta1\nkind: WorkspaceDefaults\n"
	cases := map[string]struct {
		reason   string
		args     []string
		code     int
		policies int
		stdout   string
		stderr   string
	}{
		"Default": {
			reason:   "It writes v1 for every kind, and says when pods get their sizes.",
			policies: 3, stdout: "admissionregistration.k8s.io/v1\n", stderr: "when they are next made; rollout",
		},
		"Flags": {
			reason: "They choose the version and the kinds.", args: []string{"--api-version=v1beta1", "--kinds=Stack,Workspace"},
			policies: 2, stdout: "admissionregistration.k8s.io/v1beta1\n",
		},
		"LeftOut": {
			reason: "It names what it does not export.", args: []string{"--policy-inline", header + "defaults: {workspaceReclaimPolicy: Delete}"},
			policies: 3, stderr: "warning: left out workspaceReclaimPolicy",
		},
		"UnknownKind": {reason: "A slip must not leave a kind unprotected.", args: []string{"--kinds=Stack,stacks"}, code: exitUsage, stderr: `"stacks"`},
		"NoKinds":     {reason: "That is most often an unset variable.", args: []string{"--kinds="}, code: exitUsage, stderr: "--kinds"},
		"BadPolicy":   {reason: "kubectl must get nothing to apply.", args: []string{"--policy-inline", header + "defaults: {storage: {request: 4GB}}"}, code: exitFailure, stderr: "4GB"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var stdout, stderr strings.Builder
			code := run(append([]string{"admission"}, tc.args...), streams{out: &stdout, err: &stderr})
			policies := strings.Count(stdout.String(), "kind: MutatingAdmissionPolicy\n")
			if code != tc.code || policies != tc.policies || !strings.Contains(stdout.String(), tc.stdout) || !strings.Contains(stderr.String(), tc.stderr) {
				t.Errorf("%s\nexit code %d, %d policies, stderr:\n%s", tc.reason, code, policies, &stderr)
			}
		})
	}
}

func TestAdmissionNamesTheCRDsThatItNeeds(t *testing.T) {
	const (
		header  = "apiVersion: workspacedefaults.fn.crossplane.io/v1beta1\nkind: WorkspaceDefaults\n"
		byLabel = header + "profiles: [{name: a, match: {labels: {matchLabels: {size: large}}}, skip: true}]"
		pulumi  = "stacks.pulumi.com, workspaces.auto.pulumi.com"
	)
	note := regexp.MustCompile(`note: the cluster needs these CRDs.*: (.*); use --kinds`)
	for _, tc := range []struct {
		reason string
		args   []string
		want   string
	}{
		{"The built-in values look no owner up.", nil, ""},
		{"Labels are the owner's.", []string{"--policy-inline", byLabel}, pulumi + ", devworkspaces.workspace.devfile.io"},
		{"A kind that is left out needs no CRD.", []string{"--policy-inline", byLabel, "--kinds=Stack,Workspace"}, pulumi},
		{"Only the owner tells a Stack's pod from a Workspace's.", []string{"--kinds=Stack,DevWorkspace"}, "stacks.pulumi.com"},
	} {
		var stdout, stderr strings.Builder
		code := run(append([]string{"admission"}, tc.args...), streams{out: &stdout, err: &stderr})
		got := ""
		if match := note.FindStringSubmatch(stderr.String()); match != nil {
			got = match[1]
		}
		if code != 0 || got != tc.want || strings.Count(stdout.String(), "paramKind:") != len(strings.Fields(got)) {
			t.Errorf("%s\nwant the CRDs %q, one for each paramKind; got exit code %d and:\n%s", tc.reason, tc.want, code, &stderr)
		}
	}
}
