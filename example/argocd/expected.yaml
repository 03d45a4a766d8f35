apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: website
  annotations:
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c2104249b36775c6c5382af68ea0f450","by":"decorate","added":[["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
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
              requests:
                ephemeral-storage: 6Gi
              limits:
                ephemeral-storage: 12Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 10Gi
