---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.0
  name: workspacedefaults.workspacedefaults.fn.crossplane.io
spec:
  group: workspacedefaults.fn.crossplane.io
  names:
    categories:
    - crossplane
    kind: WorkspaceDefaults
    listKind: WorkspaceDefaultsList
    plural: workspacedefaults
    singular: workspacedefaults
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          WorkspaceDefaults says which values to add to workspaces and NodePools that
          lack them. An object's own value always wins, then its profile's, then the
          one in defaults, then the built-in one.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          defaults:
            description: Defaults apply to every workspace.
            properties:
              storage:
                description: Storage sizes the node disk that a workspace pod may
                  use.
                properties:
                  emptyDirSizeLimit:
                    description: |-
                      EmptyDirSizeLimit caps each disk-backed emptyDir. The built-in value is
                      6Gi, which a workspace that exists never gains. A DevWorkspace gets one
                      only from a profile whose match.kinds names it.
                    pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                    x-kubernetes-int-or-string: true
                  limit:
                    description: |-
                      Limit is the ephemeral-storage limit, raised for objects that ask for
                      more. It needs a request. The built-in value is 8Gi, which a workspace
                      that exists never gains. A DevWorkspace gets one only from a profile
                      whose match.kinds names it.
                    pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                    x-kubernetes-int-or-string: true
                  projectsSize:
                    description: |-
                      ProjectsSize sizes a DevWorkspace's implicit projects volume under
                      per-workspace storage. It has no built-in value.
                    pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                    x-kubernetes-int-or-string: true
                  request:
                    description: Request is the ephemeral-storage request. The built-in
                      value is 4Gi.
                    pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                    x-kubernetes-int-or-string: true
                type: object
              workspaceReclaimPolicy:
                description: WorkspaceReclaimPolicy says whether a Stack's workspace
                  outlives an update.
                enum:
                - Retain
                - Delete
                type: string
              workspaceTemplate:
                description: |-
                  WorkspaceTemplate fills gaps in Pulumi Stacks and Workspaces. It is shaped
                  like a Stack's spec.workspaceTemplate, but may not set ephemeral-storage,
                  a source or stacks.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
          fromEnvironment:
            description: |-
              FromEnvironment names the key of the Composition environment that holds
              the policy. It is for Crossplane only, and excludes every other setting.
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          nodePools:
            description: |-
              NodePools opts Karpenter NodePools in to terminate-first drift. The
              first entry that matches applies.
            items:
              description: NodePool hands the drift of some Karpenter NodePools to
                roll-nodes.
              properties:
                drift:
                  description: Drift is how drifted nodes are replaced.
                  enum:
                  - TerminateFirst
                  type: string
                match:
                  description: Match chooses NodePools by name or label. Without it,
                    all match.
                  properties:
                    kinds:
                      description: Kinds lists object kinds, such as Stack, Workspace
                        or DevWorkspace.
                      items:
                        type: string
                      type: array
                    labels:
                      description: Labels selects by the object's labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    names:
                      description: Names lists globs. Only in a release do they match
                        a name that Crossplane generated.
                      items:
                        type: string
                      type: array
                    namespaces:
                      description: Namespaces lists globs, such as team-* or team-[!a].
                        An unknown namespace matches none.
                      items:
                        type: string
                      type: array
                  type: object
                soak:
                  description: |-
                    Soak is how long a replacement and its workloads must stay healthy before
                    the roll goes on, as a duration. The default is 10m.
                  type: string
                timeout:
                  description: |-
                    Timeout is how long a replacement may take before the roll halts, as a
                    duration longer than soak. The default is 45m.
                  type: string
              required:
              - drift
              type: object
            type: array
          profiles:
            description: |-
              Profiles apply to some workspaces. The first that matches is laid over
              defaults field by field.
            items:
              description: Profile gives the workspaces that it matches their own
                settings.
              properties:
                match:
                  description: Match chooses the workspaces. Without it, the profile
                    matches them all.
                  properties:
                    kinds:
                      description: Kinds lists object kinds, such as Stack, Workspace
                        or DevWorkspace.
                      items:
                        type: string
                      type: array
                    labels:
                      description: Labels selects by the object's labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    names:
                      description: Names lists globs. Only in a release do they match
                        a name that Crossplane generated.
                      items:
                        type: string
                      type: array
                    namespaces:
                      description: Namespaces lists globs, such as team-* or team-[!a].
                        An unknown namespace matches none.
                      items:
                        type: string
                      type: array
                  type: object
                name:
                  description: Name identifies the profile in reports. It must be
                    unique.
                  minLength: 1
                  type: string
                skip:
                  description: Skip adds nothing to the workspaces that match.
                  type: boolean
                storage:
                  description: Storage sizes the node disk that a workspace pod may
                    use.
                  properties:
                    emptyDirSizeLimit:
                      description: |-
                        EmptyDirSizeLimit caps each disk-backed emptyDir. The built-in value is
                        6Gi, which a workspace that exists never gains. A DevWorkspace gets one
                        only from a profile whose match.kinds names it.
                      pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                      x-kubernetes-int-or-string: true
                    limit:
                      description: |-
                        Limit is the ephemeral-storage limit, raised for objects that ask for
                        more. It needs a request. The built-in value is 8Gi, which a workspace
                        that exists never gains. A DevWorkspace gets one only from a profile
                        whose match.kinds names it.
                      pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                      x-kubernetes-int-or-string: true
                    projectsSize:
                      description: |-
                        ProjectsSize sizes a DevWorkspace's implicit projects volume under
                        per-workspace storage. It has no built-in value.
                      pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                      x-kubernetes-int-or-string: true
                    request:
                      description: Request is the ephemeral-storage request. The built-in
                        value is 4Gi.
                      pattern: ^(none|\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE][+-]?[0-9]+)?)$
                      x-kubernetes-int-or-string: true
                  type: object
                workspaceReclaimPolicy:
                  description: WorkspaceReclaimPolicy says whether a Stack's workspace
                    outlives an update.
                  enum:
                  - Retain
                  - Delete
                  type: string
                workspaceTemplate:
                  description: |-
                    WorkspaceTemplate fills gaps in Pulumi Stacks and Workspaces. It is shaped
                    like a Stack's spec.workspaceTemplate, but may not set ephemeral-storage,
                    a source or stacks.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              required:
              - name
              type: object
            type: array
          release:
            description: |-
              Release chooses the workspaces that OnChange no longer holds. One that
              matches any entry gets today's defaults now.
            items:
              description: Release ends the holds of some workspaces. It needs a match,
                a percent or both.
              properties:
                match:
                  description: |-
                    Match chooses workspaces. Unlike a profile's, it also sees a name that
                    Crossplane generated.
                  properties:
                    kinds:
                      description: Kinds lists object kinds, such as Stack, Workspace
                        or DevWorkspace.
                      items:
                        type: string
                      type: array
                    labels:
                      description: Labels selects by the object's labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    names:
                      description: Names lists globs. Only in a release do they match
                        a name that Crossplane generated.
                      items:
                        type: string
                      type: array
                    namespaces:
                      description: Namespaces lists globs, such as team-* or team-[!a].
                        An unknown namespace matches none.
                      items:
                        type: string
                      type: array
                  type: object
                percent:
                  description: |-
                    Percent narrows them to a stable share, by a hash of each workspace's kind,
                    namespace and name. Raising it only adds workspaces.
                  format: int32
                  maximum: 100
                  minimum: 0
                  type: integer
              type: object
            type: array
          rollout:
            description: |-
              Rollout says when existing workspaces get changed defaults in Crossplane
              and Kratix: when their generator next changes their spec (OnChange, the
              default), or at once (Immediate), which runs pulumi up.
            enum:
            - Immediate
            - OnChange
            type: string
        type: object
    served: true
    storage: true
