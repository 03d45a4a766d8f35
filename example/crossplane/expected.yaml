---
apiVersion: platform.example.org/v1alpha1
kind: Infrastructure
metadata:
  name: website
  namespace: team-a
spec:
  crossplane:
    resourceRefs:
    - apiVersion: pulumi.com/v1
      kind: Stack
      name: website
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Policy from the built-in values: 1 workspace requesting 4Gi of disk.'
    reason: Applied
    status: "True"
    type: WorkspaceDefaults
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Unready resources: stack'
    reason: Creating
    status: "False"
    type: Ready
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  annotations:
    crossplane.io/composition-resource-name: stack
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c2ceeef637680b5a0643e4102d483e5f","added":[["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
  labels:
    crossplane.io/composite: website
  name: website
  namespace: team-a
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Infrastructure
    name: website
    uid: 5d5d6eeb-48a1-5bcc-a699-c7f5d28a4c86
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
  stack: team-a-website
  workspaceTemplate:
    spec:
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              limits:
                ephemeral-storage: 8Gi
              requests:
                ephemeral-storage: 4Gi
          volumes:
          - emptyDir:
              sizeLimit: 6Gi
            name: share
