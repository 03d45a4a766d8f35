package policy

import (
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// builtInUnit is a variable so that the linker can scale the sizes down for a test node's disk.
var builtInUnit = "1Gi"

// builtIn holds the sizes that apply when no layer gives one. Specs are made
// from them, so changing one would re-run every Stack.
var builtIn = storage.Defaults{
	Request:           builtInSize(4),
	Limit:             builtInSize(8),
	EmptyDirSizeLimit: builtInSize(6),
	ProjectsSize:      storage.Default{Layer: plan.BuiltIn},
}

func builtInSize(units int64) storage.Default {
	unit, _ := storage.ParseSize(builtInUnit)
	return storage.Default{Size: storage.Bytes(units * unit.Bytes), Layer: plan.BuiltIn}
}

// withBuiltInCaps returns layered sizes whose built-in caps leave room for the others. If the
// request is above the built-in limit, they rise as they do for an object's own request. If the
// size limit is, the limit stays as far above it as the built-in one does.
func withBuiltInCaps(d storage.Defaults) storage.Defaults {
	var excess int64
	if d.Limit.Layer == plan.BuiltIn && d.Request.Bytes > builtIn.Limit.Bytes {
		excess = d.Request.Bytes - builtIn.Request.Bytes
	}
	if d.EmptyDirSizeLimit.Layer == plan.BuiltIn {
		d.EmptyDirSizeLimit.Size = storage.Bytes(storage.Sum(builtIn.EmptyDirSizeLimit.Bytes, excess))
	}
	if d.Limit.Layer != plan.BuiltIn {
		return d
	}
	if d.EmptyDirSizeLimit.Bytes > builtIn.Limit.Bytes {
		excess = max(excess, d.EmptyDirSizeLimit.Bytes-builtIn.EmptyDirSizeLimit.Bytes)
	}
	d.Limit.Size = storage.Bytes(storage.Sum(builtIn.Limit.Bytes, excess))
	return d
}
