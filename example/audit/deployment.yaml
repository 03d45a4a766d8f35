# Samples every minute, and serves the result as metrics. Its log says what it
# could not measure, and why.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: audit
  namespace: workspace-audit
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: workspace-audit
  template:
    metadata:
      labels:
        app.kubernetes.io/name: workspace-audit
    spec:
      serviceAccountName: audit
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
      containers:
        - name: audit
          image: function-workspace-defaults # Named in kustomization.yaml.
          args:
            - audit
            - --listen=:8080
            # If the cluster's CA did not sign the kubelets' certificates, add
            # --kubelet-certificate-authority or --kubelet-insecure-tls.
            - --node-stats=kubelet
          ports:
            - {name: metrics, containerPort: 8080}
          # A restart would not mend a failed sample, so that only makes the pod unready.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            # A disk request could preempt a workspace, where those have reserved the whole disk.
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
