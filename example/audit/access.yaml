# What audit needs to read a cluster. It sends only GET, and reads no Secret.
# Stacks and pods can hold plain-text configuration, which this role can see.
# To measure use it also needs node-stats.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: workspace-audit
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: audit
  namespace: workspace-audit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: workspace-defaults-audit
rules:
  - apiGroups: [pulumi.com]
    resources: [stacks]
    verbs: [list]
  - apiGroups: [auto.pulumi.com]
    resources: [updates, workspaces]
    verbs: [list]
  - apiGroups: [workspace.devfile.io]
    resources: [devworkspaces]
    verbs: [list]
  - apiGroups: [""]
    resources: [events, limitranges, nodes, pods, resourcequotas]
    verbs: [list]
  # This tells a misspelled --namespace from one that has no workspaces.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  # These show whether admission will size a workspace's next pod, and since when.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: workspace-defaults-audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: workspace-defaults-audit}
subjects:
  - {kind: ServiceAccount, name: audit, namespace: workspace-audit}
