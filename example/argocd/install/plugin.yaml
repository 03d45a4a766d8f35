apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: workspace-defaults
spec:
  generate:
    # Without -e and pipefail, a failed build would look like an Application with nothing in it.
    command: [bash, -e, -o, pipefail, -O, nullglob, -c]
    args:
      - |
        flags=(--policy "$WORKSPACE_POLICY" --namespace "$ARGOCD_APP_NAMESPACE")
        if [[ -e kustomization.yaml || -e kustomization.yml || -e Kustomization ]]; then
          manifests=$(kustomize build . | function-workspace-defaults decorate --record "${flags[@]}")
        else
          manifests=$(function-workspace-defaults decorate --record "${flags[@]}" ./*.{yaml,yml,json})
        fi
        # Argo CD shows a plugin's messages only when it fails, so a warning must fail it.
        function-workspace-defaults explain --check --summary "${flags[@]}" <<<"$manifests" >&2
        printf '%s\n' "$manifests"
