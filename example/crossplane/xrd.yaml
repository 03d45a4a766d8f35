apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: infrastructures.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Infrastructure
    plural: infrastructures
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
