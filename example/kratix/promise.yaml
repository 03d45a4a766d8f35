apiVersion: platform.kratix.io/v1alpha1
kind: Promise
metadata:
  name: infrastructure
spec:
  api:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: infrastructures.promises.example.org
    spec:
      group: promises.example.org
      scope: Namespaced
      names:
        kind: Infrastructure
        plural: infrastructures
        singular: infrastructure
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
                  required: [repository, directory, branch]
                  properties:
                    repository: {type: string}
                    directory: {type: string}
                    branch: {type: string}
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
                      "apiVersion": "pulumi.com/v1",
                      "kind": "Stack",
                      "metadata": {"name": .metadata.name, "namespace": .metadata.namespace},
                      "spec": {
                        "stack": .metadata.namespace + "-" + .metadata.name,
                        "projectRepo": .spec.repository,
                        "repoDir": .spec.directory,
                        "branch": .spec.branch,
                        "serviceAccountName": "pulumi",
                        "envRefs": {"PULUMI_ACCESS_TOKEN": {
                          "type": "Secret",
                          "secret": {"name": "pulumi", "key": "accessToken"}
                        }}
                      }
                    }' /kratix/input/object.yaml >/kratix/output/stack.yaml

              # This goes after every container that makes or edits a workspace.
              # A policy is optional, and follows --policy-inline in args.
              - name: workspace-defaults
                image: registry.example.com/platform/function-workspace-defaults:v0.1.0
                args:
                  - kratix
                securityContext:
                  runAsNonRoot: true
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities:
                    drop: [ALL]
                  seccompProfile:
                    type: RuntimeDefault
