apiVersion: platform.example.org/v1alpha1
kind: Sandbox
metadata:
  name: review
  namespace: team-a
spec:
  repository: https://github.com/pulumi/examples
  started: true
