# For clusters without Prometheus; otherwise use deployment.yaml. Alert when this has
# had no successful Job for a while. The Job's log is the report.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: audit
  namespace: workspace-audit
spec:
  # An evicted pod leaves only an event, which by default is kept for an hour.
  schedule: "*/30 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A finding would be found again.
      backoffLimit: 0
      activeDeadlineSeconds: 900
      template:
        spec:
          serviceAccountName: audit
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: audit
              # Replace with the image that you pushed: see docs/install.md.
              image: registry.example.com/platform/function-workspace-defaults:v0.1.0
              args:
                - audit
                - --check
                # If the cluster's CA did not sign the kubelets' certificates, add
                # --kubelet-certificate-authority or --kubelet-insecure-tls.
                - --node-stats=kubelet
                - --policy-inline
                # Replace with the policy that your function, step or admission uses.
                - |
                  apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
                  kind: WorkspaceDefaults
                  rollout: OnChange
              terminationMessagePolicy: FallbackToLogsOnError
              resources:
                requests: {cpu: 100m, memory: 192Mi, ephemeral-storage: 64Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
