apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: workspace-defaults
spec:
  generate:
    # Without pipefail, a failed build would look like an Application with nothing in it.
    command: [bash, -o, pipefail, -c]
    args:
      - >-
        kustomize build . |
        function-workspace-defaults decorate --record --policy "$WORKSPACE_POLICY" --namespace "$ARGOCD_APP_NAMESPACE"
