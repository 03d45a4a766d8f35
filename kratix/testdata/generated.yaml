apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: plain, namespace: team}
spec:
  stack: dev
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
          containers: []
          volumes:
          - name: tmp
            emptyDir: {}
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
