//go:build e2e

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/test/cluster"
	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

const policyKind = "WorkspaceDefaults"

func checkExamples(t *testing.T, c *cluster.Cluster) {
	c.InstallCRDs(t, cluster.ReadFile(t, tools.InCheckout(t, "package/input/workspacedefaults.fn.crossplane.io_workspacedefaults.yaml"))...)
	files := exampleManifests(t)
	for _, file := range files {
		c.InstallCRDs(t, definedCRDs(t, file)...)
	}

	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			for _, object := range example(t, file) {
				if _, rendered := object.Object["status"]; rendered {
					continue // render prints only the status of a composite.
				}
				if object.GetKind() != policyKind {
					checkAccepted(t, c, object)
				}
				for _, policy := range policiesIn(t, object.Object) {
					checkAccepted(t, c, policy)
				}
				if err := admitPod(t, c, object); err != nil {
					t.Errorf("the pod derived from %s is refused: %v", object.GetName(), err)
				}
			}
		})
	}

	t.Run("BadPolicies", func(t *testing.T) {
		for reason, body := range map[string]string{
			"an unknown field":   "defaults: {storage: {requests: 4Gi}}",
			"a bad quantity":     "defaults: {storage: {request: 4GB}}",
			"an unknown rollout": "rollout: Later",
		} {
			policy := cluster.Parse(t, []byte("apiVersion: workspacedefaults.fn.crossplane.io/v1beta1\nkind: WorkspaceDefaults\n"+body))[0]
			if _, err := c.Apply(t.Context(), named(policy)); err == nil {
				t.Errorf("the input CRD accepts a policy with %s", reason)
			}
		}
	})
}

func checkAccepted(t *testing.T, c *cluster.Cluster, object *unstructured.Unstructured) {
	t.Helper()
	c.EnsureNamespace(t, object.GetNamespace())
	live, err := c.Apply(t.Context(), named(object))
	if err != nil {
		t.Errorf("%s %s is refused: %v", object.GetKind(), object.GetName(), err)
		return
	}
	if !settles(t, c, live, object) {
		t.Errorf("applying %s %s again raises its generation", object.GetKind(), object.GetName())
	}
	if live.GetKind() != "Namespace" { // Later objects need it.
		c.MustDelete(t, live)
	}
}

// exampleManifests lists the files in example/ that hold Kubernetes objects.
func exampleManifests(t *testing.T) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(tools.InCheckout(t, "example")), ".", func(file string, _ fs.DirEntry, err error) error {
		switch {
		case file == "helm/chart" || file == "helm/plugin" || file == "argocd/install" || file == "flux":
			return fs.SkipDir
		case file == "crossplane-v1/provider.yaml" || file == "crossplane-v1/providerconfig.yaml":
			// Their kinds come with the provider, so the tests of the real node apply them.
		case path.Ext(file) == ".yaml" && path.Base(file) != "kustomization.yaml":
			files = append(files, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// definedCRDs returns the CRDs that Crossplane or Kratix would install for a file.
func definedCRDs(t *testing.T, file string) []*unstructured.Unstructured {
	t.Helper()
	switch path.Base(file) {
	case "xrd.yaml":
		crds := cluster.Parse(t, tools.Output(t, exec.Command(tools.Path(t, "crossplane"), "xrd", "convert", tools.InCheckout(t, "example", file))))
		for _, crd := range crds {
			crd.SetOwnerReferences(nil)
		}
		return crds
	case "promise.yaml":
		api, _, _ := unstructured.NestedMap(example(t, file)[0].Object, "spec", "api")
		return []*unstructured.Unstructured{{Object: api}}
	}
	return nil
}

// policiesIn finds the policies that an object carries, as objects or as text,
// in fields whose schema its own CRD leaves open.
func policiesIn(t *testing.T, value any) (policies []*unstructured.Unstructured) {
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "\nkind: "+policyKind+"\n") {
			return cluster.Parse(t, []byte(value))
		}
	case []any:
		for _, item := range value {
			policies = append(policies, policiesIn(t, item)...)
		}
	case map[string]any:
		if value["kind"] == policyKind {
			return []*unstructured.Unstructured{{Object: value}}
		}
		for _, field := range value {
			policies = append(policies, policiesIn(t, field)...)
		}
	}
	return policies
}
