package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/karpenter"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Selection is a policy's answer for one workspace.
type Selection struct {
	// Profile is empty if none matched.
	Profile  string
	Skip     bool
	Settings Settings
	// Warning is set if an unknown name or namespace decided the profile.
	Warning string
}

// Select returns the settings of the first profile that matches. If none does, it returns the defaults.
func (p *Policy) Select(kind Kind, subject Subject) Selection {
	selection := Selection{Settings: p.defaults}
	var chosen *profile
	for i := range p.profiles {
		candidate := &p.profiles[i]
		matches, unknown := candidate.match.test(kind.Name, &subject)
		if matches {
			chosen = candidate
			selection.Profile, selection.Skip, selection.Settings = chosen.name, chosen.skip, chosen.settings
			break
		}
		if selection.Warning == "" && len(unknown) > 0 {
			selection.Warning = undecided("profile "+candidate.name, unknown)
		}
	}
	selection.Settings.Storage = storageFor(kind, selection.Settings.Storage, chosen)
	return selection
}

// SelectDrift returns the first nodePools entry that matches, or nil.
func (p *Policy) SelectDrift(subject Subject) (drift *karpenter.Drift, warning string) {
	for i := range p.nodePools {
		entry := &p.nodePools[i]
		matches, unknown := entry.match.test(karpenter.Kind, &subject)
		if matches {
			return &entry.drift, warning
		}
		if warning == "" && len(unknown) > 0 {
			warning = undecided(string(entry.drift.Layer), unknown)
		}
	}
	return nil, warning
}

// undecided returns the warning for a rule that fails to match only because the object's
// name or namespace is unknown.
func undecided(rule string, unknown []string) string {
	verb := "is"
	if len(unknown) > 1 {
		verb = "are"
	}
	return fmt.Sprintf("%s does not match only because the object's %s %s not known here; set metadata.%s, or match on labels",
		rule, strings.Join(unknown, " and "), verb, strings.Join(unknown, " and metadata."))
}

// storageFor returns the sizes for one kind. A kind with CapsByName gets only the limits
// that a profile sets for it by name. Any others were meant for Pulumi, and an eviction
// from a DevWorkspace destroys unsaved work.
func storageFor(kind Kind, d storage.Defaults, chosen *profile) storage.Defaults {
	if !kind.CapsByName {
		return d
	}
	named := chosen != nil && slices.Contains(chosen.match.kinds, kind.Name)
	for _, limit := range []*storage.Default{&d.Limit, &d.EmptyDirSizeLimit} {
		if !named || limit.Layer != plan.ProfileLayer(chosen.name) {
			*limit = storage.Default{
				Layer:    limit.Layer,
				Withheld: "a " + kind.Name + " is capped only by a profile that names it in match.kinds and sets this value",
			}
		}
	}
	return d
}

// ProfileNames returns the names of the profiles, in their order.
func (p *Policy) ProfileNames() []string {
	names := make([]string, len(p.profiles))
	for i, profile := range p.profiles {
		names[i] = profile.name
	}
	return names
}
