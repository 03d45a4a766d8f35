# Crossplane v2 composes any kind that it has the rights to.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: crossplane-compose-devworkspaces
  labels:
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
  - apiGroups: [workspace.devfile.io]
    resources: [devworkspaces]
    verbs: [get, list, watch, create, update, patch, delete]
