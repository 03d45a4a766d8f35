package storage

import "github.com/workspace-defaults/function-workspace-defaults/internal/plan"

// warnOfOwnValues reports the worst fault of a container's own request and limit.
func warnOfOwnValues(p *plan.Plan, own plan.Container) {
	switch {
	case own.Request.Set && own.Limit.Set && own.Request.Bytes > own.Limit.Bytes:
		p.Unrunnable = true
		p.Report(plan.RequestAboveLimit, "its %s request (%s) is above its limit (%s), so its pod cannot be created; lower the request or raise the limit",
			Resource, own.Request, own.Limit)
	case own.Limit.Set && own.Limit.Bytes < MinSize:
		p.Report(plan.TinyLimit, "its %s limit is under 1Mi, so its pod will be evicted; %s", Resource, mendUnit)
	case own.Request.Set && own.Request.Bytes == 0:
		p.Report(plan.ZeroRequest, "its %s request is 0, so the scheduler reserves no disk for it; raise the request or remove it", Resource)
	case isTiny(own.Request):
		p.Report(plan.ZeroRequest, "its %s request is under 1Mi, so the scheduler reserves next to no disk for it; %s", Resource, mendUnit)
	}
}

// mendUnit is the advice for a size that is under 1Mi.
const mendUnit = "give it a unit such as Gi, or remove it"

// isTiny reports whether a size is so small that its unit must be a slip. 500m is one byte.
func isTiny(size Size) bool { return size.Bytes > 0 && size.Bytes < MinSize }

// warnOfTinySizes covers the pod's own sizes, except for those of its primary container.
func warnOfTinySizes(p *plan.Plan, own plan.Pod) {
	for _, c := range own.Containers {
		switch {
		case c.Name == own.Primary:
		case isTiny(c.Limit):
			p.Report(plan.TinyLimit, "the %s limit of its container %s is under 1Mi, so its pod will be evicted; %s", Resource, c.Name, mendUnit)
		case isTiny(c.Request):
			p.Report(plan.ZeroRequest, "the %s request of its container %s is under 1Mi, so the scheduler reserves next to no disk for it; %s", Resource, c.Name, mendUnit)
		}
	}
	for _, dir := range own.EmptyDirs {
		if isTiny(dir.SizeLimit) {
			p.Report(plan.TinyLimit, "the size limit of its volume %s is under 1Mi, so its pod will be evicted; %s", dir.Name, mendUnit)
		}
	}
}

// WarnOfTinyClaim warns if a volume's share of a persistent claim is under 1Mi.
func WarnOfTinyClaim(p *plan.Plan, volume string, size Size) {
	if isTiny(size) {
		p.Report(plan.TinyLimit, "the size of its volume %s is under 1Mi, so its claim has no room for it; %s", volume, mendUnit)
	}
}

// warnOfPodLimit covers the cap on the whole pod. The kubelet takes that to be
// the sum of the containers' limits, even if only one container has a limit.
func warnOfPodLimit(p *plan.Plan) {
	limit, request := Bytes(p.Pod.Limit()), Bytes(p.Pod.Request())
	if limit.Bytes == 0 {
		return
	}
	if !p.Pod.Container(p.Pod.Primary).Limit.Set && limit.Bytes < request.Bytes {
		p.Report(plan.CappedBySidecar, "another container's %s limit caps the whole pod at %s, below the %s that it requests; remove that limit, or give the workspace's container one too",
			Resource, limit, request)
		return
	}
	var largest int64
	for _, dir := range p.Pod.EmptyDirs {
		largest = max(largest, dir.SizeLimit.Bytes)
	}
	if largest > limit.Bytes {
		p.Report(plan.SizeLimitAboveLimit, "an emptyDir's size limit (%s) is above the pod's %s limit (%s), so the pod is evicted before it gets there; raise the limit or lower the size limit",
			Bytes(largest), Resource, limit)
	}
}

// WarnOfShadowed warns if a container's sizes replace larger ones that the object
// gives in another place, which is named by where.
func WarnOfShadowed(p *plan.Plan, container, other plan.Container, where string) {
	warn := func(field plan.Field, wins, loses Size) {
		if wins.Set && wins.Bytes < loses.Bytes {
			p.Report(plan.ShadowedSize, "its disk %s of %s in %s has no effect, as its container's %s wins; remove the container's, or raise it", field, loses, where, wins)
		}
	}
	warn(plan.Request, container.Request, other.Request)
	warn(plan.Limit, container.Limit, other.Limit)
}
