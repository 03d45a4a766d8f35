package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
)

// warnOfNoEffect warns about the parts of a valid policy that can never do
// anything. A warning turns the condition of every composite False, so it is
// given only where that is certain, and never for a normal step of a rollout,
// such as release under Immediate. doc is the policy as an untyped tree.
func (l loader) warnOfNoEffect(p *Policy, doc object.Node) {
	// An empty rollout most likely comes from an unset variable.
	rollout := doc.Get("rollout")
	if rollout != nil && object.StringAt(rollout) == "" {
		l.warn(object.NewPath("rollout"), "is empty, and so means OnChange; write OnChange or Immediate, or remove it")
	}
	var profiles, nodePools []matcher
	for i, profile := range p.profiles {
		at := object.NewPath("profiles").At(i)
		l.warnOfUnusedSettings(profile, at, doc)
		l.warnOfImpossible(profile.match, at.Key("match"), doc)
		l.warnOfShadowed(profile.match, profiles, kindNames(), at)
		profiles = append(profiles, profile.match)
	}
	for i, pool := range p.nodePools {
		at := object.NewPath("nodePools").At(i)
		l.warnOfImpossible(pool.match, at.Key("match"), doc)
		l.warnOfShadowed(pool.match, nodePools, []string{karpenter.Kind}, at)
		nodePools = append(nodePools, pool.match)
	}
	for i, release := range p.releases {
		l.warnOfImpossible(release.match, object.NewPath("release").At(i).Key("match"), doc)
	}
}

// warnOfUnusedSettings warns about settings that no workspace of the profile can get.
func (l loader) warnOfUnusedSettings(p profile, at object.Path, doc object.Node) {
	warnIfSet := func(field object.Path, reason string) {
		if !object.Absent(field.Find(doc)) {
			l.warn(field, "has no effect, as %s", reason)
		}
	}
	if p.skip {
		const skips = "the profile has skip: true; remove one of the two"
		warnIfSet(at.Key("storage"), skips)
		warnIfSet(at.Key("workspaceTemplate"), skips)
		warnIfSet(at.Key("workspaceReclaimPolicy"), skips)
	}
	const fix = "; remove it, or change match.kinds"
	if !p.match.allows(Stack.Name) && !p.match.allows(Workspace.Name) {
		warnIfSet(at.Key("workspaceTemplate"), "it is only for Stacks and Workspaces"+fix)
	}
	if !p.match.allows(Stack.Name) {
		warnIfSet(at.Key("workspaceReclaimPolicy"), "it is only for Stacks"+fix)
	}
	if !p.match.allows(DevWorkspace.Name) {
		warnIfSet(at.Key("storage", "projectsSize"), "it is only for DevWorkspaces"+fix)
	}
}

// warnOfImpossible warns about globs and selectors that no object could match.
func (l loader) warnOfImpossible(m matcher, at object.Path, doc object.Node) {
	const syntax = "a glob has only *, ?, [a-z] and [!a-z]"
	for i, glob := range m.names {
		if len(validation.IsDNS1123Subdomain(exampleOf(glob))) > 0 {
			at := at.Key("names").At(i)
			l.warn(at, "no name could match %q; a name has lower-case letters and digits, with - or . between them, and %s", at.Find(doc).Text(), syntax)
		}
	}
	for i, glob := range m.namespaces {
		if len(validation.IsDNS1123Label(exampleOf(glob))) > 0 {
			at := at.Key("namespaces").At(i)
			l.warn(at, "no namespace could match %q; a namespace has lower-case letters and digits, with - between them, and %s", at.Find(doc).Text(), syntax)
		}
	}
	termsOf := map[string]labels.Requirements{}
	for _, term := range m.labels {
		termsOf[term.Key()] = append(termsOf[term.Key()], term)
	}
	for _, term := range m.labels {
		if !satisfiable(term.Key(), termsOf[term.Key()]) {
			l.warn(at.Key("labels"), "no object could match, as the terms for label %q contradict each other; all of them must hold", term.Key())
		}
		delete(termsOf, term.Key())
	}
}

// satisfiable reports whether the terms for one label can all hold. The label is
// either absent, or has a value that the terms name, or has any other value.
func satisfiable(key string, terms labels.Requirements) bool {
	const otherValue = "no term has a value with spaces"
	candidates := []labels.Set{{}, {key: otherValue}}
	for _, term := range terms {
		for _, value := range term.ValuesUnsorted() {
			candidates = append(candidates, labels.Set{key: value})
		}
	}
	selector := labels.NewSelector().Add(terms...)
	return slices.ContainsFunc(candidates, func(set labels.Set) bool { return selector.Matches(set) })
}

// warnOfShadowed warns about a list entry if earlier entries match all of its objects.
// at is the entry's place.
func (l loader) warnOfShadowed(m matcher, earlier []matcher, kinds []string, at object.Path) {
	// Comparing every pair of a huge list would take quadratic time.
	const mostCompared = 200
	earlier = earlier[:min(len(earlier), mostCompared)]
	first := len(earlier)
	for _, kind := range kinds {
		if !m.allows(kind) {
			continue
		}
		i := slices.IndexFunc(earlier, func(wide matcher) bool { return wide.allows(kind) && wide.covers(m) })
		if i < 0 {
			return
		}
		first = min(first, i)
	}
	l.warn(at, "is never used, as the first match wins and earlier entries match all that it does; move it above %s", at[:1].At(first))
}

// covers reports whether m is sure to match every name, namespace and set of
// labels that narrow does.
func (m matcher) covers(narrow matcher) bool {
	if !globsCover(m.namespaces, narrow.namespaces) || !globsCover(m.names, narrow.names) {
		return false
	}
	for _, term := range m.labels {
		if !slices.ContainsFunc(narrow.labels, term.Equal) {
			return false
		}
	}
	return true
}

// globsCover reports whether the globs of wide match all that those of narrow do. Even *
// doesn't cover an absent list, as that also matches an object whose name is unknown.
func globsCover(wide, narrow []string) bool {
	if wide == nil || narrow == nil {
		return wide == nil
	}
	for _, glob := range narrow {
		if !slices.ContainsFunc(wide, func(w string) bool { return globCovers(w, glob) }) {
			return false
		}
	}
	return true
}
