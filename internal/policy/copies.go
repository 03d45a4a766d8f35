package policy

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// MayBeCopyOf reports whether two policies are meant to be the same. They are
// unless each has a name of its own.
func (p *Policy) MayBeCopyOf(other *Policy) bool {
	ours, theirs := object.StringAt(p.Document, "metadata", "name"), object.StringAt(other.Document, "metadata", "name")
	return ours == "" || theirs == "" || ours == theirs
}

// Difference names a field in which two policies differ. It returns "" if they say
// the same, however they are written.
func (p *Policy) Difference(other *Policy) string {
	ours, theirs := p.meaning(), other.meaning()
	fields := slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(theirs))
	slices.Sort(fields)
	for _, field := range fields {
		if !reflect.DeepEqual(ours[field], theirs[field]) {
			return field
		}
	}
	return ""
}

// meaning holds a policy's values by field, without their spelling or their place in a file.
type meaning map[string]any

func (p *Policy) meaning() meaning {
	m := meaning{"rollout": p.Rollout}
	m.addSettings("defaults", p.defaults, object.Lookup(p.Document, "defaults"))
	written := entriesAt(p.Document, "profiles")
	for i, profile := range p.profiles {
		at := fmt.Sprintf("profiles[%d]", i)
		m[at], m[at+".skip"] = profile.name, profile.skip
		m.addMatch(at, profile.match)
		m.addSettings(at, profile.settings, written[i])
	}
	for i, release := range p.releases {
		at := fmt.Sprintf("release[%d]", i)
		m[at] = release.percent
		m.addMatch(at, release.match)
	}
	for i, pool := range p.nodePools {
		at := fmt.Sprintf("nodePools[%d]", i)
		m[at] = pool.drift
		m.addMatch(at, pool.match)
	}
	return m
}

func (m meaning) addSettings(at string, s Settings, written object.Node) {
	m[at+".storage.request"] = s.Storage.Request.Size
	m[at+".storage.projectsSize"] = s.Storage.ProjectsSize.Size
	// A cap includes its layer, which decides the workspaces that get it.
	m[at+".storage.limit"] = s.Storage.Limit
	m[at+".storage.emptyDirSizeLimit"] = s.Storage.EmptyDirSizeLimit
	m[at+".workspaceReclaimPolicy"] = s.ReclaimPolicy
	m[at+".workspaceTemplate"] = object.ToGo(object.Lookup(written, "workspaceTemplate"))
}

func (m meaning) addMatch(at string, match matcher) {
	var terms []string
	for _, term := range match.labels {
		terms = append(terms, term.String())
	}
	for field, list := range map[string][]string{"kinds": match.kinds, "namespaces": match.namespaces, "names": match.names, "labels": terms} {
		m[at+".match."+field] = slices.Sorted(slices.Values(list))
	}
}
