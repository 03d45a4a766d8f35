# /kratix/metadata/status.yaml
#   workspaceDefaults:
#     message: 1 workspace requesting 2Gi of disk
#     workspaces: 1
#     diskRequested: 2Gi
#     warnings: []
#     notes: []
---
# /kratix/output/devworkspace.yaml
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  name: review
  namespace: team-a
spec:
  started: true
  template:
    attributes:
      controller.devfile.io/storage-type: per-workspace
    projects:
      - name: source
        git:
          remotes:
            origin: https://github.com/pulumi/examples
    components:
      - name: tools
        container:
          image: quay.io/devfile/universal-developer-image:ubi9-latest
        attributes:
          container-overrides:
            resources:
              requests:
                ephemeral-storage: 2Gi
      - name: projects
        volume:
          size: 15Gi
