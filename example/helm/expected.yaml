---
# Source: stack/templates/stack.yaml
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: website
  namespace: team-a
spec:
  stack: website-dev
  projectRepo: https://github.com/pulumi/examples
  repoDir: random-yaml
  branch: "master"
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
