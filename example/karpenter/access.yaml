# What roll-nodes needs in a cluster: a place for its records, and these rights.
apiVersion: v1
kind: Namespace
metadata:
  name: workspace-defaults
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# roll-nodes keeps one key here for each pool that it is rolling. Leave data out
# of this manifest, so that applying it again leaves the keys alone.
apiVersion: v1
kind: ConfigMap
metadata:
  name: roll-nodes
  namespace: workspace-defaults
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: roll-nodes
  namespace: workspace-defaults
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: workspace-defaults-roll-nodes
rules:
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [list]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # To tell a workload that was scaled down from one that did not come back.
  - apiGroups: [apps]
    resources: [deployments/scale, replicasets/scale, statefulsets/scale]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: workspace-defaults-roll-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: workspace-defaults-roll-nodes}
subjects:
  - {kind: ServiceAccount, name: roll-nodes, namespace: workspace-defaults}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: roll-nodes
  namespace: workspace-defaults
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [roll-nodes]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: roll-nodes
  namespace: workspace-defaults
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: roll-nodes}
subjects:
  - {kind: ServiceAccount, name: roll-nodes, namespace: workspace-defaults}
---
# Events on a NodePool, which has no namespace, go in default.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: workspace-defaults-roll-nodes
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: workspace-defaults-roll-nodes
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: workspace-defaults-roll-nodes}
subjects:
  - {kind: ServiceAccount, name: roll-nodes, namespace: workspace-defaults}
