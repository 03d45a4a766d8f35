package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"
)

// ErrNotServed means that the cluster has no such resource at that version,
// usually because its CRD is not installed.
var ErrNotServed = errors.New("the cluster does not serve it")

// A Query selects the objects to list.
type Query struct {
	Resource schema.GroupVersionResource
	// Namespace is empty for all namespaces.
	Namespace                    string
	LabelSelector, FieldSelector string
	// Retry starts the list once more if it fails or expires. Each object is still visited
	// once, but the objects may then be from two moments.
	Retry bool
}

// retryPause gives an API server that restarts, or its load balancer, a moment.
const retryPause = 500 * time.Millisecond

// Each calls visit for every object that the query selects. It reads a page at a
// time, so a large list takes little more memory than what visit keeps.
//
// T is unstructured.Unstructured, an API type such as corev1.Pod, or a struct
// with exported fields for the parts that the caller needs.
func Each[T any](ctx context.Context, c *Client, q Query, visit func(*T)) error {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		return c.Resource(q.Resource).Namespace(q.Namespace).List(ctx, o)
	})
	pages.PageBufferSize = 0

	options := metav1.ListOptions{LabelSelector: q.LabelSelector, FieldSelector: q.FieldSelector}
	visited := map[types.NamespacedName]bool{}
	each := func(o runtime.Object) error {
		u := o.(*unstructured.Unstructured)
		name := types.NamespacedName{Namespace: u.GetNamespace(), Name: u.GetName()}
		if visited[name] {
			return nil
		}
		item, err := decode[T](u)
		if err != nil {
			return err
		}
		if q.Retry {
			visited[name] = true
		}
		visit(item)
		return nil
	}
	err := pages.EachListItem(ctx, options, each)
	if q.Retry && mayPass(err) {
		select {
		case <-ctx.Done():
		case <-time.After(retryPause):
			err = pages.EachListItem(ctx, options, each)
		}
	}
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w at version %s", ErrNotServed, q.Resource.Version)
	}
	if err != nil {
		resource := q.Resource.GroupResource().String()
		return fmt.Errorf("cannot list %s: %w", resource, NameRight(err, "list", resource))
	}
	return nil
}

// mayPass reports whether err is a failure that a second try may not meet.
func mayPass(err error) bool {
	return err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err)
}

// List returns every object that the query selects. T is as for Each.
func List[T any](ctx context.Context, c *Client, q Query) ([]*T, error) {
	var items []*T
	if err := Each(ctx, c, q, func(item *T) { items = append(items, item) }); err != nil {
		return nil, err
	}
	return items, nil
}

// decode converts an object to T.
func decode[T any](u *unstructured.Unstructured) (*T, error) {
	same, ok := any(u).(*T)
	if ok {
		return same, nil
	}
	item := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, item); err != nil {
		return nil, fmt.Errorf("cannot decode %s: %w", u.GetName(), err)
	}
	return item, nil
}

// GetRaw returns the body at a path, such as /api/v1/nodes/a/proxy/stats/summary.
func (c *Client) GetRaw(ctx context.Context, path string) ([]byte, error) {
	result := c.rest.Get().AbsPath(path).Do(ctx)
	// Unlike Raw's error, this one has the server's own message.
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

// NameRight adds the RBAC rule to grant to an error that is a refusal. It
// returns any other error as it is.
func NameRight(err error, verb, resource string) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	return fmt.Errorf("%w; grant %q on %q", err, verb, resource)
}
