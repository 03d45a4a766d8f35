apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xinfrastructures.platform.example.org
spec:
  group: platform.example.org
  names:
    kind: XInfrastructure
    plural: xinfrastructures
  claimNames:
    kind: InfrastructureClaim
    plural: infrastructureclaims
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [repository, directory, branch]
              properties:
                repository: {type: string}
                directory: {type: string}
                branch: {type: string}
