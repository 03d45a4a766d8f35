package pulumi

import (
	"slices"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/record"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// Tracked returns the part of a Stack or Workspace whose change sets off work.
func (*Kind) Tracked() object.Path { return object.NewPath("spec") }

// Waits leaves it to the policy whether an unchanged Stack or Workspace keeps its defaults.
func (*Kind) Waits(object.Node, record.Previous) (until string, decides bool) { return "", false }

// Equivalent reports whether two decorated objects mean the same to the operator.
func (k *Kind) Equivalent(a, b object.Node) bool {
	if k == Workspace {
		return template.SameMeaning(a, b)
	}
	inside := []object.Path{k.template}
	return template.SameMeaning(k.template.Find(a), k.template.Find(b)) && object.Equal(object.Without(a, inside), object.Without(b, inside))
}

// Caps returns the caps that we last gave a workspace. Without a record, any in our places count.
func (k *Kind) Caps(previous record.Previous, sizesByHand []object.Path) *storage.Caps {
	ours := func(path object.Path) int64 {
		if previous.Record.HasPaths() && !previous.Record.Lists(path) {
			return 0
		}
		return storage.ReadSize(object.Read(path.Find(previous.Shipped))).Bytes
	}
	caps := &storage.Caps{Limit: ours(k.limit), SizeLimits: map[string]int64{}}
	caps.LimitEdited = slices.ContainsFunc(sizesByHand, k.limit.Equal) && previous.Record.HasPaths() && previous.Record.Lists(k.request)
	for _, volume := range object.Read(previous.Shipped).Follow(k.pod).Field("volumes").Entries() {
		caps.SizeLimits[volume.Name] = ours(sizeLimitPath(k.pod, volume))
	}
	return caps
}
