# Keeps Karpenter from consolidating or replacing a node in the middle of
# `pulumi up`.
#
# The annotation pins a node for as long as the pod lives, and by default a
# workspace pod lives as long as its Stack. Deleting the workspace after each
# update lets the node go again.
#
# The cost:
# - Every update and resync starts a new pod, which fetches the source and
#   installs its dependencies and plugins again.
# - The operator deletes a workspace only after a successful update, so a failing
#   Stack pins its node until it is fixed. So does a Stack that sets Retain itself.
# - Spot interruptions and a NodePool's terminationGracePeriod still evict the pod.
apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
kind: WorkspaceDefaults
profiles:
  - name: undisturbed
    # Nothing reclaims a Workspace that has no Stack.
    match:
      kinds: [Stack]
    workspaceReclaimPolicy: Delete
    workspaceTemplate:
      spec:
        podTemplate:
          metadata:
            annotations:
              karpenter.sh/do-not-disrupt: "true"
