package explain

import "github.com/workspace-defaults/function-workspace-defaults/internal/storage/binpack"

// fit places the workspaces on nodes that have disk bytes of allocatable disk.
func fit(objects []*Object, disk int64) *Capacity {
	c := &Capacity{DiskBytes: disk, Sizes: []SizeFit{}, FitNone: []Ref{}}
	var requests []int64
	for _, obj := range objects {
		switch {
		case !obj.workspace || !obj.counts():
			continue
		case obj.DiskRequestBytes == 0:
			c.Unrequested++
		case obj.DiskRequestBytes > disk:
			c.FitNone = append(c.FitNone, obj.Ref)
		}
		requests = append(requests, obj.DiskRequestBytes)
	}
	fitting := binpack.Fit(requests, disk)
	c.AtLeast, c.Needed = fitting.AtLeast, fitting.Needed
	for _, group := range fitting.Groups {
		c.Sizes = append(c.Sizes, SizeFit{RequestBytes: group.Size, Workspaces: group.Count, PerNode: disk / group.Size})
	}
	return c
}
