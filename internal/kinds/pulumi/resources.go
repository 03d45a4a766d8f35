package pulumi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/workspace-defaults/function-workspace-defaults/internal/kinds/pulumi/template"
	"github.com/workspace-defaults/function-workspace-defaults/internal/object"
	"github.com/workspace-defaults/function-workspace-defaults/internal/storage"
)

// OperatorCPU is the CPU that the pulumi container requests unless the object says otherwise.
var OperatorCPU = resource.MustParse("100m")

// operatorRequests are what the operator puts in spec.resources where it finds
// no request, or zero.
var operatorRequests = corev1.ResourceList{
	corev1.ResourceCPU:    OperatorCPU,
	corev1.ResourceMemory: resource.MustParse("64Mi"),
}

// side returns the field of resources that holds a role's values.
func side(role template.Role) string {
	if role == template.Request {
		return "requests"
	}
	return "limits"
}

// ownResource returns the object's own request or limit for the unit's resource.
func (f *filler) ownResource(u template.Unit, role template.Role) *object.Cursor {
	places := []*object.Cursor{f.pod}
	if u.Container != "" {
		places = f.places(u)
	}
	return firstField(places, "resources", side(role), u.Name)
}

// resourceObjection leaves a request or limit out where it doesn't fit the object's own.
func (f *filler) resourceObjection(u template.Unit) string {
	other := f.otherLevel(u)
	if other != nil {
		return "it would have to agree with " + other.Path().String()
	}
	value, _ := storage.ParseQuantity(u.Value.Text()) // Checked when the policy loaded.
	opposite := template.Request
	if u.Role == template.Request {
		opposite = template.Limit
	}
	own := f.ownResource(u, opposite)
	if own == nil {
		return ""
	}
	amount, ok := storage.ReadQuantity(own)
	switch {
	case ok && u.Role == template.Request && crosses(u.Name, value, amount):
		return fmt.Sprintf("it does not fit the object's own limit of %s", &amount)
	case ok && u.Role == template.Limit && crosses(u.Name, amount, value):
		return fmt.Sprintf("it does not fit the request of %s", &amount)
	}
	return ""
}

// crosses reports whether Kubernetes refuses a resource's request beside that limit.
func crosses(name string, request, limit resource.Quantity) bool {
	order := request.Cmp(limit)
	return order > 0 || order < 0 && template.IsExact(name)
}

// otherLevel returns the object's own value for the resource on the pod, if the
// unit is for a container, and the other way round. Kubernetes checks the two
// levels against each other.
func (f *filler) otherLevel(u template.Unit) *object.Cursor {
	places := []*object.Cursor{f.pod}
	if u.Container == "" {
		places = slices.Concat([]*object.Cursor{f.spec}, containersOf(f.pod))
	}
	return cmp.Or(firstField(places, "resources", "requests", u.Name), firstField(places, "resources", "limits", u.Name))
}

// checkResources finds requests and limits that don't fit each other, within a
// container or between the containers and the pod, and claims that the pod lacks.
func checkResources(p *mergedPod) {
	podLimits := readAmounts(p.pod.Field("resources", "limits"))
	podRequests := readAmounts(p.pod.Field("resources", "requests"))
	typed := &corev1.Pod{}
	for _, c := range p.containers {
		resources := p.resourcesOf(c)
		for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
			request := resources.Requests[name]
			limit, limited := resources.Limits[name]
			p.refuse(limited && crosses(string(name), request, limit), "container %s would request %s of %s, which does not fit its limit", c.name, &request, name)
			p.refuse(!limited && template.IsExact(string(name)), "container %s would request %s without an equal limit", c.name, name)
			podLimit, podLimited := podLimits[name]
			p.refuse(podLimited && !c.isInit && limit.Cmp(podLimit) > 0, "the %s limit of container %s would be above the pod's", name, c.name)
		}
		container := corev1.Container{Resources: resources, RestartPolicy: new(corev1.ContainerRestartPolicy(c.Field("restartPolicy").Text()))}
		if c.isInit {
			typed.Spec.InitContainers = append(typed.Spec.InitContainers, container)
		} else {
			typed.Spec.Containers = append(typed.Spec.Containers, container)
		}
		claims := c.Field("resources", "claims")
		if c.name == template.PulumiContainer && !claims.Present() {
			claims = p.spec.Field("resources", "claims")
		}
		for _, claim := range claims.Entries() {
			p.refuse(!named(p.pod.Field("resourceClaims"), claim.Name).Present(), "the pod has no entry %s in resourceClaims", claim.Name)
		}
	}
	needed := podresource.AggregateContainerRequests(typed, podresource.PodResourcesOptions{})
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		total := needed[name]
		for _, offered := range []corev1.ResourceList{podRequests, podLimits} {
			amount, isSet := offered[name]
			p.refuse(isSet && amount.Cmp(total) < 0, "the pod would have %s of %s, below the %s that its containers request", &amount, name, &total)
		}
	}
}

// resourcesOf returns a container's requests and limits, with the operator's and
// the API server's defaults.
func (p *mergedPod) resourcesOf(c mergedContainer) corev1.ResourceRequirements {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	if c.name == template.PulumiContainer {
		requests = readAmounts(p.spec.Field("resources", "requests"))
		limits = readAmounts(p.spec.Field("resources", "limits"))
		for name, fallback := range operatorRequests {
			if requests.Name(name, resource.DecimalSI).IsZero() {
				requests[name] = fallback
			}
		}
	}
	maps.Copy(requests, readAmounts(c.Field("resources", "requests")))
	maps.Copy(limits, readAmounts(c.Field("resources", "limits")))
	// A lone limit is the request too.
	defaulted := maps.Clone(limits)
	maps.Copy(defaulted, requests)
	return corev1.ResourceRequirements{Requests: defaulted, Limits: limits}
}

// readAmounts reads requests or limits, and passes over those that are not quantities.
func readAmounts(c *object.Cursor) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for _, name := range c.Keys() {
		amount, ok := storage.ReadQuantity(c.Field(name))
		if ok {
			amounts[corev1.ResourceName(name)] = amount
		}
	}
	return amounts
}
