package audit

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/collect"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/output"
	"github.com/workspace-defaults/function-workspace-defaults/test/fleet"
)

func textOf(t *testing.T, r *model.Report) string {
	var out strings.Builder
	if err := output.Text(&out, r, kubectl, 80); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	s := newScene(t)
	s.run(s.decorated("healthy", ""), use(0.25, 0.25))
	s.run(s.decorated("b", ""), use(2, 3))
	s.run(s.decorated("a", ""), use(2, 2.5))
	s.Add(s.decorated("reclaimed", ""))
	const want = `Measured 3 of 4 workspaces, on 1 node. They use 10.0 GiB, and their requests
total 12.0 GiB.

FINDING      COUNT  MEANING
OverRequest  2      use is above the request: first to be evicted

WORKSPACE       USED     REQUEST  LIMIT  FULLEST CAP
team/b          5.0 GiB  4Gi      8Gi    ██████░░░░  62% of limit
team/a          4.5 GiB  4Gi      8Gi    ██████░░░░  56% of limit
team/healthy    512 MiB  4Gi      8Gi    █░░░░░░░░░   6% of limit
team/reclaimed  no pod   4Gi      8Gi

OverRequest
  Stack team/b uses 5.0 GiB, above its request of 4Gi.
  Stack team/a uses 4.5 GiB, above its request of 4Gi.
    Fix: Raise defaults.storage.request in the policy, or give it a profile;
         audit --suggest works out the sizes.
`
	if diff := cmp.Diff(want, textOf(t, s.judge())); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestTextOfALargeFleetStaysShort(t *testing.T) {
	s := newScene(t)
	for i := range 600 { // More than a page of each list.
		s.Add(s.bare(fmt.Sprint("s", i), ""))
	}
	s.AddNode(fleet.Node("huge", fleet.GiB(5000), fleet.GiB(4500)), fleet.GiB(5000))
	text := textOf(t, s.judge())
	wantAll(t, "what is left out is counted", text, "0 of 600 workspaces", "and 580 more", "and 590 more")
	if strings.Count(text, "\n") > 60 {
		t.Errorf("want at most 60 lines, got:\n%s", text)
	}
}

func TestTextPrintsASharedFixOnce(t *testing.T) {
	s := newScene(t)
	const broken = 12
	for i := range broken {
		s.run(s.withStatus(s.decorated(fmt.Sprint("s", i), ""), onFullDisk), use(1, 0))
	}
	s.run(s.withStatus(s.decorated("z", ""), onFullDisk+", currentUpdate: {name: z-1}"), use(0.5, 0))
	text := textOf(t, s.judge())
	if strings.Count(text, "    Fix") != 2 {
		t.Errorf("want two fixes, got:\n%s", text)
	}
	wantAll(t, "a common fault hides no rare one", text, "Stack team/z failed", "audit -o sh", "and 2 more")
}

func TestTextNamesThePolicyAndRoundsOddTotals(t *testing.T) {
	s := newScene(t)
	const proxy = "{podTemplate: {spec: {containers: [{name: pulumi}, {name: proxy, resources: {requests: {ephemeral-storage: 500M}}}]}}}"
	s.run(fleet.Decorated(s.bare("a", proxy), fleet.Policy(t, "")), use(5, 0))
	r := s.judge()
	r.Policy = "the policy in prod.yaml"
	wantAll(t, "4Gi and 500M", strings.Join(strings.Fields(textOf(t, r)), " "), "This judges the policy in prod.yaml.", "above its request of 4.5 GiB")
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	const hostile = "\x1b[2J\u009b\u202e\x7f\nrm x"
	s := newScene(t)
	pod := s.run(s.withStatus(s.bare("a"+hostile, ""), onFullDisk), use(1, 0))
	event := fleet.EvictionEvent(pod, "The node was low on resource: ephemeral-storage. ")
	event.Source.Host = hostile
	s.Add(event)
	r := s.judge()
	var encoded strings.Builder
	if err := output.JSON(&encoded, r, kubectl); err != nil {
		t.Fatal(err)
	}
	var decoded model.Report
	if err := json.Unmarshal([]byte(encoded.String()), &decoded); err != nil || decoded.Workspaces[0].Name != "a"+hostile {
		t.Fatalf("want JSON that keeps the name, got %v in:\n%s", err, &encoded)
	}
	texts := []string{textOf(t, r), encoded.String(), scriptOf(t, r, kubectl)}
	for _, f := range findingsOf(t, r) {
		texts = append(texts, f.Message, f.Fix)
	}
	wantAll(t, "both are shown", texts[0], `team/a\x1b[2J`, `rm x ran short`)
	for _, text := range texts {
		if strings.ContainsAny(text, "\x1b\u009b\u202e\x7f") || strings.Contains(text, "\nrm x") {
			t.Errorf("want no control character, and no line of the cluster's making, got %q", text)
		}
	}
}

func TestMendedEvictionsTakeOneLine(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		s.Add(fleet.EvictionEvent(s.run(s.decorated(name, larger), use(1, 0)), shareCap))
	}
	text := textOf(t, s.read(collect.Options{}).Judge(nil))
	if wantAll(t, "a healthy fleet", text, "mended since: team/a, team/b, team/c and 1 more.\nNo findings."); strings.Count(text, "Evicted") != 1 {
		t.Errorf("want one line about evictions, got:\n%s", text)
	}
}
