apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: sandbox
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Sandbox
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
            apiVersion: workspace.devfile.io/v1alpha2
            kind: DevWorkspace
            metadata:
              name: {{ $xr.metadata.name | quote }}
              annotations:
                {{ setResourceNameAnnotation "workspace" }}
            spec:
              started: {{ $xr.spec.started }}
              template:
                attributes:
                  controller.devfile.io/storage-type: ephemeral
                projects:
                  - name: source
                    git:
                      remotes:
                        origin: {{ $xr.spec.repository | quote }}
                components:
                  - name: tools
                    container:
                      image: quay.io/devfile/universal-developer-image:ubi9-latest

    - step: workspace-defaults
      functionRef:
        name: function-workspace-defaults
      input:
        apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
        kind: WorkspaceDefaults
        # A cap evicts uncommitted work, so a DevWorkspace gets a limit and size
        # limits only from a profile that names its kind. A started workspace
        # keeps the defaults it has until it stops.
        profiles:
          - name: sandboxes
            match:
              kinds: [DevWorkspace]
            storage: {request: 8Gi, limit: 30Gi, emptyDirSizeLimit: 20Gi}
