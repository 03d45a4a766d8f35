# v1beta1 is the version that every Crossplane with functions can install.
apiVersion: meta.pkg.crossplane.io/v1beta1
kind: Function
metadata:
  name: function-workspace-defaults
  annotations:
    meta.crossplane.io/source: github.com/workspace-defaults/function-workspace-defaults
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Fills in disk requests, limits and other defaults on generated Pulumi Stacks and DevWorkspaces.
    meta.crossplane.io/readme: |
      Workspace pods write gigabytes to node disk and request none, so the
      scheduler packs them until the node fills. This function adds the missing
      values to the Stacks, Workspaces and DevWorkspaces that earlier steps
      composed, and never changes a value that they have.

      Put it after every step that makes or edits a workspace. Its input is
      optional. It changes no existing Stack until that changes anyway, or you
      release it.
spec:
  capabilities:
    - composition
