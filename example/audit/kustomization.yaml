apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
images:
  - name: function-workspace-defaults
    newName: registry.example.com/platform/function-workspace-defaults:v0.1.0
resources:
  - access.yaml
  - node-stats.yaml
  - quota.yaml
  - network-policy.yaml
  # Without Prometheus, list cronjob.yaml in its place.
  - deployment.yaml
