apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: hardcast
spec:
  # The rules and the dashboard select job="hardcast", whatever prefix an overlay gives the Service.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: hardcast
  endpoints:
    - port: http
      path: /metrics
      interval: 30s
