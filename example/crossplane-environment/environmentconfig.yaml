apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: workspace-defaults
data:
  workspaceDefaults:
    apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
    kind: WorkspaceDefaults
    defaults:
      storage: {request: 3Gi, limit: 6Gi, emptyDirSizeLimit: 5Gi}
    profiles:
      - name: data-teams
        match:
          namespaces: [data-*]
        storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}
