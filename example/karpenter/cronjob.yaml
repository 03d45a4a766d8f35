# While this is not running, nothing replaces the drifted nodes of an opted-in
# pool. Alert when it has had no successful Job for a while: a halt fails them too.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: roll-nodes
  namespace: workspace-defaults
spec:
  schedule: "*/2 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 120
  jobTemplate:
    spec:
      # The next pass is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 600
      template:
        spec:
          serviceAccountName: roll-nodes
          restartPolicy: Never
          # Run where Karpenter itself does, off the nodes being rolled. If it
          # manages all your nodes, use NotIn with the opted-in pools' names.
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: karpenter.sh/nodepool, operator: DoesNotExist}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: roll-nodes
              image: registry.example.com/platform/function-workspace-defaults:v0.1.0
              args: [roll-nodes, --namespace=workspace-defaults]
              terminationMessagePolicy: FallbackToLogsOnError
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 512Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
