package storage

import (
	"strings"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// ReadContainer reads the disk values of a container's resources.
func ReadContainer(name string, role plan.Role, resources *object.Cursor) plan.Container {
	return plan.Container{
		Name:    name,
		Role:    role,
		Request: ReadSize(resources.Field("requests", Resource)),
		Limit:   ReadSize(resources.Field("limits", Resource)),
	}
}

// Source is what backs a pod's volume.
type Source uint8

// The sources.
const (
	Disk Source = iota
	Memory
	Elsewhere
)

// SourceName returns the field that gives a pod volume's source. Kubernetes
// makes a volume that names none an emptyDir.
func SourceName(volume *object.Cursor) string {
	for _, key := range volume.Keys() {
		if key != "name" && key != "emptyDir" && !strings.HasPrefix(key, "$") {
			return key
		}
	}
	return "emptyDir"
}

// ReadVolume reads a pod volume's source and, if it is on disk, its size limit.
func ReadVolume(volume *object.Cursor) (Source, Size) {
	if SourceName(volume) != "emptyDir" {
		return Elsewhere, Size{}
	}
	emptyDir := volume.Field("emptyDir")
	if emptyDir.Field("medium").Text() != "" {
		return Memory, Size{}
	}
	return Disk, ReadSize(emptyDir.Field("sizeLimit"))
}
