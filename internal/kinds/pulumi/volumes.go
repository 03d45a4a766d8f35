package pulumi

import (
	"path"
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// mountObjection leaves a mount out unless the pod will have the kind of volume that it is meant for.
func (f *filler) mountObjection(u template.Unit) string {
	if u.Name == template.ShareVolume {
		return ""
	}
	own := named(f.pod.Field("volumes"), u.Name)
	switch {
	case u.Volume == nil && !own.Present():
		f.plan.Report(plan.UndeclaredVolume, "the policy mounts volume %s, which neither it nor the object declares; add the volume to the policy's template", u.Name)
		return "there is no volume " + u.Name
	case u.Volume != nil && own.Present() && storage.SourceName(own) != storage.SourceName(object.Read(u.Volume.Value)):
		return "the object's own volume " + u.Name + " is another kind of volume than the policy's"
	}
	return ""
}

// volumeObjection leaves a volume out if all of the template's mounts of it are.
func (f *filler) volumeObjection(u template.Unit) string {
	if u.Name == template.ShareVolume {
		return f.shareObjection(u)
	}
	mounts := func(c *object.Cursor) bool {
		return named(c.Field("volumeMounts"), u.Name).Present() || named(c.Field("volumeDevices"), u.Name).Present()
	}
	if u.HasMount && !slices.ContainsFunc(containersOf(object.Read(f.at.pod.Find(f.plan.Decorated()))), mounts) {
		return "its mount is not added"
	}
	return ""
}

// shareObjection leaves share to the storage rules where the template's size
// would cap the workspace below what it asks for.
func (f *filler) shareObjection(u template.Unit) string {
	_, size := storage.ReadVolume(object.Read(u.Value))
	if size.Set && size.Bytes < readPod(f.spec).Request() {
		return "its size limit is below the disk that the object requests"
	}
	return ""
}

// fillSizeLimit offers the template's size limit to the object's own emptyDir
// of the same medium, and reports whether it did. The rest of a volume's source
// only makes sense whole.
func (f *filler) fillSizeLimit(u template.Unit, own *object.Cursor, path object.Path) bool {
	size := object.Lookup(f.value(u), "emptyDir", "sizeLimit")
	if size == nil || storage.SourceName(own) != "emptyDir" ||
		own.Field("emptyDir", "medium").Text() != object.StringAt(u.Value, "emptyDir", "medium") ||
		u.Name == template.ShareVolume && f.shareObjection(u) != "" {
		return false
	}
	f.plan.Add(path.Key("emptyDir", "sizeLimit"), size, u.Layer, "the object leaves it out")
	return true
}

// shareDirectory is where the operator mounts share in each of its containers.
const shareDirectory = "/share"

// checkMounts finds two volumes in one directory, and devices that cannot be attached.
func checkMounts(p *mergedPod) {
	for _, c := range p.containers {
		taken := map[string]bool{shareDirectory: c.isOperators}
		attached := map[string]bool{}
		take := func(directory string) {
			// The runtime makes no difference between /cache, /cache/ and cache.
			directory = path.Join("/", directory)
			p.refuse(taken[directory], "container %s would have two volumes at %s", c.name, directory)
			taken[directory] = true
		}
		for _, mount := range c.Field("volumeMounts").Items() {
			attached[mount.Field("name").Text()] = true
			directory := mount.Field("mountPath").Text()
			if c.isOperators && directory == shareDirectory && mount.Field("name").Text() == template.ShareVolume {
				// This entry merges into the operator's.
				p.refuse(mount.Field("readOnly").Bool(false) || mount.Field("subPath").Text() != "", "container %s must be able to write to the whole share volume", c.name)
				continue
			}
			take(directory)
		}
		for _, device := range c.Field("volumeDevices").Items() {
			take(device.Field("devicePath").Text())
			name := device.Field("name").Text()
			source := storage.SourceName(named(p.pod.Field("volumes"), name))
			p.refuse(source != "persistentVolumeClaim" && source != "ephemeral", "volume %s is not a claim, so it cannot be a device", name)
			p.refuse(attached[name], "container %s would have volume %s as a device, and once more", c.name, name)
			attached[name] = true
		}
	}
}

// checkConfigVolumes finds a volume with the name of one that the operator makes
// for a Stack's configuration.
func checkConfigVolumes(p *mergedPod) {
	var names []string
	for _, key := range p.stack.Field("secretsRef").Keys() {
		names = append(names, "secret-"+object.StringAt(p.stack.Node(), "secretsRef", key, "secret", "name"))
	}
	for _, key := range p.stack.Field("configRef").Keys() {
		names = append(names, "configmap-"+object.StringAt(p.stack.Node(), "configRef", key, "name"))
	}
	for _, name := range names {
		p.refuse(named(p.pod.Field("volumes"), name).Present(), "the operator makes a volume %s for the Stack's configuration", name)
	}
}
