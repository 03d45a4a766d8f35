package check

import (
	"fmt"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/preview"
	"github.com/workspace-defaults/function-workspace-defaults/internal/audit/words"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// lastingCure makes inflated requests needless.
const lastingCure = "The lasting cure is to reserve the disk that workspaces cannot have, with systemReserved.ephemeral-storage in the kubelet's configuration."

// raise tells which field to change so that a place holds more than it does now.
func (f *fleet) raise(v preview.Preview, at model.Place, now int64) string {
	origin, offered := v.Places[v.Resolve(at)], at.In(v.WouldGet)
	suggest := "audit --suggest works out the sizes."
	if at.Field != plan.Request {
		suggest = "audit --suggest --caps works out the sizes."
	}
	switch {
	case v.Deleting:
		return fmt.Sprintf("It is being deleted, so no policy reaches it. If its destroy fails for disk, use kubectl edit to raise %s.", ownField(v, at))
	case origin.Unrecorded:
		return fmt.Sprintf("Raise %s. It has no record, so its sizes count as its own. If decorate added them, raise %s; %s", ownField(v, at), f.policyField(v, at.Field), suggest)
	case !origin.FromPolicy:
		return fmt.Sprintf("Raise %s.", ownField(v, at))
	case offered > now:
		return fmt.Sprintf("The policy gives it a %s of %s. %s", at.Field, words.Size(offered), f.howToUpdate(v))
	}
	return fmt.Sprintf("Raise %s, or give it a profile; %s", f.policyField(v, at.Field), suggest)
}

// policyField names the field of the policy that gives a size.
func (f *fleet) policyField(v preview.Preview, field plan.Field) string {
	_, setting := preview.Lookup(v.Defaults, field)
	switch {
	case !f.hasPolicy:
		return "storage." + setting.Key() + " in your policy"
	case setting.Layer == plan.Defaults:
		return "defaults.storage." + setting.Key() + " in the policy"
	}
	return fmt.Sprintf("storage.%s in the policy's %s", setting.Key(), setting.Layer)
}

// ownField names the field of the workspace that sets a size.
func ownField(v preview.Preview, at model.Place) string {
	at = v.Resolve(at)
	if path := v.Places[at].Path; path != "" {
		return path + " in the " + v.Kind
	}
	return fmt.Sprintf("the disk %s of %s, in whatever adds that to the pod", at.Field, at.Name)
}

// obstacle returns a sentence if the policy would harm a workspace or the fleet, and otherwise "".
func (f *fleet) obstacle(v preview.Preview) string {
	switch {
	case f.passedCap(v) != nil:
		return "First mend its WouldBeEvicted finding. "
	case f.hasPolicy && f.refusals[v.Ref] != nil && !f.refusals[v.Ref].Present:
		return "First mend its WouldBeRefused finding. "
	case len(f.fit.Left) > 0 && !slices.Contains(f.ignored, model.WouldNotFit.Name):
		return "First mend WouldNotFit, as this policy would leave workspaces without a node. "
	}
	return ""
}

// howToUpdate says how a workspace comes to have what the policy gives.
func (f *fleet) howToUpdate(v preview.Preview) string {
	if !f.hasPolicy && (v.HasRecord || !v.Admittable) {
		return "audit --suggest prints a policy. Give it to the function, the step or admission, and pass it with --policy to see what each workspace waits for."
	}
	return f.obstacle(v) + wayToUpdate(v)
}

// wayToUpdate gives the step that applies the policy, which depends on what sized the workspace.
func wayToUpdate(v preview.Preview) string {
	replace := "replace its pod when no update runs."
	if !v.IsPulumi() {
		replace = "stop and start it."
	}
	switch {
	case v.HasRecord && v.Held != "" && v.IsPulumi():
		return "To end its hold now, add it to the policy's release list. That " + v.Effect + "."
	case v.HasRecord && v.Held != "":
		return "To end its hold, " + replace
	case v.HasRecord && v.Outdated:
		return "Give this policy to the function, the step or the decorate command that sized it. See that its composite or request is neither paused nor on an old revision."
	case v.Admitted || v.Admittable && !v.HasRecord:
		return "See that the output of the admission command for this policy is applied, then " + replace
	case !v.Outdated:
		return "Its spec is up to date but its pod is not, so " + replace
	}
	return "Add the function, the step or decorate to what generates it, and release it if it is held there. Or apply the output of the admission command, then " + replace
}
