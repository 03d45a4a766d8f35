apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
metadata:
  name: workspace-defaults
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: function-workspace-defaults
        args: [decorate, --record]
profiles:
  - name: teams
    match:
      namespaces: [team-*]
    storage: {request: 6Gi, limit: 12Gi, emptyDirSizeLimit: 10Gi}
