---
# Source: stack/templates/stack.yaml
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: website
  namespace: team-a
  annotations:
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c2104249b36775c6c5382af68ea0f450","by":"decorate","added":[["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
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
