apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
nodePools:
  - match: {names: [gpu-*]}
    drift: TerminateFirst
    soak: 10m
    # Drain, termination, launch, drivers and the workloads' start, with room to spare.
    timeout: 45m
