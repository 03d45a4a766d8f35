apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: infrastructure
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Infrastructure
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
            apiVersion: pulumi.com/v1
            kind: Stack
            metadata:
              name: {{ $xr.metadata.name | quote }}
              annotations:
                {{ setResourceNameAnnotation "stack" }}
            spec:
              stack: {{ $xr.metadata.namespace }}-{{ $xr.metadata.name }}
              projectRepo: {{ $xr.spec.repository | quote }}
              repoDir: {{ $xr.spec.directory | quote }}
              branch: {{ $xr.spec.branch | quote }}
              serviceAccountName: pulumi
              envRefs:
                PULUMI_ACCESS_TOKEN:
                  type: Secret
                  secret: {name: pulumi, key: accessToken}

    # This goes after every step that makes or edits a workspace.
    # Its input, a policy, is optional.
    - step: workspace-defaults
      functionRef:
        name: function-workspace-defaults
