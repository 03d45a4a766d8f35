# kustomize build --enable-alpha-plugins --enable-exec example/kustomize
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: team-a
resources:
  - stack.yaml
# These run after patches and after the namespace is set.
transformers:
  - policy.yaml
