package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/capacity"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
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

// addedLater matches the labels that GitOps tools put on an object after our step has seen it.
var addedLater = regexp.MustCompile(`fluxcd\.io/|argoproj\.io/|^app\.kubernetes\.io/(instance|managed-by)$|^applyset\.`)

// outliers returns a test for the workspaces that use so much more than those
// who take the policy's request that they should not size them.
func (s *sizer) outliers() func(preview.Preview) bool {
	medians, gap := capacity.Medians(s.members), min(maxOutlierGap, cmp.Or(s.largestNode/outlierNodeShare, maxOutlierGap))
	return func(v preview.Preview) bool {
		peers := capacity.PeersOf(v)
		median, known := medians[capacity.PeerGroup{Pulumi: peers.Pulumi, Setting: peers.Setting}]
		if !known {
			median, known = medians[peers]
		}
		sizesOthers := mayTakeRequest(v) || slices.ContainsFunc(capFields, func(f plan.Field) bool { return isNamed(v, f) && peakUnder(v, f) > 0 })
		return known && sizesOthers && v.Peak() > max(outlierFactor*median, median+gap)
	}
}

// outgrown reports whether a cap has evicted a workspace, and the policy names it and has not raised it enough.
func outgrown(v preview.Preview) bool {
	return slices.ContainsFunc(capEvictions(v), func(e model.Eviction) bool {
		size, _ := preview.Lookup(v.Defaults, e.Place().Field)
		return isNamed(v, e.Place().Field) && size.Bytes/capFactor < e.CapBytes
	})
}

// losesCaps returns a test for the workspaces whose caps would fall. Their own request raises
// their caps by as much as it is above the policy's, and the policy's is about to rise.
func (s *sizer) losesCaps() func(preview.Preview) bool {
	decisions := s.decide()
	return func(v preview.Preview) bool {
		given, at := preview.Lookup(v.Defaults, plan.Request)
		return raisesItsCaps(v) && decisions[at].bytes > given.Bytes
	}
}

// addProfiles gives sizes of their own to the workspaces that must not share the others'. Taking
// some out can leave others as outliers, so it goes on until a later run would find none.
func (s *sizer) addProfiles() (err error) {
	for {
		moved := s.separateDevWorkspaces()
		if len(moved) == 0 {
			moved = s.separate("large", s.outliers())
		}
		if len(moved) == 0 {
			moved = s.separate("evicted", outgrown)
		}
		if len(moved) == 0 {
			moved = s.separate("own-request", s.losesCaps())
		}
		if len(moved) == 0 {
			return nil
		}
		if s.policy, err = s.draft.load(); err != nil {
			return err
		}
		for _, i := range moved {
			before := s.members[i]
			s.members[i] = preview.Of(s.snapshot, before.Workspace, s.policy)
			if s.members[i].Profile == before.Profile && len(inherited(s.members[i])) == len(inherited(before)) {
				return fmt.Errorf("cannot write a profile that matches %s; add one for it to the policy, and suggest again", before.Ref)
			}
		}
	}
}

// separateDevWorkspaces adds a profile for the DevWorkspaces that have none, if any of
// them has been measured. It returns their indexes.
func (s *sizer) separateDevWorkspaces() (moved []int) {
	for i, v := range s.members {
		if !v.IsPulumi() && v.Profile == "" {
			moved = append(moved, i)
		}
	}
	if !slices.ContainsFunc(moved, func(i int) bool { return s.members[i].Use != nil }) {
		return nil
	}
	s.addProfileFor("devworkspaces", s.members[moved[0]])
	return moved
}

// separate gives the chosen workspaces sizes that no other shares. It adds a profile for those
// of each namespace, unless they are all that their profile has. It returns the indexes of those that it moved.
func (s *sizer) separate(prefix string, chosen func(preview.Preview) bool) (moved []int) {
	shared := map[string]bool{"": true}
	for _, v := range s.members {
		shared[v.Profile] = shared[v.Profile] || !chosen(v)
	}
	names := map[string]*yaml.Node{}
	for i, v := range s.members {
		if !chosen(v) || !shared[v.Profile] && len(inherited(v)) == 0 {
			continue
		}
		// Caps that were meant for a Stack must not reach a DevWorkspace.
		if layer := plan.ProfileLayer(v.Profile); !shared[v.Profile] && (!v.IsPulumi() || !slices.ContainsFunc(s.draft.settings(layer).get("match").get("kinds").Content, isDevWorkspace)) {
			s.copySizes(v, layer, inherited(v))
			moved = append(moved, i)
			continue
		}
		labels, matchable := s.labelsOf(v)
		if !matchable {
			continue
		}
		group := fmt.Sprintf("%q", []any{v.Profile, v.Namespace, v.MatchNamespace, v.Kind, labels})
		if names[group] == nil {
			names[group] = textList()
			match := s.addProfileFor(prefix+"-"+v.Namespace, v)
			if v.MatchNamespace != "" {
				match.set("namespaces", textList(v.MatchNamespace))
			}
			match.set("names", names[group])
			for _, key := range slices.Sorted(maps.Keys(labels)) {
				match.open("labels", yaml.MappingNode).open("matchLabels", yaml.MappingNode).set(key, text(labels[key]))
			}
		}
		names[group].Content = append(names[group].Content, text(v.Name))
		moved = append(moved, i)
	}
	return moved
}

func isDevWorkspace(kind *yaml.Node) bool { return kind.Value == policy.DevWorkspace.Name }

// labelsOf returns the labels that tell a workspace from its namesakes, if a profile cannot see its namespace.
// It reports false if no profile can match that workspace alone.
func (s *sizer) labelsOf(v preview.Preview) (labels map[string]string, matchable bool) {
	if v.MatchName == "" || v.MatchNamespace != "" {
		return nil, v.MatchName != ""
	}
	labels = map[string]string{}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(v.Labels)), addedLater.MatchString)
	for _, w := range s.snapshot.Workspaces {
		if w.Kind != v.Kind || w.Name != v.Name || w.Ref == v.Ref {
			continue
		}
		others := preview.Of(s.snapshot, w, s.policy).Labels
		i := slices.IndexFunc(keys, func(key string) bool { return others[key] != v.Labels[key] })
		if i < 0 {
			return nil, false
		}
		labels[keys[i]] = v.Labels[keys[i]]
	}
	return labels, true
}

// inherited returns the named sizes that a workspace gets from outside its profile.
func inherited(v preview.Preview) []plan.Field {
	return slices.DeleteFunc(slices.Clone(sizeFields), func(field plan.Field) bool {
		_, at := preview.Lookup(v.Defaults, field)
		return !isNamed(v, field) || at.Layer == plan.ProfileLayer(v.Profile)
	})
}

// addProfileFor adds a profile that gives v's kind just what v gets now. It returns the profile's match.
func (s *sizer) addProfileFor(name string, v preview.Preview) draft {
	profile := s.draft.addProfile(name, v.Profile)
	profile.set("match", &yaml.Node{Kind: yaml.MappingNode})
	profile.get("match").set("kinds", textList(v.Kind))
	s.copySizes(v, profile.layer(), sizeFields)
	return profile.get("match")
}

// copySizes sets sizes of a profile to what v gets now, and notes where they came from.
func (s *sizer) copySizes(v preview.Preview, layer plan.Layer, copied []plan.Field) {
	for _, field := range copied {
		size, from := preview.Lookup(v.Defaults, field)
		to := preview.Setting{Layer: layer, Field: field}
		sizes := s.draft.settings(layer).get("storage")
		switch {
		case isNamed(v, field):
			s.draft.setSize(to, size.Bytes)
			if field != plan.Request || !raisesItsCaps(v) {
				s.copies[to] = from
			}
		case sizes.index(to.Key()) >= 0:
			// The profile's original set this cap for another kind.
			sizes.set(to.Key(), text("none"))
		}
	}
}
