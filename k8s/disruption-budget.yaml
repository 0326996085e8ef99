apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hardcast
spec:
  maxUnavailable: 1
  # A pod that never gets ready must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: hardcast
