// Package suggest sizes a policy for a fleet.
package suggest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/capacity"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/check"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/report"
)

// Options say what a suggestion may add to the given policy.
type Options struct {
	// Caps names the built-in caps, so that they are sized, and so that workspaces which exist get them.
	Caps bool
	// Reclaim makes Stacks free their pods after each update.
	Reclaim bool
}

// Suggestion is a policy, and what to know before it is used.
type Suggestion struct {
	// Text has comments that stay true. Warnings are about the fleet as it is now.
	Text     []byte
	Warnings []string
	// Harm is nil unless the policy would leave some workspace without a pod, or evict it.
	Harm error
}

// sizer changes each size in the layer that sets it, by the workspaces that get it
// from there. So what was inherited stays inherited, and what was none stays none.
type sizer struct {
	snapshot *model.Snapshot
	draft    draft
	// policy is the draft before any size changed, and members has the workspaces that it does not skip.
	policy  *policy.Policy
	members []preview.Preview
	// copies leads from each size that a new profile took over to the one that it came from.
	copies map[preview.Setting]preview.Setting
	// scarcity is how many times the scheduler overrates the nodes' disks.
	scarcity    float64
	largestNode int64
}

// Policy returns the given policy, sized for the fleet. Given its own result, it returns that unchanged.
func Policy(snapshot *model.Snapshot, given *policy.Policy, o Options) (result Suggestion, err error) {
	s := &sizer{snapshot: snapshot, draft: newDraft(given), copies: map[preview.Setting]preview.Setting{}, largestNode: capacity.LargestNode(snapshot)}
	if o.Caps {
		s.nameCaps(given)
	}
	if o.Reclaim {
		s.draft.settings(plan.Defaults).set("workspaceReclaimPolicy", text("Delete"))
	}
	if s.policy, err = s.draft.load(); err != nil {
		return result, err
	}
	s.members = slices.DeleteFunc(preview.All(snapshot, s.policy), func(v preview.Preview) bool { return v.Skipped })
	// Those that have yet to install count only if there are no others.
	measured := cmp.Or(len(s.namesOf(preview.Preview.Installed)), len(s.namesOf(func(v preview.Preview) bool { return v.Use != nil })))
	if measured == 0 && !slices.ContainsFunc(s.members, evictedByPolicy) {
		return result, errors.New("cannot suggest a policy, as nothing was measured: " + s.whyNothingMeasured())
	}
	s.scarcity, result.Warnings = s.findScarcity()
	if err := s.addProfiles(); err != nil {
		return result, err
	}
	decisions := s.decide()
	for _, at := range slices.SortedFunc(maps.Keys(decisions), compareSettings) {
		d := decisions[at]
		if key := s.draft.setSize(at, d.bytes); d.evidence != "" {
			key.HeadComment = comment(d.evidence)
		}
		result.Warnings = append(result.Warnings, d.warnings...)
	}
	suggested, err := s.draft.load()
	if err != nil {
		return result, err
	}
	basis := fmt.Sprintf("Sized from the use of %d of %s, in %s. %s", measured, report.Plural(len(snapshot.Workspaces), "workspace"), report.Plural(snapshot.Samples, "sample"), snapshot.History)
	result.Text = append([]byte(comment(basis)+"\n"), s.draft.encode()...)
	result.Warnings = append(result.Warnings, s.caveats(suggested)...)
	// The sizer's previews can be freed before the review makes its own.
	warnings, harm := review(snapshot, given, suggested)
	result.Warnings, result.Harm = append(result.Warnings, warnings...), harm
	return result, nil
}

// compareSettings orders them as a policy does.
func compareSettings(a, b preview.Setting) int {
	return cmp.Or(cmp.Compare(a.Layer, b.Layer), cmp.Compare(slices.Index(sizeFields, a.Field), slices.Index(sizeFields, b.Field)))
}

// nameCaps writes out the built-in caps: in the defaults, and in each profile whose request has raised them.
func (s *sizer) nameCaps(given *policy.Policy) {
	all := given.Storage()
	for i, d := range all {
		_, request := preview.Lookup(d, plan.Request)
		for _, field := range capFields {
			size, _ := preview.Lookup(d, field)
			if usual, _ := preview.Lookup(all[0], field); size.Set && size.Layer == plan.BuiltIn && (i == 0 || size.Bytes > usual.Bytes) {
				s.draft.setSize(preview.Setting{Layer: request.Layer, Field: field}, size.Bytes)
			}
		}
	}
}

func (s *sizer) namesOf(chosen func(preview.Preview) bool) (names []string) {
	for _, v := range s.members {
		if chosen(v) {
			names = append(names, v.String())
		}
	}
	return names
}

// whyNothingMeasured gives the first cause that an owner could act on.
func (s *sizer) whyNothingMeasured() string {
	switch {
	case len(s.snapshot.Unknown) > 0:
		return s.snapshot.Unknown[0]
	case len(s.snapshot.Workspaces) == 0:
		return "found no Stacks, Workspaces or DevWorkspaces; check --context and --namespace"
	case len(s.members) == 0:
		return "the policy skips every workspace"
	}
	return "no workspace has a running pod; use --for to sample while updates run"
}

// caveats says what a suggestion could not know, and what it takes to apply it.
func (s *sizer) caveats(suggested *policy.Policy) (warnings []string) {
	add := func(names []string, format string) {
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf(format, words.Some(names)))
		}
	}
	evictedByBuiltIn := func(v preview.Preview) bool {
		return evictedByPolicy(v) && !isNamed(v, plan.Limit) && !isNamed(v, plan.SizeLimit)
	}
	add(s.namesOf(evictedByBuiltIn), "a built-in cap has evicted %s, and only --caps sizes those")
	add(s.namesOf(preview.Preview.HasUnrecordedSizes), "no record says who added the sizes of %s, so they count as they are now")
	if s.snapshot.Namespace != "" {
		add([]string{s.snapshot.Namespace}, "only namespace %s was measured, but the sizes apply wherever this policy does")
	}
	switch {
	case !slices.ContainsFunc(s.members, func(v preview.Preview) bool { return v.HasRecord }):
	case object.Absent(object.Lookup(suggested.Document, "release")) && suggested.Rollout == policy.OnChange:
		warnings = append(warnings, "behind Crossplane and Kratix, workspaces that exist keep their sizes until they change; to give them these now, add release: [{percent: 100}]")
	default:
		warnings = append(warnings, "each Stack that this policy's rollout or release list reaches runs pulumi up as soon as its sizes change")
	}
	return warnings
}

// review judges a suggestion. It says what will fall, wait or fail under it.
func review(snapshot *model.Snapshot, given, suggested *policy.Policy) (warnings []string, harm error) {
	r := check.Report(snapshot, suggested)
	lowered, harm := cuts(snapshot, given, r)
	warnings = slices.Concat(report.Shorten(r.Unknown), r.Notes, lowered)
	for _, f := range r.Findings {
		if f.Code == model.WouldNotFit {
			warnings = append(warnings, "the fleet "+f.Message+". "+strings.TrimSuffix(f.Fix, "."))
		} else if f.ByPolicy && harm == nil {
			harm = fmt.Errorf("do not use this policy as it is, as %s %s. %s", f.Subject, f.Message, strings.TrimSuffix(f.Fix, "."))
		}
	}
	return warnings, harm
}

// cuts names each size that the suggestion lowers. It returns an error if neither the given policy nor
// enough samples ask for one of them, as when the policy in force was not given.
func cuts(snapshot *model.Snapshot, given *policy.Policy, r *model.Report) (sentences []string, harm error) {
	rows, names := map[model.Ref]model.WorkspaceRow{}, map[string][]string{}
	for _, w := range r.Workspaces {
		rows[w.Ref] = w
	}
	for _, w := range snapshot.Workspaces {
		next := rows[w.Ref].Policy.Set()
		for at, now := range rows[w.Ref].Set() {
			if next[at] == 0 || next[at] >= now {
				continue
			}
			cut := fmt.Sprintf("lowers the %s from %s to %s for ", at, words.Size(now), words.Size(next[at]))
			names[cut] = append(names[cut], w.String())
			if harm != nil || at.Field == plan.Request && isWellObserved(w) {
				continue
			}
			if size, _ := preview.Lookup(preview.Of(snapshot, w, given).Defaults, at.Field); size.Layer == plan.BuiltIn {
				harm = fmt.Errorf("do not use this policy as it is, as it %s%s. Pass the policy in force with --policy, and name that size in it", cut, w.Ref)
			}
		}
	}
	for _, cut := range slices.Sorted(maps.Keys(names)) {
		sentences = append(sentences, "this "+cut+strings.Join(names[cut], ", "))
	}
	return sentences, harm
}
