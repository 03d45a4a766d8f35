package operator

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
)

// The images of a Pulumi workspace's init containers, and of its own container under the default security profile.
const (
	AgentImage     = "pulumi/pulumi-kubernetes-operator:v2.9.0"
	WorkspaceImage = "pulumi/pulumi:latest-nonroot"
)

// InitializedAnnotation is on a workspace's pod once pulumi install has succeeded there.
const InitializedAnnotation = "auto.pulumi.com/initialized"

// MarkInstalled makes the Pulumi operator's writes after an install: the pod gets
// its annotation, and its Workspace becomes Ready.
func MarkInstalled(ctx context.Context, c *cluster.Cluster, pod *corev1.Pod) error {
	options := metav1.PatchOptions{FieldManager: FieldManager}
	// The UID keeps the mark off a pod that has taken this one's name.
	mark := fmt.Appendf(nil, `{"metadata": {"uid": %q, "annotations": {%q: "true"}}}`, pod.UID, InitializedAnnotation)
	if _, err := c.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, mark, options); err != nil {
		return err
	}
	ready := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": %q}]}}`,
		time.Now().Format(time.RFC3339))
	workspaces := c.Dynamic.Resource(schema.GroupVersionResource{Group: "auto.pulumi.com", Version: "v1alpha1", Resource: "workspaces"})
	_, err := workspaces.Namespace(pod.Namespace).Patch(ctx, pod.Labels["auto.pulumi.com/workspace-name"], types.MergePatchType, ready, options, "status")
	return err
}
