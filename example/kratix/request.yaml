apiVersion: promises.example.org/v1alpha1
kind: Infrastructure
metadata:
  name: website
  namespace: team-a
spec:
  repository: https://github.com/pulumi/examples
  directory: random-yaml
  branch: master
