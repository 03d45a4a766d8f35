# Four GPU nodes that fill a capacity reservation, so Karpenter has no room to
# launch a replacement first. Decorate it with policy.yaml before you apply it.
# Static pools need Karpenter's StaticCapacity gate; a dynamic pool works too.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: gpu-reserved
spec:
  replicas: 4
  limits:
    nodes: 4
  disruption:
    consolidateAfter: Never
    budgets:
      - nodes: "1"
      # Replace nothing during working hours, in UTC.
      - nodes: "0"
        reasons: [Drifted]
        schedule: 0 8 * * mon-fri
        duration: 10h
  template:
    spec:
      # Your own EC2NodeClass, whose capacityReservationSelectorTerms name the reservation.
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: gpu-reserved
      requirements:
        - key: karpenter.sh/capacity-type
          operator: In
          values: [reserved]
        - key: node.kubernetes.io/instance-type
          operator: In
          values: [p5.48xlarge]
      # Expiry would remove nodes with no budget and no canary.
      expireAfter: Never
      taints:
        - key: nvidia.com/gpu
          effect: NoSchedule
