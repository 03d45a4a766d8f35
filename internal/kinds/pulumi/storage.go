package pulumi

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// pod is a workspace pod's disk, as the operator will build it.
type pod struct {
	plan.Pod
	// volumes holds the object's entry for each of the pod's EmptyDirs.
	volumes []object.Entry
	share   storage.Source
	// inSpec and inContainer are the two places that size the workspace's container.
	inSpec, inContainer plan.Container
}

// readPod reads a Workspace's spec, and adds what the operator puts into every pod.
func readPod(spec *object.Cursor) pod {
	p := pod{Pod: plan.Pod{Primary: template.PulumiContainer}, share: storage.Disk}
	p.readContainers(spec)
	shareListed := false
	for _, entry := range spec.Field("podTemplate", "spec", "volumes").Entries() {
		source, size := storage.ReadVolume(entry.Cursor)
		if entry.Name == template.ShareVolume {
			shareListed, p.share = true, source
		}
		if source == storage.Disk {
			p.addEmptyDir(entry, size)
		}
	}
	if !shareListed {
		p.addEmptyDir(object.Entry{Name: template.ShareVolume}, storage.Size{})
	}
	return p
}

// readContainers puts the pulumi container first, and the init containers last.
func (p *pod) readContainers(spec *object.Cursor) {
	p.inSpec = storage.ReadContainer(template.PulumiContainer, plan.Regular, spec.Field("resources"))
	p.Containers = append(make([]plan.Container, 0, 2), p.inSpec)
	podSpec := spec.Field("podTemplate", "spec")
	for _, entry := range podSpec.Field("containers").Entries() {
		c := storage.ReadContainer(entry.Name, plan.Regular, entry.Field("resources"))
		if entry.Name != template.PulumiContainer {
			p.Containers = append(p.Containers, c)
			continue
		}
		// The operator lays the container over spec.resources key by key.
		p.inContainer = c
		p.Containers[0].Request, p.Containers[0].Limit = c.Request.Or(p.inSpec.Request), c.Limit.Or(p.inSpec.Limit)
	}
	for _, entry := range podSpec.Field("initContainers").Entries() {
		role := plan.Init
		if entry.Field("restartPolicy").Text() == "Always" {
			role = plan.Sidecar
		}
		p.Containers = append(p.Containers, storage.ReadContainer(entry.Name, role, entry.Field("resources")))
	}
	if p.Container(template.BootstrapContainer) == nil {
		p.Containers = append(p.Containers, plan.Container{Name: template.BootstrapContainer, Role: plan.Init})
	}
}

// addEmptyDir adds a volume that is on the node's disk.
func (p *pod) addEmptyDir(entry object.Entry, sizeLimit storage.Size) {
	p.volumes = append(p.volumes, entry)
	p.EmptyDirs = append(p.EmptyDirs, plan.EmptyDir{Name: entry.Name, SizeLimit: sizeLimit})
}

// addStorage runs the storage rules, and records each choice at its place in the object.
// It reads the object as decorated so far, as the template may have added emptyDirs.
func addStorage(p *plan.Plan, defaults storage.Defaults, at *Kind) error {
	root := object.Read(p.Decorated())
	pod := readPod(root.Follow(at.spec))
	if err := root.Err(); err != nil {
		return err
	}
	storage.WarnOfShadowed(p, pod.inContainer, pod.inSpec, "spec.resources")
	sizing := storage.Decide(p, pod.Pod, defaults)
	sizing.Request.Record(p, plan.Request, template.PulumiContainer, at.request)
	sizing.Limit.Record(p, plan.Limit, template.PulumiContainer, at.limit)
	for i, volume := range pod.volumes {
		path := at.share
		if volume.Name != template.ShareVolume {
			path = sizeLimitPath(at.pod, volume)
		}
		sizing.ForEmptyDir(volume.Name, pod.EmptyDirs[i].SizeLimit).Record(p, plan.SizeLimit, volume.Name, path)
	}
	switch pod.share {
	case storage.Memory:
		p.Skip(at.share, defaults.EmptyDirSizeLimit.Layer, "the volume is in memory, not on disk")
	case storage.Elsewhere:
		p.Skip(at.share, defaults.EmptyDirSizeLimit.Layer, "the volume is not an emptyDir")
		p.Unrunnable = true
		p.Report(plan.ShareNotEmptyDir, "its share volume names a source other than emptyDir, so the operator cannot start its pod; give that volume another name")
	case storage.Disk:
	}
	return nil
}

// SizePaths returns every place in which the object could give its pod a disk size.
func (k *Kind) SizePaths(obj object.Node) []object.Path {
	holders := []object.Path{k.spec}
	pod := object.Read(obj).Follow(k.pod)
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range pod.Field(list).Entries() {
			holders = append(holders, k.pod.Key(list).Entry(container))
		}
	}
	var paths []object.Path
	for _, holder := range holders {
		paths = append(paths, holder.Key("resources", "requests", storage.Resource), holder.Key("resources", "limits", storage.Resource))
	}
	for _, volume := range pod.Field("volumes").Entries() {
		source, _ := storage.ReadVolume(volume.Cursor)
		if source == storage.Disk {
			paths = append(paths, sizeLimitPath(k.pod, volume))
		}
	}
	return paths
}

// Implied returns the list entries that the operator supplies if the object has none.
func (k *Kind) Implied() []object.Path {
	return []object.Path{k.pulumi, k.shareVolume}
}
