# function-workspace-defaults admission --policy policy.yaml --kinds Stack
# On Kubernetes 1.34 and 1.35, add --api-version v1beta1.
apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
profiles:
  - name: large
    match:
      labels:
        matchLabels: {size: large}
    storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}
