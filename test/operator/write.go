package operator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
)

// The Pulumi operator's field manager, and its finalizer on Stacks.
const (
	FieldManager = "pulumi-kubernetes-operator"
	Finalizer    = "finalizer.stack.pulumi.com"
)

// Rewrite returns a Stack as it is after a trip through the operator's Go types.
func Rewrite(stack *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	var typed struct {
		Spec struct{ WorkspaceTemplate *workspaceTemplate }
	}
	if err := convert(stack, &typed); err != nil {
		return nil, err
	}
	stack = stack.DeepCopy()
	spec, _ := stack.Object["spec"].(map[string]any)
	maps.DeleteFunc(spec, func(_ string, value any) bool {
		return value == nil || value == false || value == "" || value == int64(0)
	})
	if typed.Spec.WorkspaceTemplate != nil {
		spec["workspaceTemplate"] = typed.Spec.WorkspaceTemplate
	}
	return toUnstructured(stack)
}

// AddFinalizer makes the operator's first write to a live Stack, which sends the
// whole object back from Go types. It returns the Stack as stored.
func AddFinalizer(ctx context.Context, c *cluster.Cluster, stack *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return update(ctx, c, stack, true)
}

// RemoveFinalizer makes the operator's last write, after which a deleted Stack is gone.
func RemoveFinalizer(ctx context.Context, c *cluster.Cluster, stack *unstructured.Unstructured) error {
	_, err := update(ctx, c, stack, false)
	return err
}

func update(ctx context.Context, c *cluster.Cluster, stack *unstructured.Unstructured, finalizer bool) (*unstructured.Unstructured, error) {
	client, err := c.Resource(stack)
	if err != nil {
		return nil, err
	}
	var stored *unstructured.Unstructured
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err = client.Get(ctx, stack.GetName(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		finalizers := stored.GetFinalizers()
		if slices.Contains(finalizers, Finalizer) == finalizer {
			return nil
		}
		stored, err = Rewrite(stored)
		if err != nil {
			return err
		}
		if finalizer {
			stored.SetFinalizers(append(finalizers, Finalizer))
		} else {
			stored.SetFinalizers(slices.DeleteFunc(finalizers, func(name string) bool { return name == Finalizer }))
		}
		stored, err = client.Update(ctx, stored, metav1.UpdateOptions{FieldManager: FieldManager})
		return err
	})
	// RetryOnConflict takes a cancelled request for a success.
	return stored, cmp.Or(err, ctx.Err())
}

// Reconcile does once what its operator does for an object that was read from
// the cluster. A Stack gets its finalizer and its Workspace, a Workspace its
// StatefulSet, and a DevWorkspace its ID and Deployment. The cluster's own
// controllers then make the pod, provided that its service account exists.
func Reconcile(ctx context.Context, c *cluster.Cluster, object *unstructured.Unstructured) error {
	switch kindOf(object) {
	case stackKind:
		stack, err := AddFinalizer(ctx, c, object)
		if err != nil {
			return err
		}
		workspace, err := Workspace(stack)
		if err != nil {
			return err
		}
		workspace, err = c.ApplyAs(ctx, FieldManager, workspace)
		if err != nil {
			return err
		}
		return Reconcile(ctx, c, workspace)
	case workspaceKind:
		set, err := StatefulSet(object)
		if err != nil {
			return err
		}
		return apply(ctx, c, FieldManager, set)
	case devWorkspaceKind:
		deployment, err := Deployment(object)
		if deployment == nil {
			return err
		}
		if err := apply(ctx, c, "devworkspace-controller", deployment); err != nil {
			return err
		}
		client, err := c.Resource(object)
		if err != nil {
			return err
		}
		status := fmt.Appendf(nil, `{"status": {"devworkspaceId": %q}}`, deployment.Name)
		_, err = client.Patch(ctx, object.GetName(), types.MergePatchType, status, metav1.PatchOptions{}, "status")
		return err
	}
	return fmt.Errorf("no operator reconciles a %s", kindOf(object))
}

func apply(ctx context.Context, c *cluster.Cluster, manager string, typed runtime.Object) error {
	object, err := toUnstructured(typed)
	if err != nil {
		return err
	}
	_, err = c.ApplyAs(ctx, manager, object)
	return err
}
