apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  stack: {{ .Release.Name }}-dev
  projectRepo: https://github.com/pulumi/examples
  repoDir: random-yaml
  branch: {{ .Values.branch | quote }}
  serviceAccountName: pulumi
  envRefs:
    PULUMI_ACCESS_TOKEN:
      type: Secret
      secret:
        name: pulumi
        key: accessToken
