apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
defaults:
  storage: {request: 3Gi, limit: 6Gi, emptyDirSizeLimit: 5Gi}
