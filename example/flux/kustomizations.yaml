apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: workspace-defaults
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  # Holds the output of the admission command, but not the policy that it came from.
  path: ./platform/workspace-defaults
  interval: 10m
  prune: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: stacks
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  # The Stacks stay as their authors wrote them.
  path: ./stacks
  interval: 10m
  prune: true
  # There is no dependsOn: a cluster that cannot serve the admission policies
  # would then get no Stacks either.
