workspaceDefaults:
  diskRequested: 11Gi
  held: 0
  holds: []
  message: 3 workspaces requesting 11Gi of disk
  notes: []
  pipelines:
    a:
      diskRequested: 11Gi
      held: 0
      holds: []
      message: 3 workspaces requesting 11Gi of disk
      notes: []
      record:
      - added:
        - path: spec.workspaceTemplate.spec.env[name=LEVEL]
        - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.requests.ephemeral-storage
          size: 1Gi
        - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage
          size: 8Gi
        - path: spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit
          size: 6Gi
        decorated: 87d40c49fdd7aafa996ea1a487c086f0
        spec: 93990a8db753029fb15f75a5557dfad7
        template: abd004bc4f53f91c9ee5e8b9f1137f66
        workspace: Stack/team/plain
      - added:
        - path: spec.workspaceTemplate.spec.env[name=LEVEL]
        - path: spec.workspaceTemplate.spec.podTemplate.spec.containers[name=pulumi].resources.limits.ephemeral-storage
          size: 16Gi
        - path: spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=tmp].emptyDir.sizeLimit
          size: 14Gi
        - path: spec.workspaceTemplate.spec.podTemplate.spec.volumes[name=share].emptyDir.sizeLimit
          size: 14Gi
        decorated: 928da0883c16e3fbe5d26d321c236d9a
        spec: 1933fba3ad01c75358f9353bd9b86479
        template: abd004bc4f53f91c9ee5e8b9f1137f66
        workspace: Stack//own-volume
      - added:
        - path: spec.template.components[name=tools].attributes.container-overrides.resources.requests.ephemeral-storage
          size: 1Gi
        decorated: 11211031e38c6fbc790d58eacca3aefd
        spec: 8e7838971f11892f5283aae7746f086f
        workspace: DevWorkspace/team/editor
      warnings: []
      workspaces: 3
  version: 1
  warnings: []
  workspaces: 3
