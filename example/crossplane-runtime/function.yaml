apiVersion: pkg.crossplane.io/v1beta1
kind: Function
metadata:
  name: function-workspace-defaults
spec:
  package: registry.example.com/platform/function-workspace-defaults:v0.1.0
  runtimeConfigRef:
    name: function-workspace-defaults
