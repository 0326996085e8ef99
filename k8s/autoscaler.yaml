apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hardcast
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: hardcast
  minReplicas: 2
  maxReplicas: 10
  metrics:
    # A solve keeps one requested core busy, so this is about the share of slots in use.
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 60
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - type: Pods
          value: 1
          periodSeconds: 120
