package pulumi

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// pod is a workspace pod's disk, as the operator will build it.
type pod struct {
	storage.Pod
	// volumes names the entries of EmptyDirs.
	volumes []object.Entry
	share   storage.Source
	// inSpec and inContainer are the two places that size the workspace's container.
	inSpec, inContainer storage.Container
}

// readPod reads a Workspace's spec. The pod has a share volume even if that lists none.
func readPod(spec *object.Cursor) pod {
	p := pod{share: storage.Disk}
	p.inSpec = storage.ReadContainer(spec.Field("resources"), storage.Regular)
	podSpec := spec.Field("podTemplate", "spec")
	for _, entry := range podSpec.Field("containers").Entries() {
		c := storage.ReadContainer(entry.Field("resources"), storage.Regular)
		if entry.Name == template.PulumiContainer {
			p.inContainer = c
		} else {
			p.Others = append(p.Others, c)
		}
	}
	// The operator lays the container over spec.resources key by key.
	p.Workspace = storage.Container{Request: p.inContainer.Request.Or(p.inSpec.Request), Limit: p.inContainer.Limit.Or(p.inSpec.Limit)}
	for _, entry := range podSpec.Field("initContainers").Entries() {
		role := storage.Init
		if entry.Field("restartPolicy").Text() == "Always" {
			role = storage.Sidecar
		}
		p.Others = append(p.Others, storage.ReadContainer(entry.Field("resources"), role))
	}
	shareListed := false
	for _, entry := range podSpec.Field("volumes").Entries() {
		source, size := storage.ReadVolume(entry.Cursor)
		if entry.Name == template.ShareVolume {
			shareListed, p.share = true, source
		}
		if source == storage.Disk {
			p.volumes, p.EmptyDirs = append(p.volumes, entry), append(p.EmptyDirs, size)
		}
	}
	if !shareListed {
		p.volumes, p.EmptyDirs = append(p.volumes, object.Entry{Name: template.ShareVolume}), append(p.EmptyDirs, storage.Size{})
	}
	return p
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
		sizing.ForEmptyDir(pod.EmptyDirs[i]).Record(p, plan.SizeLimit, volume.Name, path)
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

// Resources returns the place of the pulumi container's resources.
func (k *Kind) Resources() object.Path { return k.request[:len(k.request)-2] }

// Implied returns the list entries that the operator supplies if the object has none.
func (k *Kind) Implied() []object.Path {
	return []object.Path{k.pulumi, k.shareVolume}
}
