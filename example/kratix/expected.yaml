# /kratix/metadata/status.yaml
#   workspaceDefaults:
#     diskRequested: 4Gi
#     held: 0
#     holds: []
#     message: 1 workspace requesting 4Gi of disk
#     notes: []
#     pipelines:
#       configure:
#         diskRequested: 4Gi
#         held: 0
#         holds: []
#         message: 1 workspace requesting 4Gi of disk
#         notes: []
#         warnings: []
#         workspaces: 1
#     version: 2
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
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c2ceeef637680b5a0643e4102d483e5f","by":"kratix","added":[["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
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
                ephemeral-storage: 4Gi
              limits:
                ephemeral-storage: 8Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 6Gi
