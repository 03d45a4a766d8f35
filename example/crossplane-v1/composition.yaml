# Crossplane v1 composes only its own resources, so the Stack goes inside a
# provider-kubernetes Object.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: xinfrastructure
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: XInfrastructure
  mode: Pipeline
  pipeline:
    - step: generate
      functionRef:
        name: function-go-templating
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {{- $xr := .observed.composite.resource }}
            {{- $claim := $xr.spec.claimRef }}
            apiVersion: kubernetes.crossplane.io/v1alpha2
            kind: Object
            metadata:
              annotations:
                {{ setResourceNameAnnotation "stack" }}
            spec:
              forProvider:
                manifest:
                  apiVersion: pulumi.com/v1
                  kind: Stack
                  metadata:
                    name: {{ $claim.name | quote }}
                    namespace: {{ $claim.namespace | quote }}
                  spec:
                    stack: {{ $claim.namespace }}-{{ $claim.name }}
                    projectRepo: {{ $xr.spec.repository | quote }}
                    repoDir: {{ $xr.spec.directory | quote }}
                    branch: {{ $xr.spec.branch | quote }}
                    serviceAccountName: pulumi
                    envRefs:
                      PULUMI_ACCESS_TOKEN:
                        type: Secret
                        secret: {name: pulumi, key: accessToken}

    # With no input, the server's --policy applies, or else the built-in values.
    - step: workspace-defaults
      functionRef:
        name: function-workspace-defaults
