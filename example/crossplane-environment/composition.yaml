# For the XRD in ../crossplane. Every Composition that has the first and last of
# these steps shares the policy in environmentconfig.yaml.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: infrastructure-with-environment
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Infrastructure
  mode: Pipeline
  pipeline:
    - step: environment
      functionRef:
        name: function-environment-configs
      input:
        apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
        kind: Input
        spec:
          environmentConfigs:
            - type: Reference
              ref:
                name: workspace-defaults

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

    - step: workspace-defaults
      functionRef:
        name: function-workspace-defaults
      input:
        apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
        kind: WorkspaceDefaults
        fromEnvironment: workspaceDefaults
