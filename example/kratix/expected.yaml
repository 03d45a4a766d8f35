# /kratix/metadata/status.yaml
#   workspaceDefaults:
#     diskRequested: 3Gi
#     held: 0
#     holds: []
#     message: 1 workspace requesting 3Gi of disk
#     notes: []
#     pipelines:
#       configure:
#         diskRequested: 3Gi
#         held: 0
#         holds: []
#         message: 1 workspace requesting 3Gi of disk
#         notes: []
#         record:
#         - added:
#           - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.requests.ephemeral-storage
#             size: 3Gi
#           - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage
#             size: 6Gi
#           - path: spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit
#             size: 5Gi
#           decorated: 9f306aec887840899d2d92eacb805149
#           spec: c2ceeef637680b5a0643e4102d483e5f
#           workspace: Stack/team-a/website
#         warnings: []
#         workspaces: 1
#     version: 1
#     warnings: []
#     workspaces: 1
---
# /kratix/output/stack.yaml
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: website
  namespace: team-a
  annotations:
    workspacedefaults.fn.crossplane.io/applied: "{\"v\":1,\"spec\":\"c2ceeef637680b5a0643e4102d483e5f\",\"by\":\"kratix\",\"added\":[[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"containers\",{\"name\":\"pulumi\"},\"resources\",\"requests\",\"ephemeral-storage\"],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"containers\",{\"name\":\"pulumi\"},\"resources\",\"limits\",\"ephemeral-storage\"],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"volumes\",{\"name\":\"share\"},\"emptyDir\",\"sizeLimit\"]]}"
spec:
  stack: team-a-website
  projectRepo: https://github.com/pulumi/examples
  repoDir: random-yaml
  branch: master
  serviceAccountName: pulumi
  envRefs:
    PULUMI_ACCESS_TOKEN:
      type: Secret
      secret:
        name: pulumi
        key: accessToken
  workspaceTemplate:
    spec:
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              requests:
                ephemeral-storage: 3Gi
              limits:
                ephemeral-storage: 6Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 5Gi
