// Package devworkspace plans the storage defaults of devfile DevWorkspaces.
// An eviction or restart destroys uncommitted work there, so it adds nothing
// that it cannot see to be safe.
package devworkspace

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/policy"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Kind holds the rules for DevWorkspaces.
type Kind struct{}

var templatePath = object.NewPath("spec", "template")

var componentsPath = templatePath.Key("components")

func (v volume) sizePath() object.Path {
	return componentsPath.Entry(v.Entry).Key("volume", "size")
}

// Plan adds the storage defaults to a DevWorkspace.
func (Kind) Plan(p *plan.Plan, s policy.Settings) error {
	root := object.Read(p.Decorated())
	w := read(root.Field("spec"))
	if err := root.Err(); err != nil {
		return err
	}
	primary := w.primary()
	switch {
	case w.bootstrap:
		p.Report(plan.Bootstrapped, "nothing is added, as %s makes the operator overwrite its components", bootstrapAttribute)
	case len(w.containers) == 0:
		p.Report(plan.NoContainer, "nothing is added, as it has no container component")
	case primary < 0:
		p.Report(plan.NoContainer, "nothing is added, as each of its container components is init-only or a contribution")
	default:
		w.addStorage(p, primary, s.Storage)
		w.sizeClaim(p, s.Storage.ProjectsSize)
	}
	w.describe(p)
	return nil
}

// addStorage sizes the primary container and the volumes that are on the node's disk.
func (w *workspace) addStorage(p *plan.Plan, primary int, defaults storage.Defaults) {
	code, reason := w.whyNoCaps()
	if reason != "" {
		p.Report(code, "no limit, size or volume is added, as %s", reason)
		for _, limit := range []*storage.Default{&defaults.Limit, &defaults.EmptyDirSizeLimit} {
			*limit = storage.Default{Layer: limit.Layer, Withheld: reason}
		}
	}
	overriding := slices.IndexFunc(w.containers, func(c container) bool { return c.contribution && c.overridden })
	if overriding >= 0 {
		p.Report(plan.ContributionOverrides, "the %s of contribution %s replace those of the container that it joins, so set the disk request there",
			containerOverrides, w.containers[overriding].Name)
	}
	sizing := storage.Decide(p, w.pod(primary), defaults)
	name := w.containers[primary].Name
	resources := componentsPath.Named(name).Key("attributes", containerOverrides, "resources")
	sizing.Request.Record(p, plan.Request, name, resources.Key("requests", storage.Resource))
	sizing.Limit.Record(p, plan.Limit, name, resources.Key("limits", storage.Resource))
	for i, v := range w.volumes {
		switch {
		case v.onDisk():
			// An implicit projects is declared without ephemeral, so it stays
			// persistent if the storage type changes.
			w.volumes[i].size = sizeVolume(p, sizing.ForEmptyDir(v.Name, v.size), v)
		case v.backing == plan.Ephemeral:
			p.Skip(v.sizePath(), defaults.EmptyDirSizeLimit.Layer, podOverrides+" move the volume off the node's disk")
		case !v.implicit:
			p.Skip(v.sizePath(), defaults.EmptyDirSizeLimit.Layer, "a declared persistent volume is never sized")
		}
	}
}

// sizeVolume puts the choice of a volume's size into the plan, and returns the size that the
// volume ends up with.
func sizeVolume(p *plan.Plan, choice storage.Choice, v volume) storage.Size {
	path := v.sizePath()
	if !v.size.Set && v.hasSizeField {
		p.Keep(path, nil, "the object sets it, to be empty or to a variable")
		return v.size
	}
	choice.Record(p, plan.SizeLimit, v.Name, path)
	return choice.Size
}

// whyNoCaps says why a cap might be below what the workspace needs, or returns no reason.
func (w *workspace) whyNoCaps() (code plan.Code, reason string) {
	if w.unseen != "" {
		return plan.HiddenComponents, w.unseen + " brings containers and volumes that are not visible here"
	}
	for _, v := range w.volumes {
		if v.sizeUnknown && v.onDisk() {
			return plan.VariableSize, "the size of volume " + v.Name + " is a variable that is not defined here"
		}
	}
	return plan.Code{}, ""
}

// sizeClaim covers per-workspace storage, whose claim is the sum of the declared volumes.
// It declares the projects volume if that is implicit, so that the claim has room for it.
func (w *workspace) sizeClaim(p *plan.Plan, size storage.Default) {
	if w.storageType.backing != plan.OwnClaim {
		return
	}
	for i, v := range w.volumes {
		if !v.ephemeral {
			storage.WarnOfTinyClaim(p, v.Name, v.size)
		}
		if v.implicit {
			w.sizeProjects(p, &w.volumes[i], size)
		} else if v.Name == projectsVolume && v.size.Set && !v.ephemeral {
			p.Sizes = append(p.Sizes, plan.Size{Field: plan.ClaimSize, Name: v.Name, Path: v.sizePath(), Bytes: v.size.Bytes})
		}
	}
	claim := w.declaredClaim()
	if w.unseen == "" && *w.needsClaim() && claim.Set && claim.Bytes == 0 {
		p.Report(plan.EmptyClaim, "per-workspace storage would claim zero bytes, which fails the workspace, unless the operator's persistUserHome is on; "+
			"declare a projects volume with a size, or set storage.projectsSize in the policy")
	}
}

// sizeProjects gives the implicit projects volume the policy's projectsSize, unless the
// claim's size depends on something that we cannot see.
func (w *workspace) sizeProjects(p *plan.Plan, projects *volume, size storage.Default) {
	path := projects.sizePath()
	_, unknown := w.whyNoCaps()
	choice := storage.Choice{Outcome: plan.Added, Size: size.Size, Layer: size.Layer, Reason: "per-workspace storage claims no room for an implicit projects"}
	switch {
	case unknown != "":
		p.Skip(path, size.Layer, unknown)
		return
	case !w.declaredClaim().Set:
		p.Skip(path, size.Layer, "a persistent volume has no known size, so the cluster's default may size the claim")
		return
	case !size.Set:
		choice.Outcome, choice.Reason = plan.Skipped, "the policy has no projectsSize"
	}
	choice.Record(p, plan.ClaimSize, projectsVolume, path)
	projects.size = size.Size
}
