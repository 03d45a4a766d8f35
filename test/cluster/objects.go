package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// Parse returns the objects of a YAML stream.
func Parse(tb testing.TB, stream []byte) []*unstructured.Unstructured {
	tb.Helper()
	var objects []*unstructured.Unstructured
	reader := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(stream)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		if err != nil {
			tb.Fatal(err)
		}
		var object map[string]any
		if err := yaml.UnmarshalStrict(document, &object); err != nil {
			tb.Fatalf("cannot parse document %d: %v", len(objects)+1, err)
		}
		if object != nil {
			objects = append(objects, &unstructured.Unstructured{Object: object})
		}
	}
}

// ReadFile returns the objects of a YAML file.
func ReadFile(tb testing.TB, path string) []*unstructured.Unstructured {
	tb.Helper()
	return Parse(tb, tools.ReadFile(tb, path))
}

// Resource returns the client for an object's kind and namespace. A namespaced
// object that names no namespace belongs to "default".
func (c *Cluster) Resource(object *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	kind := object.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		// Something else may have installed the CRD since discovery was read.
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, err
	}
	client := c.Dynamic.Resource(mapping.Resource)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return client, nil
	}
	return client.Namespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)), nil
}

// Apply applies an object server-side, with strict field validation, and
// returns it as stored.
func (c *Cluster) Apply(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.ApplyAs(ctx, "e2e", object)
}

// ApplyAs is Apply for the named field manager.
func (c *Cluster) ApplyAs(ctx context.Context, manager string, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	client, err := c.Resource(object)
	if err != nil {
		return nil, err
	}
	body, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, object.GetName(), types.ApplyPatchType, body, metav1.PatchOptions{
		FieldManager:    manager,
		FieldValidation: metav1.FieldValidationStrict,
		Force:           new(true),
	})
}

// MustApply applies objects in order. The test fails if one is refused.
func (c *Cluster) MustApply(tb testing.TB, objects ...*unstructured.Unstructured) {
	tb.Helper()
	for _, object := range objects {
		if _, err := c.Apply(tb.Context(), object); err != nil {
			tb.Fatalf("cannot apply %s %s: %v", object.GetKind(), object.GetName(), err)
		}
	}
}

// Get returns an object as it is stored now.
func (c *Cluster) Get(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	client, err := c.Resource(object)
	if err != nil {
		return nil, err
	}
	return client.Get(ctx, object.GetName(), metav1.GetOptions{})
}

// MustDelete deletes an object, and leaves what it owns to the garbage collector.
func (c *Cluster) MustDelete(tb testing.TB, object *unstructured.Unstructured) {
	tb.Helper()
	client, err := c.Resource(object)
	if err == nil {
		err = client.Delete(tb.Context(), object.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	if err != nil {
		tb.Fatalf("cannot delete %s %s: %v", object.GetKind(), object.GetName(), err)
	}
}

// EnsureNamespace creates a namespace unless it exists, or the name is empty.
func (c *Cluster) EnsureNamespace(tb testing.TB, name string) {
	tb.Helper()
	if name == "" {
		return
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if _, err := c.Client.CoreV1().Namespaces().Create(tb.Context(), namespace, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		tb.Fatal(err)
	}
}
