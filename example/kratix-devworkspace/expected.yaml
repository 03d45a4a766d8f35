# /kratix/metadata/status.yaml
#   workspaceDefaults:
#     diskRequested: 2Gi
#     held: 0
#     holds: []
#     message: 1 workspace requesting 2Gi of disk
#     notes: []
#     pipelines:
#       configure:
#         diskRequested: 2Gi
#         held: 0
#         holds: []
#         message: 1 workspace requesting 2Gi of disk
#         notes: []
#         warnings: []
#         workspaces: 1
#     version: 2
#     warnings: []
#     workspaces: 1
---
# /kratix/output/devworkspace.yaml
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  name: review
  namespace: team-a
  annotations:
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"946ba17494be87ecc0edfa1c838adaef","by":"kratix","added":[["spec","template","components",{"name":"tools"},"attributes","container-overrides","resources","requests","ephemeral-storage"],["spec","template","components",{"name":"projects"},"volume","size"]]}'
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
