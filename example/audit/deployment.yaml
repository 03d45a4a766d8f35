# Samples every minute, and serves the result as metrics. It needs access.yaml and
# node-stats.yaml. Its log says what it could not measure, and why.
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
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: audit
          # Replace with the image that you pushed.
          image: registry.example.com/platform/function-workspace-defaults:v0.1.0
          args:
            - audit
            - --listen=:8080
            # If the cluster's CA did not sign the kubelets' certificates, add
            # --kubelet-certificate-authority or --kubelet-insecure-tls.
            - --node-stats=kubelet
            - --policy-inline
            # Replace with the policy that your function, step or admission uses.
            - |
              apiVersion: workspacedefaults.fn.crossplane.io/v1beta1
              kind: WorkspaceDefaults
              rollout: OnChange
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
            # Without a disk request, a full node would evict this pod among the first.
            requests: {cpu: 100m, memory: 256Mi, ephemeral-storage: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
