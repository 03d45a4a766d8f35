apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        # kustomize puts a patch's containers first, and kubectl takes the first for the default.
        - name: argocd-repo-server
        - name: workspace-defaults
          # Built from the Dockerfile beside this file.
          image: plugins.example.com/platform/argocd-workspace-defaults:v0.1.0
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            - {name: WORKSPACE_SCRIPT, value: /home/argocd/cmp-server/config/generate}
            - {name: WORKSPACE_POLICY, value: /home/argocd/cmp-server/config/policy.yaml}
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: workspace-defaults-config, mountPath: /home/argocd/cmp-server/config}
            - {name: workspace-defaults-tmp, mountPath: /tmp}
      volumes:
        - name: workspace-defaults-config
          configMap: {name: workspace-defaults-plugin}
        - name: workspace-defaults-tmp
          emptyDir: {}
