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
          # Only a critical pod stays on a node that is short of disk, or starts on one.
          priorityClassName: system-cluster-critical
          tolerations:
            - {key: node.kubernetes.io/disk-pressure, operator: Exists, effect: NoSchedule}
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: audit
              image: function-workspace-defaults # Named in kustomization.yaml.
              args:
                - audit
                - --check
                # If the cluster's CA did not sign the kubelets' certificates, add
                # --kubelet-certificate-authority or --kubelet-insecure-tls.
                - --node-stats=kubelet
              terminationMessagePolicy: FallbackToLogsOnError
              resources:
                requests: {cpu: 100m, memory: 192Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
