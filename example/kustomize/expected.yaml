apiVersion: pulumi.com/v1
kind: Stack
metadata:
  annotations:
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c2104249b36775c6c5382af68ea0f450","by":"decorate","added":[["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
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
