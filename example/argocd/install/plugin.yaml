apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: workspace-defaults
spec:
  generate:
    # Argo CD repeats this command in each error, so the script is a file.
    command: [sh, -c, bash "$WORKSPACE_SCRIPT"]
