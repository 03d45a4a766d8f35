# Tenants choose a tier with a label. The platform decides what each tier means,
# and who may have the largest.
apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
defaults:
  storage: {request: 4Gi, limit: 8Gi, emptyDirSizeLimit: 6Gi}
profiles:
  - name: small
    match:
      labels: {matchLabels: {size: small}}
    storage: {request: 2Gi, limit: 4Gi, emptyDirSizeLimit: 3Gi}
  - name: large
    match:
      namespaces: [data-*]
      labels: {matchLabels: {size: large}}
    storage: {request: 12Gi, limit: 24Gi, emptyDirSizeLimit: 20Gi}
    workspaceTemplate:
      spec:
        resources:
          requests: {cpu: "1", memory: 2Gi}
