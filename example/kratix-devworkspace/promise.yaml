apiVersion: platform.kratix.io/v1alpha1
kind: Promise
metadata:
  name: sandbox
spec:
  api:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: sandboxes.promises.example.org
    spec:
      group: promises.example.org
      scope: Namespaced
      names:
        kind: Sandbox
        plural: sandboxes
        singular: sandbox
      versions:
        - name: v1alpha1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  required: [repository, started]
                  properties:
                    repository: {type: string}
                    started: {type: boolean}
  workflows:
    resource:
      configure:
        - apiVersion: platform.kratix.io/v1alpha1
          kind: Pipeline
          metadata:
            name: configure
          spec:
            containers:
              - name: generate
                image: mikefarah/yq:4.53.6
                command: [sh, -ec]
                args:
                  - |
                    yq '{
                      "apiVersion": "workspace.devfile.io/v1alpha2",
                      "kind": "DevWorkspace",
                      "metadata": {"name": .metadata.name, "namespace": .metadata.namespace},
                      "spec": {
                        "started": .spec.started,
                        "template": {
                          "attributes": {"controller.devfile.io/storage-type": "per-workspace"},
                          "projects": [{"name": "source", "git": {"remotes": {"origin": .spec.repository}}}],
                          "components": [{
                            "name": "tools",
                            "container": {"image": "quay.io/devfile/universal-developer-image:ubi9-latest"}
                          }]
                        }
                      }
                    }' /kratix/input/object.yaml >/kratix/output/devworkspace.yaml

              # The policy is in args because editing a Promise re-runs its
              # pipelines, and editing a ConfigMap does not.
              - name: workspace-defaults
                image: registry.example.com/platform/function-workspace-defaults:v0.1.0
                args:
                  - kratix
                  - --policy-inline
                  - |
                    apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
                    kind: WorkspaceDefaults
                    defaults:
                      storage:
                        request: 2Gi
                        projectsSize: 15Gi
                securityContext:
                  runAsNonRoot: true
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities:
                    drop: [ALL]
                  seccompProfile:
                    type: RuntimeDefault
