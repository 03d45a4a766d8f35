# Some clusters, such as GKE, admit a critical pod only in a namespace whose quota
# allows it. This counts every such pod beside Crossplane, and not only ours.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: critical-pods
  namespace: crossplane-system
spec:
  hard:
    pods: "1000"
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}
