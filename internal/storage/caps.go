package storage

import "github.com/workspace-defaults/function-workspace-defaults/internal/plan"

// A workspace that exists may need more than a cap that nobody chose for it, and an eviction
// in mid-update locks its stack. So a built-in cap never reaches one, and never falls.

const notForExisting = "a workspace that exists gets a cap only if the policy names it"

// Caps are a workspace's limit and its emptyDirs' size limits, in bytes. 0 is none.
type Caps struct {
	Limit      int64
	SizeLimits map[string]int64
	// LimitEdited says that someone has set the limit by hand, beside a request of ours.
	LimitEdited bool
}

// WithoutBuiltInCaps returns the sizes for admission, which reaches every running workspace.
func (d Defaults) WithoutBuiltInCaps() Defaults {
	d.Earlier = nil
	for _, size := range []*Default{&d.Limit, &d.EmptyDirSizeLimit} {
		if size.Set && size.Layer == plan.BuiltIn {
			*size = Default{Layer: size.Layer, Withheld: notForExisting}
		}
	}
	return d
}

// forExisting returns the choice of a cap for a workspace that had the given one.
func (c Choice) forExisting(had int64) Choice {
	switch {
	case c.Outcome != plan.Added || c.Layer != plan.BuiltIn:
	case had == 0:
		return Choice{Outcome: plan.Skipped, Layer: c.Layer, Reason: notForExisting}
	case had > c.Size.Bytes:
		c.Size, c.Reason = Bytes(had), "the workspace has it, and only a cap that the policy names can be lower"
	}
	return c
}
