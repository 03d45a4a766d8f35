# v1beta1 is the version that every Crossplane CLI renders.
apiVersion: pkg.crossplane.io/v1beta1
kind: Function
metadata:
  name: function-go-templating
spec:
  package: xpkg.crossplane.io/crossplane-contrib/function-go-templating:v0.13.3
---
apiVersion: pkg.crossplane.io/v1beta1
kind: Function
metadata:
  name: function-workspace-defaults
  annotations:
    # Has `crossplane render` call localhost:9443. A cluster ignores it.
    render.crossplane.io/runtime: Development
spec:
  package: registry.example.com/platform/function-workspace-defaults:v0.1.0
