# Commit 3864ad7 wrote these records. Clusters hold their like, so never regenerate this file.
defaults: |
  defaults:
    storage: {request: 2Gi}
    workspaceTemplate:
      spec:
        podTemplate:
          spec:
            initContainers: [{name: warm, image: busybox}]
            tolerations: [{key: disk, operator: Exists}]
generated:
  editor:
    apiVersion: workspace.devfile.io/v1alpha2
    kind: DevWorkspace
    metadata:
      name: editor
      namespace: team
    spec:
      started: true
      template:
        components:
        - container:
            image: tools
          name: tools
  own-request:
    apiVersion: pulumi.com/v1
    kind: Stack
    metadata:
      name: own-request
      namespace: team
    spec:
      branch: main
      workspaceTemplate:
        spec:
          resources:
            requests:
              ephemeral-storage: 9Gi
  plain:
    apiVersion: pulumi.com/v1
    kind: Stack
    metadata:
      name: plain
      namespace: team
    spec:
      branch: main
  regenerated:
    apiVersion: pulumi.com/v1
    kind: Stack
    metadata:
      name: regenerated
      namespace: team
    spec:
      branch: main
live:
  editor:
    apiVersion: workspace.devfile.io/v1alpha2
    kind: DevWorkspace
    metadata:
      annotations:
        workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"8e7838971f11892f5283aae7746f086f","added":[["spec","template","components",{"name":"tools"},"attributes","container-overrides","resources","requests","ephemeral-storage"]]}'
      name: editor
      namespace: team
    spec:
      started: true
      template:
        components:
        - attributes:
            container-overrides:
              resources:
                requests:
                  ephemeral-storage: 2Gi
          container:
            image: tools
          name: tools
  own-request:
    apiVersion: pulumi.com/v1
    kind: Stack
    metadata:
      annotations:
        workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"3c424eb9d7649ff3d6a25a840811c003","added":[["spec","workspaceTemplate","spec","podTemplate","spec","initContainers",{"name":"warm"},"image"],["spec","workspaceTemplate","spec","podTemplate","spec","tolerations",{"effect":"","key":"disk"}],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
      name: own-request
      namespace: team
    spec:
      branch: main
      workspaceTemplate:
        spec:
          podTemplate:
            spec:
              containers:
              - name: pulumi
                resources:
                  limits:
                    ephemeral-storage: 15Gi
              initContainers:
              - image: busybox
                name: warm
                resources: {}
              tolerations:
              - key: disk
                operator: Exists
              volumes:
              - emptyDir:
                  sizeLimit: 13Gi
                name: share
          resources:
            requests:
              ephemeral-storage: 9Gi
  plain:
    apiVersion: pulumi.com/v1
    kind: Stack
    metadata:
      annotations:
        workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c1646b02c4af13617770c6fe97ea42f8","added":[["spec","workspaceTemplate","spec","podTemplate","spec","initContainers",{"name":"warm"},"image"],["spec","workspaceTemplate","spec","podTemplate","spec","tolerations",{"effect":"","key":"disk"}],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
      name: plain
      namespace: team
    spec:
      branch: main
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
                    ephemeral-storage: 2Gi
              initContainers:
              - image: busybox
                name: warm
                resources: {}
              tolerations:
              - key: disk
                operator: Exists
              volumes:
              - emptyDir:
                  sizeLimit: 6Gi
                name: share
  regenerated:
    apiVersion: pulumi.com/v1
    kind: Stack
    metadata:
      annotations:
        workspacedefaults.fn.crossplane.io/applied: '{"v":1,"spec":"c1646b02c4af13617770c6fe97ea42f8","added":[["spec","workspaceTemplate","spec","podTemplate","spec","initContainers",{"name":"warm"},"image"],["spec","workspaceTemplate","spec","podTemplate","spec","tolerations",{"effect":"","key":"disk"}],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","requests","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","containers",{"name":"pulumi"},"resources","limits","ephemeral-storage"],["spec","workspaceTemplate","spec","podTemplate","spec","volumes",{"name":"share"},"emptyDir","sizeLimit"]]}'
      name: regenerated
      namespace: team
    spec:
      branch: main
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
                    ephemeral-storage: 2Gi
              initContainers:
              - image: busybox
                name: warm
                resources: {}
              tolerations:
              - key: disk
                operator: Exists
              volumes:
              - emptyDir:
                  sizeLimit: 6Gi
                name: share
status:
  lastSuccessfulConfigureWorkflowTime: "2026-01-01T01:00:00Z"
  workspaceDefaults:
    diskRequested: 15Gi
    held: 0
    holds: []
    message: 4 workspaces requesting 15Gi of disk
    notes: []
    pipelines:
      configure:
        diskRequested: 15Gi
        held: 0
        holds: []
        message: 4 workspaces requesting 15Gi of disk
        notes: []
        record:
        - added:
          - path: spec.template.components[name=tools].attributes.container-overrides.resources.requests.ephemeral-storage
            size: 2Gi
          decorated: 5cf36c3ca0e191b5f00eb02a9b70d79c
          spec: 8e7838971f11892f5283aae7746f086f
          workspace: DevWorkspace/team/editor
        - added:
          - path: spec.workspaceTemplate.spec.podTemplate.spec.initContainers[name=warm].image
          - path: spec.workspaceTemplate.spec.podTemplate.spec.tolerations[key=disk,effect=]
          - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage
            size: 15Gi
          - path: spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit
            size: 13Gi
          decorated: 20af08cbc4ae374e982f719e54346db2
          empty:
          - spec.workspaceTemplate.spec.podTemplate.spec.initContainers[name=warm].resources
          spec: 3c424eb9d7649ff3d6a25a840811c003
          template: a359c8125bf63f5bc89ec7402eb7691f
          workspace: Stack/team/own-request
        - added:
          - path: spec.workspaceTemplate.spec.podTemplate.spec.initContainers[name=warm].image
          - path: spec.workspaceTemplate.spec.podTemplate.spec.tolerations[key=disk,effect=]
          - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.requests.ephemeral-storage
            size: 2Gi
          - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage
            size: 8Gi
          - path: spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit
            size: 6Gi
          decorated: fbbfcb05f1d76701dbf6a8491f45aeef
          empty:
          - spec.workspaceTemplate.spec.podTemplate.spec.initContainers[name=warm].resources
          spec: c1646b02c4af13617770c6fe97ea42f8
          template: a359c8125bf63f5bc89ec7402eb7691f
          workspace: Stack/team/plain
        - added:
          - path: spec.workspaceTemplate.spec.podTemplate.spec.initContainers[name=warm].image
          - path: spec.workspaceTemplate.spec.podTemplate.spec.tolerations[key=disk,effect=]
          - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.requests.ephemeral-storage
            size: 2Gi
          - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage
            size: 8Gi
          - path: spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit
            size: 6Gi
          decorated: fbbfcb05f1d76701dbf6a8491f45aeef
          empty:
          - spec.workspaceTemplate.spec.podTemplate.spec.initContainers[name=warm].resources
          spec: c1646b02c4af13617770c6fe97ea42f8
          template: a359c8125bf63f5bc89ec7402eb7691f
          workspace: Stack/team/regenerated
        warnings: []
        workspaces: 4
    version: 1
    warnings: []
    workspaces: 4
