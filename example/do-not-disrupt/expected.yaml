# A Stack as a generator writes it.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: website
  namespace: team-a
spec:
  stack: website-dev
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
  workspaceReclaimPolicy: Delete
  workspaceTemplate:
    spec:
      podTemplate:
        metadata:
          annotations:
            karpenter.sh/do-not-disrupt: "true"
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
