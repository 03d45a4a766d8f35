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
