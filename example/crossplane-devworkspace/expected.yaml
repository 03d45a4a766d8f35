---
apiVersion: platform.example.org/v1alpha1
kind: Sandbox
metadata:
  name: review
  namespace: team-a
spec:
  crossplane:
    resourceRefs:
    - apiVersion: workspace.devfile.io/v1alpha2
      kind: DevWorkspace
      name: review
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Policy from the step''s input: 1 workspace requesting 8Gi of disk.'
    reason: Applied
    status: "True"
    type: WorkspaceDefaults
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Unready resources: workspace'
    reason: Creating
    status: "False"
    type: Ready
---
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata:
  annotations:
    crossplane.io/composition-resource-name: workspace
    workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c43bdfac3193c847203ffd14b23003be","added":[["spec","template","components",{"name":"tools"},"attributes","container-overrides","resources","requests","ephemeral-storage"],["spec","template","components",{"name":"tools"},"attributes","container-overrides","resources","limits","ephemeral-storage"],["spec","template","components",{"name":"projects"},"volume","size"]]}'
  labels:
    crossplane.io/composite: review
  name: review
  namespace: team-a
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Sandbox
    name: review
    uid: e989a7c4-cdfb-5950-85eb-0484ec07b2b3
spec:
  started: true
  template:
    attributes:
      controller.devfile.io/storage-type: ephemeral
    components:
    - attributes:
        container-overrides:
          resources:
            limits:
              ephemeral-storage: 30Gi
            requests:
              ephemeral-storage: 8Gi
      container:
        image: quay.io/devfile/universal-developer-image:ubi9-latest
      name: tools
    - name: projects
      volume:
        size: 20Gi
    projects:
    - git:
        remotes:
          origin: https://github.com/pulumi/examples
      name: source
