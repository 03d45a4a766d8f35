apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
defaults:
  storage: {projectsSize: 10Gi}
profiles:
- {name: legacy, match: {namespaces: [legacy]}, skip: true}
- name: data
  match: {names: [data-*]}
  storage: {limit: 12Gi}
  workspaceTemplate: {spec: {env: [{name: PULUMI_BACKEND_URL, value: "file:///state"}, {name: A, value: b}]}}
nodePools:
- drift: TerminateFirst
rollout: Immediate
