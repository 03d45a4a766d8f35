apiVersion: platform.example.org/v1alpha1
kind: XInfrastructure
metadata:
  name: legacy-website
spec:
  namespace: team-a
  repository: https://github.com/pulumi/examples
  directory: random-yaml
  branch: master
