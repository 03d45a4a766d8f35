apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: website
  namespace: team-a
spec:
  branch: master
  envRefs:
    PULUMI_ACCESS_TOKEN:
      secret:
        key: accessToken
        name: pulumi
      type: Secret
  projectRepo: https://github.com/pulumi/examples
  repoDir: random-yaml
  serviceAccountName: pulumi
  stack: website-dev
  workspaceTemplate:
    spec:
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              limits:
                ephemeral-storage: 12Gi
              requests:
                ephemeral-storage: 6Gi
          volumes:
          - emptyDir:
              sizeLimit: 10Gi
            name: share
