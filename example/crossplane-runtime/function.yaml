apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-workspace-defaults
spec:
  # Replace with the package that you pushed: see docs/install.md.
  package: registry.example.com/platform/function-workspace-defaults:v0.1.0
  runtimeConfigRef:
    name: function-workspace-defaults
