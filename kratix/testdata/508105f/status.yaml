workspaceDefaults:
  message: 3 workspaces requesting 11Gi of disk
  workspaces: 3
  diskRequested: 11Gi
  warnings: []
  notes: []
