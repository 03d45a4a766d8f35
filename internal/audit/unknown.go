package audit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// whyUnknown says why a workspace has no figures that it should have, or returns "".
func (f *Fleet) whyUnknown(w *workspace) string {
	p := f.pods[w.podOwner()]
	switch {
	case f.history != nil && f.peaks[w.podOwner()] == nil:
		return "there is no history of it"
	case p != nil:
		return report.Escape(p.unknown)
	}
	return ""
}

// describeGaps says what could not be seen, with one sentence for each reason.
func (f *Fleet) describeGaps() []string {
	// Both have the node of each workspace, by reason.
	unknown, patchy := map[string][]string{}, map[string][]string{}
	var noHistory []string
	for _, w := range f.workspaces {
		g := f.gaps[w.podOwner()]
		switch {
		case f.whyUnknown(w) != "" && f.history != nil:
			noHistory = append(noHistory, w.String())
		case f.whyUnknown(w) != "":
			unknown[g.reason] = append(unknown[g.reason], g.node)
		case g.samples > 0:
			patchy[g.reason] = append(patchy[g.reason], g.node)
		}
	}

	gaps := []string{}
	add := func(format string, args ...any) { gaps = append(gaps, report.Escape(fmt.Sprintf(format, args...))) }
	addEach := func(format string, byReason map[string][]string) {
		for _, reason := range slices.Sorted(maps.Keys(byReason)) {
			nodes := slices.Compact(slices.Sorted(slices.Values(byReason[reason])))
			add(format, report.Plural(len(byReason[reason]), "workspace"), someOf(nodes), reason)
		}
	}
	addEach("the use of %s on %s is unknown: %s", unknown)
	addEach("some samples missed %s on %s, so peaks may be higher: %s", patchy)
	if len(f.missed) > 0 {
		add("%s failed, so peaks may be higher: %s", report.Plural(len(f.missed), "sample"), f.missed[0])
	}
	if len(f.unseen) > 0 {
		add("%s came and went too fast to be judged", someOf(f.unseen))
	}
	for _, part := range slices.Sorted(maps.Keys(f.unread)) {
		add("%s are unknown: %s", part, f.unread[part])
	}
	if f.history != nil {
		for _, sentence := range f.history.Unknown {
			add("%s", sentence)
		}
	}
	if len(noHistory) > 0 {
		add("the use of %s is unknown, as there is no history of %s", report.Plural(len(noHistory), "workspace"), someOf(noHistory))
	}
	return gaps
}
