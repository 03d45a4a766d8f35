package audit

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// raise tells which field to change so that a place holds more than it does now.
func (a *assessment) raise(at place, now int64) string {
	offered := at.bytesIn(a.wouldGet)
	at = a.placeToRaise(at)
	switch {
	case !a.given[at]:
		return fmt.Sprintf("Raise %s.%s", a.ownField(at), a.recordNote(at))
	case offered > now:
		return fmt.Sprintf("The policy gives it a %s of %s. %s", at.field, size(offered), a.howToUpdate())
	}
	return fmt.Sprintf("Raise %s, or give it a profile; audit --suggest works out the sizes.", a.policyField(at.field))
}

// placeToRaise returns the size that bounds a place. The pod's limit is raised on its primary container.
func (a *assessment) placeToRaise(at place) place {
	if at == podLimit {
		at.name = a.primary
	}
	return at
}

// policyField names the field of the policy that gives a size.
func (a *assessment) policyField(field plan.Field) string {
	name := "storage." + policyFields[field]
	layer := settingOf(a.defaults, field).layer
	if layer == plan.Defaults {
		return "defaults." + name + " in the policy"
	}
	return fmt.Sprintf("%s in the policy's %s", name, layer)
}

// policyFields has the name of each size under a policy's storage.
var policyFields = map[plan.Field]string{plan.Request: "request", plan.Limit: "limit", plan.SizeLimit: "emptyDirSizeLimit"}

// defaultFor returns the policy's size for a field.
func defaultFor(d storage.Defaults, field plan.Field) storage.Default {
	return map[plan.Field]storage.Default{plan.Request: d.Request, plan.Limit: d.Limit, plan.SizeLimit: d.EmptyDirSizeLimit}[field]
}

// ownField names the field of the workspace that sets a size.
func (a *assessment) ownField(at place) string {
	for _, s := range a.result.Today.Sizes {
		if at == (place{s.Field, s.Name}) {
			return fmt.Sprintf("%s in the %s", s.Path, a.Kind)
		}
	}
	return fmt.Sprintf("the disk %s of %s, in whatever adds that to the pod", at.field, at.name)
}

// isUnrecorded reports whether the object has a size just where we would add one, and nothing says whose it is.
func (a *assessment) isUnrecorded(at place) bool {
	return !a.sizedAtAdmission() && slices.ContainsFunc(a.result.Today.Sizes, func(s plan.Size) bool {
		return at == place{s.Field, s.Name} && s.Bytes > 0 && slices.ContainsFunc(a.result.UnrecordedPlaces(), s.Path.HasPrefix)
	})
}

// hasUnrecordedSizes reports whether we cannot tell how another policy would change the workspace.
func (a *assessment) hasUnrecordedSizes() bool {
	return !a.sizedAtAdmission() && a.result.UnrecordedSizes()
}

// recordNote returns a sentence to append to a fix, or "".
func (a *assessment) recordNote(at place) string {
	if !a.isUnrecorded(at) {
		return ""
	}
	return fmt.Sprintf(" It has no record, so its sizes count as its own. If decorate or an earlier Kratix step added them, raise %s there; audit --suggest works out the sizes.", a.policyField(at.field))
}

// howToUpdate says how the workspace comes to have what the policy gives, and
// warns if a finding so far says that this would harm it.
func (a *assessment) howToUpdate() string {
	for _, f := range a.findings {
		if f.Code == plan.WouldBeEvicted.Name || f.Code == plan.WouldBeRefused.Name {
			return "First mend its " + f.Code + " finding. " + a.wayToUpdate()
		}
	}
	return a.wayToUpdate()
}

// wayToUpdate gives the step that applies the policy, which depends on what sized the workspace.
func (a *assessment) wayToUpdate() string {
	replace := "replace its pod when no update runs."
	if !a.isPulumi() {
		replace = "stop and start it."
	}
	switch {
	case a.result.HasRecord() && a.result.Held != "" && a.isPulumi():
		return "To end its hold now, add it to the policy's release list. That " + a.result.Effect() + "."
	case a.result.HasRecord() && a.result.Held != "":
		return "To end its hold, " + replace
	case a.result.HasRecord() && a.result.Outdated:
		return "Give this policy to the function, the step or the decorate command that sized it. See that its composite or request is neither paused nor on an old revision."
	case a.sizedAtAdmission():
		return "Apply the output of the admission command for this policy, then " + replace
	case !a.result.Outdated:
		return "Its spec is up to date but its pod is not, so " + replace
	}
	return "Add the function, the step or decorate to what generates it, and release it if it is held there. Or apply the output of the admission command, then " + replace
}
