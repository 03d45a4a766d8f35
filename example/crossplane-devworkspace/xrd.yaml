apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: sandboxes.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: Sandbox
    plural: sandboxes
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
              required: [repository, started]
              properties:
                repository: {type: string}
                started: {type: boolean}
