apiVersion: platform.example.org/v1alpha1
kind: Infrastructure
metadata:
  name: warehouse
  namespace: data-eng
spec:
  repository: https://github.com/pulumi/examples
  directory: random-yaml
  branch: master
  crossplane:
    compositionRef:
      name: infrastructure-with-environment
