# The metrics name every tenant's workspaces, and ask for no credentials.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: audit
  namespace: workspace-audit
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: workspace-audit
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              # The namespace that your Prometheus runs in.
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: metrics
