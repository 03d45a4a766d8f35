# The composite that Crossplane makes of claim.yaml. Only rendering needs it.
apiVersion: platform.example.org/v1alpha1
kind: XInfrastructure
metadata:
  name: legacy-website
spec:
  claimRef:
    apiVersion: platform.example.org/v1alpha1
    kind: InfrastructureClaim
    name: legacy-website
    namespace: team-a
  repository: https://github.com/pulumi/examples
  directory: random-yaml
  branch: master
