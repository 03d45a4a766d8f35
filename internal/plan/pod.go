package plan

import "slices"

// Pod is a workspace pod, as far as the node's disk is concerned. The sizing rules,
// explain and audit all work on this one model.
type Pod struct {
	// Containers has the init containers in the order in which they start.
	Containers []Container
	// EmptyDirs has only those on disk, and none that is in memory.
	EmptyDirs []EmptyDir
	// Primary names the container that gets the policy's request and limit.
	Primary string
}

// Role is when a container runs, which decides how it counts in a pod's totals.
type Role uint8

// The roles.
const (
	Regular Role = iota
	Init
	Sidecar
)

// Container is one container's disk request and limit.
type Container struct {
	Name    string
	Role    Role
	Request Amount
	Limit   Amount
}

// EmptyDir is one volume on the node's disk.
type EmptyDir struct {
	Name      string
	SizeLimit Amount
	// Fixed says that the object has no place in which we could add a size limit.
	Fixed bool
}

// Clone returns a copy that can be changed without changing p.
func (p Pod) Clone() Pod {
	p.Containers, p.EmptyDirs = slices.Clone(p.Containers), slices.Clone(p.EmptyDirs)
	return p
}

// Container returns the container of that name, or nil. It points into the pod.
func (p Pod) Container(name string) *Container {
	i := slices.IndexFunc(p.Containers, func(c Container) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &p.Containers[i]
}

// Request returns the bytes that the scheduler counts for the pod.
func (p Pod) Request() int64 {
	// Kubernetes takes a lone limit as the request.
	return p.total(func(c Container) int64 { return c.Request.Or(c.Limit).Bytes })
}

// Limit returns the cap that the kubelet puts on the whole pod, or 0 if there is none.
func (p Pod) Limit() int64 {
	return p.total(func(c Container) int64 { return c.Limit.Bytes })
}

// total sums the containers as Kubernetes does. It takes all that run together, or
// the busiest moment of initialisation if that is more.
func (p Pod) total(bytes func(Container) int64) int64 {
	var running, sidecars, initialising int64
	for _, c := range p.Containers {
		switch c.Role {
		case Regular:
			running = Sum(running, bytes(c))
		case Sidecar:
			sidecars = Sum(sidecars, bytes(c))
		case Init:
			initialising = max(initialising, Sum(sidecars, bytes(c)))
		}
	}
	return max(Sum(running, sidecars), initialising)
}
