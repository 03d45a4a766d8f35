apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: website, namespace: team-a}
spec: {stack: dev}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: data-lake, namespace: team-a}
spec:
  backend: s3://secret-bucket
  workspaceTemplate: {spec: {resources: {requests: {ephemeral-storage: 20Gi}}}}
---
apiVersion: v1
kind: List
items:
- apiVersion: pulumi.com/v1
  kind: Stack
  metadata: {name: old, namespace: legacy}
  spec: {workspaceTemplate: {spec: {resources: {limits: {ephemeral-storage: 14Gi}}}}}
- apiVersion: auto.pulumi.com/v1alpha1
  kind: Workspace
  metadata: {name: unrendered, namespace: team-b}
  spec: {resources: {requests: {ephemeral-storage: "${SIZE}"}}}
---
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata: {name: ide, namespace: team-b}
spec:
  template:
    attributes: {controller.devfile.io/storage-type: per-workspace}
    components:
    - {name: tools, container: {image: tools}}
    - {name: tmp, volume: {ephemeral: true}}
---
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata: {name: shared, namespace: team-b}
spec: {template: {parent: {uri: base}, components: [{name: m2, volume: {size: 1Gi}}]}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu}
spec: {disruption: {budgets: []}}
