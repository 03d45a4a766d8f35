# Small.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: dns
  namespace: team-a
  labels:
    size: small
spec:
  stack: dns-dev
  projectRepo: https://git.example.org/team-a/dns
  branch: main
  workspaceTemplate:
    spec:
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              requests:
                ephemeral-storage: 2Gi
              limits:
                ephemeral-storage: 4Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 3Gi
---
# Large.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: warehouse
  namespace: data-eng
  labels:
    size: large
spec:
  stack: warehouse-dev
  projectRepo: https://git.example.org/data-eng/warehouse
  branch: main
  workspaceTemplate:
    spec:
      resources:
        requests:
          cpu: "1"
          memory: 2Gi
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              requests:
                ephemeral-storage: 12Gi
              limits:
                ephemeral-storage: 24Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 20Gi
---
# Asks for large outside the data teams, so it gets the defaults.
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: shop
  namespace: team-a
  labels:
    size: large
spec:
  stack: shop-dev
  projectRepo: https://git.example.org/team-a/shop
  branch: main
  workspaceTemplate:
    spec:
      podTemplate:
        spec:
          containers:
          - name: pulumi
            resources:
              requests:
                ephemeral-storage: 4Gi
              limits:
                ephemeral-storage: 8Gi
          volumes:
          - name: share
            emptyDir:
              sizeLimit: 6Gi
