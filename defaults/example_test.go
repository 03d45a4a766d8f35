package defaults_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workspace-defaults/function-workspace-defaults/defaults"
)

func Example() {
	policy, err := defaults.Load([]byte(`
apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
profiles:
- name: large
  match: {names: [data-*]}
  storage: {request: 12Gi, limit: 24Gi}
`))
	if err != nil {
		log.Fatal(err)
	}

	workspace := &unstructured.Unstructured{}
	workspace.SetAPIVersion("auto.pulumi.com/v1alpha1")
	workspace.SetKind("Workspace")
	workspace.SetName("data-lake")

	for _, added := range policy.Decorate(workspace.Object).Added {
		fmt.Printf("%s = %v (%s)\n", added.Path, added.Value, added.Layer)
	}
	// Output:
	// spec.podTemplate.spec.containers[name=pulumi].resources.requests.ephemeral-storage = 12Gi (profile large)
	// spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage = 24Gi (profile large)
	// spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit = 6Gi (built-in)
}
