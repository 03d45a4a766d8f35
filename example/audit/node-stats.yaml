# Only the kubelet knows a pod's disk use. With --node-stats=kubelet, audit asks each
# kubelet directly, and these rights open its statistics and its configuration, which
# has its eviction thresholds. Before Kubernetes 1.33, audit has to guess those.
#
# Don't grant nodes/proxy here, which --node-stats=proxy needs. That right can read
# every pod's logs and run commands in any container.
#
# Without this role, audit reports everything else and marks use as unknown.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: workspace-defaults-audit-node-stats
rules:
  - apiGroups: [""]
    resources: [nodes/configz, nodes/stats]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: workspace-defaults-audit-node-stats
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: workspace-defaults-audit-node-stats}
subjects:
  - {kind: ServiceAccount, name: audit, namespace: workspace-audit}
