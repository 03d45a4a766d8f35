---
# Adds missing disk sizes to the pods of Stacks as they are created.
# It changes no value that a pod has, and an error in it admits the pod unchanged.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: workspace-defaults-stacks
  labels:
    app.kubernetes.io/name: function-workspace-defaults
    app.kubernetes.io/component: admission
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    objectSelector:
      matchExpressions:
        - {key: auto.pulumi.com/workspace-name, operator: Exists}
        - {key: auto.pulumi.com/component, operator: In, values: [workspace]}
        # This spares a second search for the owner when the API server goes over a changed pod again.
        - {key: workspacedefaults.fn.crossplane.io/admitted, operator: DoesNotExist}
  paramKind: {apiVersion: pulumi.com/v1, kind: Stack}
  matchConditions:
    - name: is-owner
      expression: |-
        params.metadata.name == object.metadata.labels["auto.pulumi.com/workspace-name"]
  variables:
    # What profiles match: the name of the pod's owner, and any labels that they need.
    - name: name
      expression: |-
        object.metadata.labels["auto.pulumi.com/workspace-name"]
    - name: labels
      expression: |-
        params.metadata.?labels.orValue({})
    - name: profile0
      expression: |-
        "size" in variables.labels && variables.labels["size"] in ["large"]
          ? {"name": "large", "request": "12Gi", "limit": "24Gi", "emptyDirSizeLimit": "20Gi"} : {}
    # The first profile that matches, or else the defaults.
    - name: profile
      expression: |-
        [
          variables.profile0,
          {"name": "", "request": "4Gi", "limit": "none", "emptyDirSizeLimit": "none"}
        ].filter(profile, size(profile) > 0)[0]
    # The container that gets the request and the limit.
    - name: workspace
      expression: |-
        object.spec.containers.filter(c, c.name == "pulumi")[0]
    # The profile's sizes in bytes, with 0 for none.
    - name: defaults
      expression: |-
        variables.profile
          .transformMap(field, size, field != "name", quantity(size == "none" ? "0" : size))
          .transformMap(field, q, int(q.asApproximateFloat()) + q.compareTo(quantity(string(int(q.asApproximateFloat())))))
    - name: initContainers
      expression: |-
        object.spec.?initContainers.orValue([])
    - name: containers
      expression: |-
        object.spec.containers + variables.initContainers
    # Each container's own disk request and limit in bytes, or 0.
    - name: ownRequests
      expression: |-
        variables.containers
          .transformMapEntry(i, c, {c.name: quantity(c.resources.?requests[?"ephemeral-storage"].orValue("0"))})
          .transformMap(name, q, int(q.asApproximateFloat()) + q.compareTo(quantity(string(int(q.asApproximateFloat())))))
    - name: ownLimits
      expression: |-
        variables.containers
          .transformMapEntry(i, c, {c.name: quantity(c.resources.?limits[?"ephemeral-storage"].orValue("0"))})
          .transformMap(name, q, int(q.asApproximateFloat()) + q.compareTo(quantity(string(int(q.asApproximateFloat())))))
    # Kubernetes has already copied a lone limit to the request.
    - name: hasOwnRequest
      expression: |-
        variables.workspace.resources.?requests[?"ephemeral-storage"].hasValue()
    - name: hasOwnLimit
      expression: |-
        variables.workspace.resources.?limits[?"ephemeral-storage"].hasValue()
    # The emptyDirs that are on the node's disk.
    - name: diskVolumes
      expression: |-
        object.spec.?volumes.orValue([]).filter(v, has(v.emptyDir) && !has(v.emptyDir.medium))
    - name: unsizedVolumes
      expression: |-
        variables.diskVolumes.filter(v, !has(v.emptyDir.sizeLimit))
    # Their own size limits in bytes. The kubelet reads 0 as none.
    - name: ownSizeLimits
      expression: |-
        variables.diskVolumes
          .map(v, quantity(v.emptyDir.?sizeLimit.orValue("0")))
          .map(q, int(q.asApproximateFloat()) + q.compareTo(quantity(string(int(q.asApproximateFloat())))))
    # The containers that run together once the pod has started.
    - name: running
      expression: |-
        (object.spec.containers + variables.initContainers.filter(c, c.?restartPolicy.orValue("") == "Always"))
          .map(c, c.name)
    # Those, and each init container with the sidecars before it. A pod's total is that of its busiest phase.
    - name: phases
      expression: |-
        [variables.running] + variables.initContainers.transformList(i, current,
          variables.initContainers.transformList(j, c, j == i || j < i && c.name in variables.running, c.name))
    - name: ownTotalRequest
      expression: |-
        variables.phases.map(names, names.map(name, int(variables.ownRequests[name])).sum()).max()
    - name: ownTotalLimit
      expression: |-
        variables.phases.map(names, names.map(name, int(variables.ownLimits[name])).sum()).max()
    # The request to add, in bytes. Here and below, 0 adds nothing.
    - name: request
      expression: |-
        variables.hasOwnRequest ? 0 : variables.defaults.request
    - name: totalRequest
      expression: |-
        [
          variables.running.map(name, int(variables.ownRequests[name])).sum() + variables.request,
          variables.ownTotalRequest
        ].max()
    # How much more than the default the pod requests.
    - name: requestExcess
      expression: |-
        [0, variables.totalRequest -
          (variables.defaults.request > 0 ? variables.defaults.request : variables.defaults.emptyDirSizeLimit)].max()
    # How much more than the default its emptyDirs may hold. Those without a size limit count as one default.
    - name: volumeExcess
      expression: |-
        0 in variables.ownSizeLimits ? variables.ownSizeLimits.sum() : variables.ownSizeLimits.sum() -
          (variables.defaults.emptyDirSizeLimit > 0 ? variables.defaults.emptyDirSizeLimit : variables.defaults.limit)
    # The limit to add: the default, raised by the larger excess.
    - name: limit
      expression: |-
        variables.hasOwnLimit || variables.defaults.limit == 0 ? 0 :
        variables.defaults.limit + [variables.requestExcess, variables.volumeExcess].max()
    # The size limit to add: the pod's own limit, or else the raised default, but never less than the pod asks for.
    - name: sizeLimit
      expression: |-
        variables.unsizedVolumes == [] || variables.defaults.emptyDirSizeLimit == 0 ? 0 :
        variables.hasOwnLimit ? variables.ownTotalLimit :
        [
          variables.defaults.emptyDirSizeLimit + variables.requestExcess,
          variables.ownTotalRequest,
          variables.ownLimits.map(name, variables.ownLimits[name]).max()
        ].max()
    # Each size to add, in every unit that divides it.
    - name: spellings
      expression: |-
        {"requests": variables.request, "limits": variables.limit, "sizeLimit": variables.sizeLimit}
          .transformMap(field, n, n > 0, [1099511627776, 1073741824, 1048576, 1024, 1000000000000, 1000000000, 1000000, 1000, 1]
            .transformList(i, unit, n % unit == 0, string(n / unit) + ["Ti", "Gi", "Mi", "Ki", "T", "G", "M", "k", ""][i]))
    # The sizes to add, each in its shortest spelling, such as 4Gi.
    - name: sizes
      expression: |-
        variables.spellings.transformMap(field, texts,
          texts[texts.map(text, size(text)).indexOf(texts.map(text, size(text)).min())])
    # The rest says where each size goes, and records what was added.
    - name: resourceFields
      expression: |-
        ["requests", "limits"].filter(field, field in variables.sizes)
    - name: volumeNames
      expression: |-
        "sizeLimit" in variables.sizes ? variables.unsizedVolumes.map(v, v.name) : []
    - name: resourcesPath
      expression: |-
        "/spec/containers/" + string(object.spec.containers.map(c, c.name).indexOf(variables.workspace.name)) + "/resources/"
    - name: record
      expression: |-
        '{"v":1,"profile":"' + variables.profile.name +
        '","requests":[' + ("requests" in variables.sizes ? strings.quote(variables.workspace.name) : "") +
        '],"limits":[' + ("limits" in variables.sizes ? strings.quote(variables.workspace.name) : "") +
        '],"sizeLimits":[' + variables.volumeNames.map(name, strings.quote(name)).join(",") + "]}"
    - name: missingMaps
      expression: |-
        variables.resourceFields.map(field, !(field in variables.workspace.resources), variables.resourcesPath + field) +
        (has(object.metadata.annotations) ? [] : ["/metadata/annotations"])
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          size(variables.sizes) == 0 ? [] :
          variables.missingMaps.map(path, JSONPatch{op: "add", path: path, value: {}}) +
          variables.resourceFields.map(field,
            JSONPatch{op: "add", path: variables.resourcesPath + field + "/ephemeral-storage", value: variables.sizes[field]}) +
          object.spec.?volumes.orValue([]).transformList(i, v, v.name in variables.volumeNames,
            JSONPatch{op: "add", path: "/spec/volumes/" + string(i) + "/emptyDir/sizeLimit", value: variables.sizes.sizeLimit}) +
          [
            JSONPatch{op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey("workspacedefaults.fn.crossplane.io/admitted"), value: variables.record},
            JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey("workspacedefaults.fn.crossplane.io/admitted"), value: "true"}
          ]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: workspace-defaults-stacks
  labels:
    app.kubernetes.io/name: function-workspace-defaults
    app.kubernetes.io/component: admission
spec:
  policyName: workspace-defaults-stacks
  # The owner is one of the Stacks in the pod's namespace.
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
