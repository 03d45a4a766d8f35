# The policy for steps that have no input. The server reads it when it starts.
# To change it, make a ConfigMap with a new name and point runtime-config.yaml
# at that: the replicas are then replaced, and a bad policy stops the rollout
# while the old ones go on serving.
apiVersion: v1
kind: ConfigMap
metadata:
  name: workspace-defaults-1
  namespace: crossplane-system
immutable: true
data:
  policy.yaml: |
    apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
    kind: WorkspaceDefaults
    defaults:
      storage: {request: 5Gi, limit: 10Gi, emptyDirSizeLimit: 8Gi}
    # While old and new replicas both serve, this keeps a Stack from going back
    # and forth between their policies.
    rollout: OnChange
