apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: plain, namespace: team, annotations: {workspacedefaults.fn.crossplane.io/applied: "{\"v\":1,\"spec\":\"93990a8db753029fb15f75a5557dfad7\",\"by\":\"kratix\",\"added\":[[\"spec\",\"workspaceTemplate\",\"spec\",\"env\",{\"name\":\"LEVEL\"}],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"containers\",{\"name\":\"pulumi\"},\"resources\",\"requests\",\"ephemeral-storage\"],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"containers\",{\"name\":\"pulumi\"},\"resources\",\"limits\",\"ephemeral-storage\"],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"volumes\",{\"name\":\"share\"},\"emptyDir\",\"sizeLimit\"]]}"}}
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
metadata: {name: own-volume, annotations: {workspacedefaults.fn.crossplane.io/applied: "{\"v\":1,\"spec\":\"1933fba3ad01c75358f9353bd9b86479\",\"by\":\"kratix\",\"noNamespace\":true,\"added\":[[\"spec\",\"workspaceTemplate\",\"spec\",\"env\",{\"name\":\"LEVEL\"}],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"containers\",{\"name\":\"pulumi\"},\"resources\",\"limits\",\"ephemeral-storage\"],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"volumes\",{\"name\":\"tmp\"},\"emptyDir\",\"sizeLimit\"],[\"spec\",\"workspaceTemplate\",\"spec\",\"podTemplate\",\"spec\",\"volumes\",{\"name\":\"share\"},\"emptyDir\",\"sizeLimit\"]]}"}}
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
metadata: {name: editor, namespace: team, annotations: {workspacedefaults.fn.crossplane.io/applied: "{\"v\":1,\"spec\":\"8e7838971f11892f5283aae7746f086f\",\"by\":\"kratix\",\"added\":[[\"spec\",\"template\",\"components\",{\"name\":\"tools\"},\"attributes\",\"container-overrides\",\"resources\",\"requests\",\"ephemeral-storage\"]]}"}}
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
