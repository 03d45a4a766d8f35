package policy

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy/v1beta1"
)

// release is one entry of a policy's release list.
type release struct {
	match   matcher
	percent uint64
}

// releases checks a release list. doc is the policy as an untyped tree.
func (l loader) releases(specs []v1beta1.Release, doc object.Node) []release {
	var releases []release
	for i, spec := range specs {
		at := object.NewPath("release").At(i)
		r := release{match: compileMatch(spec.Match, kindNames(), at.Key("match"), l.problems), percent: 100}
		nulls, narrows := findNulls(at.Key("match").Find(doc), at)
		percent := at.Key("percent")
		switch {
		case l.problems.Has(percent):
		case spec.Percent == nil && percent.Find(doc) != nil:
			l.problems.Add(percent, "is empty; fill it in, or remove it to release all that match")
		// checkNulls reports a match that has only nulls, so that is left out here.
		case spec.Percent == nil && !narrows && nulls == nil:
			l.problems.Add(at, "needs a match or a percent; to release every workspace, write percent: 100")
		case spec.Percent == nil:
		case *spec.Percent < 0 || *spec.Percent > 100:
			l.problems.Add(percent, "must be from 0 to 100")
		default:
			r.percent = uint64(*spec.Percent)
		}
		releases = append(releases, r)
	}
	return releases
}

// Releases reports whether the policy ends a workspace's hold.
func (p *Policy) Releases(kind Kind, subject Subject) bool {
	return slices.ContainsFunc(p.releases, func(r release) bool {
		matches, _ := r.match.test(kind.Name, &subject)
		return matches && bucket(kind, subject) < r.percent
	})
}

// bucket gives a workspace a number from 0 to 99. The formula must never change:
// an upgrade would then release other workspaces under the same policy.
func bucket(kind Kind, subject Subject) uint64 {
	sum := sha256.Sum256([]byte(kind.Name + "/" + subject.Namespace + "/" + subject.Name))
	return binary.BigEndian.Uint64(sum[:8]) % 100
}
