apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: plain, namespace: team}
spec:
  stack: dev
  workspaceTemplate:
    spec:
      env:
      - name: LEVEL
        value: old
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              requests:
                ephemeral-storage: 1Gi
              limits:
                ephemeral-storage: 8Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 6Gi
---
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: own-volume}
spec:
  stack: dev
  workspaceTemplate:
    spec:
      resources:
        requests: {ephemeral-storage: 9Gi}
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              limits:
                ephemeral-storage: 16Gi
          volumes:
          - name: tmp
            emptyDir:
              sizeLimit: 14Gi
          - name: share
            emptyDir:
              sizeLimit: 14Gi
      env:
      - name: LEVEL
        value: old
---
apiVersion: workspace.devfile.io/v1alpha2
kind: DevWorkspace
metadata: {name: editor, namespace: team}
spec:
  started: true
  template:
    components:
    - name: tools
      container: {image: tools}
      attributes:
        container-overrides:
          resources:
            requests:
              ephemeral-storage: 1Gi
