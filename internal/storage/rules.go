package storage

import (
	"cmp"
	"fmt"

	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/plan"
)

// Default is one size from a policy. If the size is unset, nothing is added.
type Default struct {
	Size
	Layer plan.Layer
	// Withheld, if set, says why the size is unset although the policy does not say none.
	Withheld string
}

// Defaults are the sizes that a policy offers one workspace.
type Defaults struct {
	Request           Default
	Limit             Default
	EmptyDirSizeLimit Default
	ProjectsSize      Default
	// Earlier holds the caps that we gave the workspace before. It is nil for a new one.
	Earlier *Caps
}

// Choice is what the rules decide for one place.
type Choice struct {
	Outcome plan.Outcome
	Size    Size
	Layer   plan.Layer
	Reason  string
}

// Record puts the choice into a plan, as a field of the named container or volume.
func (c Choice) Record(p *plan.Plan, field plan.Field, name string, path object.Path) {
	p.Sizes = append(p.Sizes, plan.Size{Field: field, Name: name, Path: path, Bytes: c.Size.Bytes, Added: c.Outcome == plan.Added})
	switch c.Outcome {
	case plan.Added:
		p.Add(path, c.Size.Node(), c.Layer, c.Reason)
	case plan.Kept:
		p.Keep(path, c.Size.Node(), c.Reason)
	case plan.Skipped:
		p.Skip(path, c.Layer, c.Reason)
	}
}

// keep is the choice for a place that the object sizes itself.
func keep(own Size) Choice {
	return Choice{Outcome: plan.Kept, Size: own, Layer: plan.Own, Reason: "the object sets it"}
}

// add is the choice to add a size, which may be more than the default's own.
func (d Default) add(bytes int64, reason string) Choice {
	return Choice{Outcome: plan.Added, Size: Bytes(bytes), Layer: d.Layer, Reason: reason}
}

// skip is the choice to leave a place empty.
func (d Default) skip(reason string) Choice {
	return Choice{Outcome: plan.Skipped, Layer: d.Layer, Reason: reason}
}

// none is the choice for a default that has no size.
func (d Default) none() Choice {
	if d.Withheld != "" {
		return d.skip(d.Withheld)
	}
	return d.skip("the policy says none")
}

// Sizing is what the rules decide for a pod.
type Sizing struct {
	Request Choice
	Limit   Choice
	// sizeLimit is for each disk-backed emptyDir that has none.
	sizeLimit Choice
	// earlier is as in Defaults, and podLimit is the cap on the decorated pod, or 0.
	earlier  *Caps
	podLimit int64
}

// ForEmptyDir returns the choice for a disk-backed emptyDir, given its own size limit.
func (s Sizing) ForEmptyDir(name string, own Size) Choice {
	switch {
	case own.Set:
		return keep(own)
	case s.earlier == nil:
		return s.sizeLimit
	}
	had := s.earlier.SizeLimits[name]
	return s.sizeLimit.forExisting(min(had, cmp.Or(s.podLimit, had)))
}

// Decide applies the storage rules to a pod, which must have its primary container. It
// puts the decorated pod and its faults into p. The caller records the choices, as only
// it knows their places in the object.
func Decide(p *plan.Plan, pod plan.Pod, d Defaults) Sizing {
	decorated := pod.Clone()
	primary := decorated.Container(pod.Primary)
	request := decideRequest(*primary, d.Request, d.Earlier != nil && d.Earlier.LimitEdited)
	primary.Request = request.Size

	// The caps rise by as much as the pod requests over the default.
	excess := max(0, decorated.Request()-d.Request.Or(d.EmptyDirSizeLimit.Size).Bytes)
	sizing := Sizing{
		Request:   request,
		Limit:     decideLimit(pod, d, excess),
		sizeLimit: decideSizeLimit(pod, d.EmptyDirSizeLimit, excess),
		earlier:   d.Earlier,
	}
	if d.Earlier != nil {
		sizing.Limit = sizing.Limit.forExisting(d.Earlier.Limit)
	}
	primary.Limit = sizing.Limit.Size
	sizing.podLimit = decorated.Limit()
	for i, dir := range pod.EmptyDirs {
		if !dir.Fixed {
			decorated.EmptyDirs[i].SizeLimit = sizing.ForEmptyDir(dir.Name, dir.SizeLimit).Size
		}
	}

	p.Pod = decorated
	warnOfOwnValues(p, *pod.Container(pod.Primary))
	warnOfTinySizes(p, pod)
	warnOfPodLimit(p)
	return sizing
}

// decideRequest adds a request only to a container with neither a request nor a limit. Ours
// stays beside a limit that was edited, or the pod would come to request all of that.
func decideRequest(own plan.Container, d Default, limitEdited bool) Choice {
	switch {
	case own.Request.Set:
		return keep(own.Request)
	case limitEdited && d.Set && own.Limit.Bytes >= d.Bytes:
		return d.add(d.Bytes, "only its limit was set by hand")
	case own.Limit.Set:
		return d.skip("Kubernetes takes the object's own limit as its request")
	case !d.Set:
		return d.none()
	}
	return d.add(d.Bytes, "the object requests no disk")
}

// decideLimit raises the default limit by as much as the pod's requests or its emptyDirs
// exceed their defaults, whichever is more. requestExcess is the excess of the requests.
func decideLimit(pod plan.Pod, d Defaults, requestExcess int64) Choice {
	own := pod.Container(pod.Primary).Limit
	switch {
	case own.Set:
		return keep(own)
	case !d.Limit.Set:
		return d.Limit.none()
	}
	excess, cause := requestExcess, "its pod requests"
	volumes := volumeExcess(pod.EmptyDirs, d.EmptyDirSizeLimit.Or(d.Limit.Size).Bytes)
	if volumes > excess {
		excess, cause = volumes, "its emptyDirs may hold"
	}
	if excess == 0 {
		return d.Limit.add(d.Limit.Bytes, "the object has no disk limit")
	}
	return d.Limit.add(Sum(d.Limit.Bytes, excess), raised(d.Limit.Size, excess, cause))
}

// volumeExcess returns how much more than defaultSize the emptyDirs may hold together.
// Those without a size limit share one defaultSize.
func volumeExcess(emptyDirs []plan.EmptyDir, defaultSize int64) int64 {
	var total, unsized int64
	for _, dir := range emptyDirs {
		total = Sum(total, dir.SizeLimit.Bytes)
		// The kubelet reads a size limit of 0 as none.
		if dir.SizeLimit.Bytes == 0 {
			unsized = defaultSize
		}
	}
	return max(0, Sum(total, unsized)-defaultSize)
}

// decideSizeLimit chooses the size limit for the emptyDirs that have none. It is never
// below what the object itself asks for.
func decideSizeLimit(pod plan.Pod, d Default, requestExcess int64) Choice {
	own := pod.Container(pod.Primary).Limit
	switch {
	case !d.Set:
		return d.none()
	case own.Set && pod.Limit() == 0:
		return d.skip("the pod's own limit is 0")
	case own.Set:
		return d.add(pod.Limit(), "the pod's own total limit")
	}
	size := Sum(d.Bytes, requestExcess)
	floor := pod.Request()
	for _, other := range pod.Containers {
		floor = max(floor, other.Limit.Bytes)
	}
	switch {
	case floor > size:
		return d.add(floor, "no less than the object's own requests, or another container's limit")
	case requestExcess > 0:
		return d.add(size, raised(d.Size, requestExcess, "its pod requests"))
	}
	return d.add(size, "the emptyDir has no size limit")
}

// raised returns the reason to give for a size that is above its default.
func raised(base Size, excess int64, cause string) string {
	return fmt.Sprintf("%s, raised because %s %s more than the default", base, cause, Bytes(excess))
}
