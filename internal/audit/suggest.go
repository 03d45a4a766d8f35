package audit

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// An outlier uses more than outlierFactor times its peers' median, and more than outlierGap above it.
const (
	outlierFactor = 3
	outlierGap    = 2 << 30
)

// measurement is what sizing needs of one measured workspace.
type measurement struct {
	*workspace
	profile  string
	defaults storage.Defaults
	// total is the pod's peak, and emptyDir that of its fullest emptyDir that the policy caps.
	total, emptyDir int64
	// nameable says that a profile can match it by name.
	nameable bool
}

// isOutlier reports whether the workspace uses far more than its peers' median.
func (m measurement) isOutlier(median int64) bool {
	return m.total > max(outlierFactor*median, median+outlierGap)
}

func totalsOf(group []measurement) []int64 {
	totals := make([]int64, len(group))
	for i, m := range group {
		totals[i] = m.total
	}
	return totals
}

// measurement returns the peaks to size by. The workspace must have been measured.
func (a *assessment) measurement() measurement {
	// The function never sees a name that Crossplane generates.
	generated := object.StringAt(a.result.Object, "metadata", "generateName") != "" && !a.result.HasRecord() && !a.sizedAtAdmission()
	m := measurement{workspace: a.workspace, profile: a.result.Profile, defaults: a.defaults, total: a.use.Total, nameable: a.result.Name != "" && !generated}
	for _, dir := range a.wouldGet.emptyDirs {
		used, known := a.use.Volumes[dir.name]
		if !known {
			used = a.use.Total
		}
		if a.given[place{plan.SizeLimit, dir.name}] {
			m.emptyDir = max(m.emptyDir, used)
		}
	}
	// An evicted pod took more than its cap, whatever its successor shows so far.
	if a.eviction != nil {
		m.total = max(m.total, a.eviction.size)
		if a.eviction.field == plan.SizeLimit {
			m.emptyDir = max(m.emptyDir, a.eviction.size)
		}
	}
	return m
}

// Suggest returns the text of a policy that is the given one, sized for the fleet.
func (f *Fleet) Suggest(given *policy.Policy) ([]byte, error) {
	var measured []measurement
	for _, w := range f.workspaces {
		a := f.assess(w, given)
		if a.use != nil && !a.result.Skipped {
			measured = append(measured, a.measurement())
		}
	}
	if len(measured) == 0 {
		return nil, errors.New("cannot suggest a policy, as nothing was measured: " + f.whyNothingMeasured())
	}
	d := newDraft(given)
	moved := addProfiles(d, measured)
	split, err := d.load()
	if err != nil {
		return nil, err
	}
	for _, i := range moved {
		measured[i] = f.assess(measured[i].workspace, split).measurement()
	}
	s := sizer{draft: d, scarcity: f.scarcity(), sizes: map[setting]int64{}}
	s.resize(measured)
	s.keepValid(split)
	note := "A changed size runs pulumi up, so existing Stacks keep theirs until their spec changes, or release names them."
	if !object.Absent(object.Lookup(given.Document, "release")) {
		note += " Those that this policy's release list already matches get the new sizes at once."
	}
	d.set("rollout", text(string(policy.OnChange))).HeadComment = comment(note)

	suggested, err := d.load()
	if err != nil {
		return nil, err
	}
	header := comment(f.describeOutcome(f.Judge(suggested), len(measured), s.scarcity)...)
	return append([]byte(header+"\n"), d.encode()...), nil
}

// whyNothingMeasured gives the first cause that an owner could act on.
func (f *Fleet) whyNothingMeasured() string {
	gaps := f.describeGaps()
	switch {
	case len(f.workspaces) == 0:
		return "found no Stacks, Workspaces or DevWorkspaces; check --context and --namespace"
	case len(gaps) > 0:
		return gaps[0]
	case slices.ContainsFunc(f.workspaces, func(w *workspace) bool { return f.peaks[w.podOwner()] != nil }):
		return "the policy skips every workspace that runs"
	}
	return "no workspace has a running pod; use --for to sample while updates run"
}

// peers are workspaces that are sized alike.
type peers struct {
	profile string
	isDev   bool
}

// addProfiles adds a profile for the outliers of each namespace, and one for the
// DevWorkspaces that have none, so that their use does not size the Stacks.
// It returns the indexes of the workspaces that may now have another profile.
func addProfiles(d draft, measured []measurement) (moved []int) {
	peersOf := func(m measurement) peers { return peers{m.profile, !m.isPulumi()} }
	totals := map[peers][]int64{}
	for _, m := range measured {
		totals[peersOf(m)] = append(totals[peersOf(m)], m.total)
	}
	medians := map[peers]int64{}
	for group := range totals {
		medians[group] = percentile(totals[group], 50)
	}

	// Outliers share a profile if they agree in all three.
	type outlierGroup struct{ profile, namespace, kind string }
	names := map[outlierGroup]*yaml.Node{}
	var devs []int
	for i, m := range measured {
		if peersOf(m) == (peers{isDev: true}) {
			devs = append(devs, i)
		}
		median := medians[peersOf(m)]
		if !m.isOutlier(median) || !m.nameable {
			continue
		}
		at := outlierGroup{m.profile, m.Namespace, m.Kind}
		if names[at] == nil {
			names[at] = textList()
			match := addProfileFor(d, "large-"+m.Namespace, m)
			match.set("namespaces", textList(m.Namespace))
			match.set("names", names[at]).HeadComment = comment(fmt.Sprintf("Outliers: their peers' median is %s.", amount(median)))
		}
		names[at].Content = append(names[at].Content, text(m.Name))
		moved = append(moved, i)
	}
	if len(devs) > 0 {
		addProfileFor(d, "devworkspaces", measured[devs[0]])
		moved = append(moved, devs...)
	}
	return moved
}

// addProfileFor adds a profile that gives m's kind just what m gets now. It returns the profile's match.
func addProfileFor(d draft, name string, m measurement) draft {
	profile := d.addProfile(name, m.profile)
	match := draft{&yaml.Node{Kind: yaml.MappingNode}}
	match.set("kinds", textList(m.Kind))
	profile.set("match", match.Node)
	for _, field := range sizeFields {
		profile.open("storage", yaml.MappingNode).set(policyFields[field], text(sizeOrNone(defaultFor(m.defaults, field).Bytes)))
	}
	return match
}
