# Helm 4 takes a post-renderer only as a plugin. Helm 3 runs the binary itself.
apiVersion: v1
type: postrenderer/v1
name: workspace-defaults
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: function-workspace-defaults
      args: [decorate, --record]
