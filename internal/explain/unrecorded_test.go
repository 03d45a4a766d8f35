package explain

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSizesWithoutARecord(t *testing.T) {
	requesting := func(metadata, size string) string {
		return stack("a", metadata, "workspaceTemplate: {spec: {podTemplate: {spec: {volumes: [{name: share, emptyDir: {sizeLimit: 6Gi}}], "+
			"containers: [{name: pulumi, resources: {requests: {ephemeral-storage: "+size+"}, limits: {ephemeral-storage: 8Gi}}}]}}}}")
	}
	const uid = "uid: '1'"
	ownSizes := strings.NewReplacer("6Gi", "1Gi", "8Gi", "2Gi").Replace(requesting("", "1Gi"))
	type verdict struct {
		Outcome Outcome
		Codes   []string
		Passes  bool
	}
	unknown := verdict{Unknown, []string{"UnrecordedSizes"}, false}
	for _, c := range []struct {
		reason, input, old, policy string
		want                       verdict
	}{
		{"A live Stack's sizes may be ours.", requesting(uid, "1Gi"), "", larger, unknown},
		{"They may wait for a wave.", requesting(uid, "1Gi"), onChange, onChange + releaseA, verdict{Unknown, []string{"UnrecordedSizes", "NoRecord"}, false}},
		{"A skip may take them away.", requesting(uid, "1Gi"), "", skipAll, unknown},
		{"A file that has the old policy's sizes is likely our output.", requesting("", "4Gi"), "", larger, unknown},
		{"One with other sizes gets a note.", ownSizes, "", larger, verdict{Unchanged, []string{"NoRecord"}, true}},
		{"So does a live one, if there is no old policy.", requesting(uid, "1Gi"), noOld, larger, verdict{Unknown, []string{"NoRecord"}, true}},
		{"The same policy changes nothing.", requesting(uid, "1Gi"), larger, larger, verdict{Unchanged, nil, true}},
		{"A decorated file needs no record to pass a plain check.", requesting("", "4Gi"), noOld, "", verdict{Unchanged, nil, true}},
		{"A record says that the sizes are its own.", created(t, "", requesting("", "4Gi")), "", larger, verdict{Unchanged, nil, true}},
	} {
		req := Request{Policy: policyOf(t, c.policy)}
		if c.old != noOld {
			req.Against = policyOf(t, c.old)
		}
		r := explain(t, req, c.input)
		got := verdict{Outcome: r.Objects[0].Outcome, Passes: r.Check() == nil}
		for _, f := range r.Findings {
			got.Codes = append(got.Codes, f.Code)
		}
		if diff := cmp.Diff(c.want, got); diff != "" || r.Against != nil && (r.Against.Unknown == 1) != (got.Outcome == Unknown) {
			t.Errorf("%s\n-want, +got:\n%s", c.reason, diff)
		}
	}
}

func TestSaysWhereAHoldApplies(t *testing.T) {
	generated := stack("a", "", "")
	by := func(host string) string {
		return strings.Replace(created(t, "", generated), `\"added\"`, `\"by\":\"`+host+`\",\"added\"`, 1)
	}
	for _, c := range []struct {
		reason, input string
		outcome       Outcome
		noted         bool
	}{
		{"A generator's output may go to any host.", generated, Waits, true},
		{"The function's record needs no note.", created(t, "", generated), Waits, false},
		{"Nor does the Kratix step's.", by("kratix"), Waits, false},
		{"What decorate recorded is never held.", by("decorate"), Changes, false},
	} {
		r := explain(t, Request{Policy: policyOf(t, larger+onChange), Against: policyOf(t, onChange)}, c.input)
		noted := slices.ContainsFunc(r.Findings, func(f Finding) bool { return strings.Contains(f.Message, "decorate and the Go API change it at once") })
		if r.Objects[0].Outcome != c.outcome || noted != c.noted {
			t.Errorf("%s\ngot the outcome %s, and the findings %v", c.reason, r.Objects[0].Outcome, r.Findings)
		}
	}
}
