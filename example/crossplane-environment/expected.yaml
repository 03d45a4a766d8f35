---
apiVersion: platform.example.org/v1alpha1
kind: Infrastructure
metadata:
  name: warehouse
  namespace: data-eng
spec:
  crossplane:
    resourceRefs:
    - apiVersion: pulumi.com/v1
      kind: Stack
      name: warehouse
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Policy from environment key "workspaceDefaults": 1 workspace requesting
      12Gi of disk.'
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
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"9536026ac3e979f3f8341b08aa3acae0","added":[["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
  labels:
    crossplane.io/composite: warehouse
  name: warehouse
  namespace: data-eng
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Infrastructure
    name: warehouse
    uid: 94e84631-9373-5515-b734-e80829e653e3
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
  stack: data-eng-warehouse
  workspaceTemplate:
    spec:
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              limits:
                ephemeral-storage: 24Gi
              requests:
                ephemeral-storage: 12Gi
          volumes:
          - emptyDir:
              sizeLimit: 20Gi
            name: share
