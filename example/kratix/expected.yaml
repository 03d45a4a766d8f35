# /kratix/metadata/status.yaml
#   workspaceDefaults:
#     message: 1 workspace requesting 3Gi of disk
#     workspaces: 1
#     diskRequested: 3Gi
#     warnings: []
#     notes: []
---
# /kratix/output/stack.yaml
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: website
  namespace: team-a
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
