apiVersion: platform.example.org/v1alpha1
kind: InfrastructureClaim
metadata:
  name: legacy-website
  namespace: team-a
spec:
  repository: https://github.com/pulumi/examples
  directory: random-yaml
  branch: master
