//go:build e2e

package cluster

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// Tests of least-privilege RBAC would prove nothing on a cluster that let
// everyone do everything.
func TestServiceAccountHasOnlyItsOwnRights(t *testing.T) {
	c := Start(t, Options{CRDs: []string{"karpenter.sh_nodepools.yaml"}})
	config, err := clientcmd.BuildConfigFromFlags("", c.KubeconfigFor(t, "default", "default"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	if !errors.IsForbidden(err) {
		t.Errorf("listing nodes as a service account: want Forbidden, got %v", err)
	}
}
