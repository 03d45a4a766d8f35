---
apiVersion: platform.example.org/v1alpha1
kind: XInfrastructure
metadata:
  name: legacy-website
spec:
  resourceRefs:
  - apiVersion: kubernetes.crossplane.io/v1alpha2
    kind: Object
    name: legacy-website-8e5fc89deb61
status:
  claimConditionTypes:
  - WorkspaceSettings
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
    reason: NoWarnings
    status: "True"
    type: WorkspaceSettings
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
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata:
  annotations:
    crossplane.io/composition-resource-name: stack
  generateName: legacy-website-
  labels:
    crossplane.io/composite: legacy-website
  name: legacy-website-8e5fc89deb61
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: XInfrastructure
    name: legacy-website
    uid: 9e6864c1-816f-547e-a55d-3479a4eb7c90
spec:
  forProvider:
    manifest:
      apiVersion: pulumi.com/v1
      kind: Stack
      metadata:
        annotations:
          workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"f45c92c895237fc99ff2ccd9f8614fcd","added":[["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
        name: legacy-website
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
        stack: team-a-legacy-website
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
