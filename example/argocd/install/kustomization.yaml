# List this directory under `components` in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: workspace-defaults-plugin
    files: [plugin.yaml, generate, policy.yaml]
patches:
  - path: repo-server.yaml
