package audit

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
)

const (
	// An outlier uses over outlierFactor times its peers' median.
	outlierFactor = 3
	// It is also above that median by maxOutlierGap, or by this share of a node if that is less.
	maxOutlierGap    = 2 << 30
	outlierNodeShare = 24
)

// isOutlier reports whether a workspace uses so much more than its peers' median that it should not size them.
func (s *sizer) isOutlier(m measurement, median int64) bool {
	gap := int64(maxOutlierGap)
	if s.scarcity.largestNode > 0 {
		gap = min(gap, s.scarcity.largestNode/outlierNodeShare)
	}
	return m.total > max(outlierFactor*median, median+gap)
}

// addProfiles gives sizes of their own to the workspaces that must not size the rest. Taking
// some out can leave others as outliers, so it goes on until a later run would find none.
func (s *sizer) addProfiles() error {
	for {
		moved := s.separateDevWorkspaces()
		if len(moved) == 0 {
			moved = s.separate("large", s.outliers())
		}
		if len(moved) == 0 {
			moved = s.separate("evicted", func(m measurement) bool { return m.outgrown })
		}
		if len(moved) == 0 {
			return nil
		}
		var err error
		if s.policy, err = s.draft.load(); err != nil {
			return err
		}
		for _, i := range moved {
			before := s.measured[i]
			s.measured[i] = s.fleet.assess(before.workspace, s.policy).measurement()
			if s.measured[i].profile == before.profile && s.measured[i].inherits() == before.inherits() {
				return fmt.Errorf("cannot write a profile that matches %s; add one for it to the policy, and suggest again", before.Ref)
			}
		}
	}
}

// separateDevWorkspaces adds a profile for the DevWorkspaces that have none, if any of
// them has been measured. It returns their indexes.
func (s *sizer) separateDevWorkspaces() (moved []int) {
	measured := false
	for i, m := range s.measured {
		if !m.isPulumi() && m.profile == "" {
			moved = append(moved, i)
			measured = measured || m.installed
		}
	}
	if !measured {
		return nil
	}
	s.addProfileFor("devworkspaces", s.measured[moved[0]])
	return moved
}

// outliers returns a test for the workspaces that are outliers among those that share their request.
func (s *sizer) outliers() func(measurement) bool {
	type peers struct {
		request  setting
		isPulumi bool
	}
	peersOf := func(m measurement) peers { return peers{settingOf(m.defaults, plan.Request), m.isPulumi()} }
	groups := map[peers][]measurement{}
	for _, m := range s.measured {
		groups[peersOf(m)] = append(groups[peersOf(m)], m)
	}
	medians := map[peers]int64{}
	for p, group := range groups {
		basis := requestBasis(group)
		if len(basis) > 0 {
			medians[p] = percentile(totalsOf(basis), 50)
		}
	}
	return func(m measurement) bool {
		median, known := medians[peersOf(m)]
		return known && (m.getsRequest || len(m.peaks) > 0) && s.isOutlier(m, median)
	}
}

// separate gives the chosen workspaces sizes that no other shares. It adds a profile for those
// of each namespace, unless they are all that their profile has. It returns the indexes of those that it moved.
func (s *sizer) separate(prefix string, chosen func(measurement) bool) (moved []int) {
	shared := map[string]bool{"": true}
	for _, m := range s.measured {
		shared[m.profile] = shared[m.profile] || !chosen(m)
	}
	type group struct{ profile, namespace, kind string }
	names := map[group]*yaml.Node{}
	for i, m := range s.measured {
		if !chosen(m) {
			continue
		}
		if !shared[m.profile] {
			if !m.inherits() {
				continue
			}
			profile := s.draft.profiles()[plan.ProfileLayer(m.profile)]
			// Caps that were meant for a Stack must not reach a DevWorkspace.
			if !m.isPulumi() || !profile.namesKind(policy.DevWorkspace.Name) {
				s.pinSizes(profile, m)
				moved = append(moved, i)
				continue
			}
		}
		if !m.nameable {
			continue
		}
		at := group{m.profile, m.plannedNamespace, m.Kind}
		if names[at] == nil {
			names[at] = textList()
			match := s.addProfileFor(prefix+"-"+m.Namespace, m)
			if m.plannedNamespace != "" {
				match.set("namespaces", textList(m.plannedNamespace))
			}
			match.set("names", names[at])
		}
		names[at].Content = append(names[at].Content, text(m.Name))
		moved = append(moved, i)
	}
	return moved
}

// inherits reports whether the workspace gets a size from outside its profile.
func (m measurement) inherits() bool {
	return slices.ContainsFunc(sizeFields, m.inheritsField)
}

func (m measurement) inheritsField(field plan.Field) bool {
	d := defaultFor(m.defaults, field)
	return d.Set && d.Layer != plan.ProfileLayer(m.profile)
}

// pinSizes writes the sizes that m inherits into its own profile.
func (s *sizer) pinSizes(profile draft, m measurement) {
	for _, field := range sizeFields {
		if m.inheritsField(field) {
			s.copySize(profile, m, field)
		}
	}
}

// addProfileFor adds a profile that gives m's kind just what m gets now. It returns the profile's match.
func (s *sizer) addProfileFor(name string, m measurement) draft {
	profile := s.draft.addProfile(name, m.profile)
	match := draft{&yaml.Node{Kind: yaml.MappingNode}}
	match.set("kinds", textList(m.Kind))
	profile.set("match", match.Node)
	for _, field := range sizeFields {
		s.copySize(profile, m, field)
	}
	return match
}

// copySize sets one size of a profile to what m gets now, and notes where it came from.
func (s *sizer) copySize(profile draft, m measurement, field plan.Field) {
	d := defaultFor(m.defaults, field)
	value := "none"
	if d.Set {
		value = spell(d.Bytes)
		s.copies = append(s.copies, copied{from: settingOf(m.defaults, field), to: setting{profile.layer(), field}})
	}
	profile.open("storage", yaml.MappingNode).set(policyFields[field], text(value))
}
