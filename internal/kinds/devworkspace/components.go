package devworkspace

import (
	"slices"
	"strconv"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// The attributes that the operator reads.
const (
	storageTypeAttribute  = "controller.devfile.io/storage-type"
	bootstrapAttribute    = "controller.devfile.io/bootstrap-devworkspace"
	contributionAttribute = "controller.devfile.io/container-contribution"
	mergeTargetAttribute  = "controller.devfile.io/merge-contribution"
	containerOverrides    = "container-overrides"
	podOverrides          = "pod-overrides"
)

// container is a container component.
type container struct {
	plan.Container
	// The operator merges each contribution into the container that is the mergeTarget.
	mergeTarget  bool
	contribution bool
	// overridden says that it has container-overrides of its own.
	overridden    bool
	mountsSources bool
}

// workspace is what a DevWorkspace says about its pod.
type workspace struct {
	storageType storageType
	containers  []container
	volumes     []volume
	// extraEmptyDirs are the disk emptyDirs that only pod-overrides declare.
	extraEmptyDirs []plan.EmptyDir
	// unseen names what brings in containers and volumes that we cannot see.
	unseen    string
	bootstrap bool
}

// read reads a DevWorkspace's spec. The cursor keeps any failure.
func read(spec *object.Cursor) workspace {
	template := spec.Field("template")
	w := workspace{
		storageType: readStorageType(template.Field("attributes", storageTypeAttribute)),
		bootstrap:   isTrue(template.Field("attributes", bootstrapAttribute)),
	}
	if template.Field("parent").Present() {
		w.unseen = "a parent"
	} else if len(spec.Field("contributions").Items()) > 0 {
		w.unseen = "a contribution"
	}
	initOnly := initOnlyComponents(template)
	var overrides []*object.Cursor
	for _, component := range template.Field("components").Entries() {
		overrides = append(overrides, component.Field("attributes", podOverrides))
		w.readComponent(component, initOnly, template.Field("variables"))
	}
	// The operator applies the workspace's own overrides last.
	w.resolveVolumes(append(overrides, template.Field("attributes", podOverrides)))
	return w
}

// readComponent adds a volume or container to w, and notes a plugin.
func (w *workspace) readComponent(component object.Entry, initOnly []string, variables *object.Cursor) {
	switch {
	case component.Field("volume").Is(object.Map):
		w.volumes = append(w.volumes, readVolume(component, variables))
	case component.Name == projectsVolume:
		component.Fail("is not a volume, but the operator keeps that name for the volume of sources")
	case component.Field("plugin").Present():
		w.unseen = "a plugin"
	case component.Field("container").Is(object.Map):
		attributes := component.Field("attributes")
		c := container{
			Container:     storage.ReadContainer(component.Name, plan.Regular, attributes.Field(containerOverrides, "resources")),
			mergeTarget:   isTrue(attributes.Field(mergeTargetAttribute)),
			contribution:  isTrue(attributes.Field(contributionAttribute)),
			overridden:    attributes.Field(containerOverrides).Present(),
			mountsSources: component.Field("container", "mountSources").Bool(true),
		}
		if slices.Contains(initOnly, c.Name) {
			c.Role = plan.Init
		}
		if c.contribution {
			w.unseen = "a contribution"
		}
		w.containers = append(w.containers, c)
	}
}

// isTrue reads an attribute as the operator does, which also takes "true".
func isTrue(attribute *object.Cursor) bool {
	if !attribute.Present() {
		return false
	}
	value, err := strconv.ParseBool(attribute.Node().Text())
	if err != nil {
		attribute.Fail("is neither true nor false")
	}
	return value
}

// initOnlyComponents returns the components that only preStart commands name. The operator
// runs those as init containers.
func initOnlyComponents(template *object.Cursor) []string {
	var preStart, initial, running []string
	for _, id := range template.Field("events", "preStart").Items() {
		preStart = append(preStart, id.Text())
	}
	if preStart == nil {
		return nil
	}
	for _, command := range template.Field("commands").Items() {
		applied := command.Field("apply", "component").Text()
		if applied != "" && slices.Contains(preStart, command.Field("id").Text()) {
			initial = append(initial, applied)
		} else {
			running = append(running, applied, command.Field("exec", "component").Text())
		}
	}
	return slices.DeleteFunc(initial, func(name string) bool { return slices.Contains(running, name) })
}

// primary returns the index of the container that gets the request and limit, or -1.
func (w *workspace) primary() int {
	i := slices.IndexFunc(w.containers, func(c container) bool { return c.mergeTarget && !c.contribution })
	if i >= 0 {
		return i
	}
	return slices.IndexFunc(w.containers, func(c container) bool { return c.Role != plan.Init && !c.contribution })
}

// pod returns the workspace's pod, with containers[primary] as the one to size.
func (w *workspace) pod(primary int) plan.Pod {
	pod := plan.Pod{Primary: w.containers[primary].Name}
	for _, c := range w.containers {
		if !c.contribution {
			pod.Containers = append(pod.Containers, c.Container)
		}
	}
	for _, v := range w.volumes {
		if v.onDisk() {
			pod.EmptyDirs = append(pod.EmptyDirs, plan.EmptyDir{Name: v.Name, SizeLimit: v.size, Fixed: v.hasSizeField})
		}
	}
	pod.EmptyDirs = append(pod.EmptyDirs, w.extraEmptyDirs...)
	return pod
}
