# Some clusters, such as GKE, admit a critical pod only in a namespace whose quota allows it.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: critical-pods
  namespace: workspace-audit
spec:
  hard:
    pods: "5"
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}
