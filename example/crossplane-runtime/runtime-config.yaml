# Every composite that uses the step stalls while no replica answers.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-workspace-defaults
spec:
  deploymentTemplate:
    spec:
      replicas: 2
      selector: {} # Required here; Crossplane fills it in.
      template:
        spec:
          automountServiceAccountToken: false
          # Only a critical pod stays on a node that is short of disk, or starts on one.
          priorityClassName: system-cluster-critical
          tolerations:
            - {key: node.kubernetes.io/disk-pressure, operator: Exists, effect: NoSchedule}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile:
              type: RuntimeDefault
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  pkg.crossplane.io/function: function-workspace-defaults
          containers:
            - name: package-runtime
              args:
                - --health-address=:8081
              ports:
                - name: health
                  containerPort: 8081
              # The gRPC port wants a client certificate, which the kubelet lacks.
              readinessProbe:
                httpGet: {path: /readyz, port: health}
                periodSeconds: 5
              livenessProbe:
                httpGet: {path: /healthz, port: health}
                timeoutSeconds: 5
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
