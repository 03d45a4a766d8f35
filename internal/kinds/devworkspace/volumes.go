package devworkspace

import (
	"maps"
	"regexp"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

const projectsVolume = "projects"

// storageType is how the operator backs the volumes that are not marked ephemeral.
type storageType struct {
	backing plan.Backing
	// claims is false if the workspace never needs a claim. An async workspace
	// runs on emptyDirs, but syncs them to one.
	claims bool
}

var storageTypes = map[string]storageType{
	"":              {plan.SharedClaim, true},
	"common":        {plan.SharedClaim, true},
	"per-user":      {plan.SharedClaim, true},
	"per-workspace": {plan.OwnClaim, true},
	"ephemeral":     {plan.Ephemeral, false},
	"async":         {plan.Ephemeral, true},
}

// readStorageType makes a type that the operator doesn't know a failure of the cursor.
func readStorageType(attribute *object.Cursor) storageType {
	t, known := storageTypes[attribute.Text()]
	if !known {
		attribute.Fail("is not common, per-user, per-workspace, ephemeral or async")
	}
	return t
}

// volume is a volume component, or the projects volume that the operator adds.
type volume struct {
	object.Entry
	// implicit marks the projects volume that the operator adds by itself.
	implicit  bool
	ephemeral bool
	size      storage.Size
	// hasSizeField is also true of a size that is empty or unknown, which we must not replace.
	hasSizeField bool
	// sizeUnknown marks a size from a variable that is defined elsewhere, such as in a parent.
	sizeUnknown bool
	backing     plan.Backing
	// source is Disk unless pod-overrides move an emptyDir off it.
	source storage.Source
}

// onDisk reports whether the volume takes the node's disk, rather than memory or a claim.
func (v volume) onDisk() bool {
	return v.backing == plan.Ephemeral && v.source == storage.Disk
}

var variableReference = regexp.MustCompile(`\{\{\s*(.*?)\s*\}\}`)

// readVolume reads a volume component. Its size may refer to the template's variables.
func readVolume(component object.Entry, variables *object.Cursor) volume {
	v := volume{Entry: component, ephemeral: component.Field("volume", "ephemeral").Bool(false)}
	// Unlike a pod's sizes, this one must be a string, and may be empty.
	field := component.Field("volume", "size")
	v.hasSizeField = field.Present()
	text := variableReference.ReplaceAllStringFunc(field.Text(), func(reference string) string {
		value := variables.Field(variableReference.FindStringSubmatch(reference)[1])
		v.sizeUnknown = v.sizeUnknown || !value.Present()
		return value.Text()
	})
	if text == "" || v.sizeUnknown {
		return v
	}
	size, err := storage.ParseSize(text)
	if err != nil {
		field.Fail(err.Error())
	}
	v.size = size
	return v
}

// resolveVolumes adds the implicit projects volume, and works out what backs each.
func (w *workspace) resolveVolumes(overrides []*object.Cursor) {
	if !slices.ContainsFunc(w.volumes, func(v volume) bool { return v.Name == projectsVolume }) &&
		slices.ContainsFunc(w.containers, func(c container) bool { return c.mountsSources }) {
		w.volumes = append(w.volumes, volume{Entry: object.Entry{Name: projectsVolume}, implicit: true})
	}
	overridden := readOverriddenVolumes(overrides)
	for i := range w.volumes {
		v := &w.volumes[i]
		v.backing = w.storageType.backing
		if v.ephemeral {
			v.backing = plan.Ephemeral
		}
		override, ok := overridden[v.Name]
		if ok && v.backing == plan.Ephemeral {
			v.source, v.size = override.source, override.size.Or(v.size)
			delete(overridden, v.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(overridden)) {
		if overridden[name].source == storage.Disk {
			w.extraEmptyDirs = append(w.extraEmptyDirs, plan.EmptyDir{Name: name, SizeLimit: overridden[name].size, Fixed: true})
		}
	}
}

// readOverriddenVolumes merges the volumes of the pod-overrides by name. A later size
// wins, and a volume that any of them moves off the disk stays off it.
func readOverriddenVolumes(overrides []*object.Cursor) map[string]volume {
	volumes := map[string]volume{}
	for _, override := range overrides {
		for _, entry := range override.Field("spec", "volumes").Entries() {
			source, size := storage.ReadVolume(entry.Cursor)
			earlier := volumes[entry.Name]
			volumes[entry.Name] = volume{source: max(source, earlier.source), size: size.Or(earlier.size)}
		}
	}
	return volumes
}

// needsClaim reports whether the workspace needs a persistent claim. It returns nil if
// that depends on volumes that we cannot see.
func (w *workspace) needsClaim() *bool {
	needs := w.storageType.claims && slices.ContainsFunc(w.volumes, func(v volume) bool { return !v.ephemeral })
	if !needs && w.storageType.claims && w.unseen != "" {
		return nil
	}
	return &needs
}

// declaredClaim returns the size that per-workspace storage claims. It is unset
// if a declared volume has no size: the cluster's default is the floor then.
func (w *workspace) declaredClaim() storage.Size {
	var total int64
	for _, v := range w.volumes {
		if v.ephemeral {
			continue
		}
		if !v.implicit && !v.size.Set {
			return storage.Size{}
		}
		total = storage.Sum(total, v.size.Bytes)
	}
	return storage.Bytes(total)
}

// describe notes the volumes and the need for a claim in the plan, for explain.
func (w *workspace) describe(p *plan.Plan) {
	p.NeedsClaim = w.needsClaim()
	for _, v := range w.volumes {
		described := plan.Volume{Name: v.Name, Backing: v.backing}
		if v.size.Set && v.backing != plan.SharedClaim {
			described.Size = v.size.String()
		}
		p.Volumes = append(p.Volumes, described)
	}
}
