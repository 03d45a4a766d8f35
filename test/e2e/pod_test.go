//go:build e2e

package e2e

import (
	"cmp"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/operator"
)

// podOf returns the pod that the stand-in operator makes of an object, or nil.
func podOf(object *unstructured.Unstructured) (*corev1.Pod, error) {
	return operator.Pod(named(object))
}

// admitPod tries an object's pod in a dry run in the default namespace, after creating its service account.
func admitPod(t *testing.T, c *cluster.Cluster, object *unstructured.Unstructured) error {
	t.Helper()
	pod, err := podOf(object)
	if pod == nil {
		return err
	}
	core := c.Client.CoreV1()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(pod.Spec.ServiceAccountName, "default")}}
	if account.Name != "default" {
		if _, err := core.ServiceAccounts("default").Create(t.Context(), account, metav1.CreateOptions{}); err != nil && !errors.IsAlreadyExists(err) {
			return err
		}
	}
	pod.Namespace, pod.Name, pod.GenerateName = "", "", "workspace-"
	_, err = core.Pods("default").Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}
